package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.Appender;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a letter.
 *
 * @param record what to write: the replay, or the event that tells of a refusal
 */
record Decision(Kind kind, Appender.@Nullable Item record) {
  static final Decision WAIT = new Decision(Kind.WAIT, null);
  static final Decision DEALT_WITH = new Decision(Kind.DEALT_WITH, null);
  static final Decision NOT_SELECTED = new Decision(Kind.NOT_SELECTED, null);

  enum Kind {
    /** Not yet: it holds up the later letters of its partition. */
    WAIT,
    DEALT_WITH,
    NOT_SELECTED,
    /** Selected, and left open for a reason. */
    REFUSED,
    REPLAYED
  }
}
