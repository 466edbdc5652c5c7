package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.OrderedProducer;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a letter.
 *
 * @param record what to write: the replay, or the event that tells of a refusal
 */
record ReprocessDecision(Kind kind, OrderedProducer.@Nullable TopicRecord record) {
  static final ReprocessDecision WAIT = new ReprocessDecision(Kind.WAIT, null);
  static final ReprocessDecision DEALT_WITH = new ReprocessDecision(Kind.DEALT_WITH, null);
  static final ReprocessDecision NOT_SELECTED = new ReprocessDecision(Kind.NOT_SELECTED, null);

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
