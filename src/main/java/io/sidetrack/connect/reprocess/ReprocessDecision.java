package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.OrderedProducer;
import org.jspecify.annotations.Nullable;

/**
 * What the reprocessor does with one dead letter.
 *
 * @param record the record to write: the replay, or the event that reports a refusal. It is null if
 *     there is nothing to write.
 */
record ReprocessDecision(Kind kind, OrderedProducer.@Nullable TopicRecord record) {
  static final ReprocessDecision WAIT = new ReprocessDecision(Kind.WAIT, null);
  static final ReprocessDecision DEALT_WITH = new ReprocessDecision(Kind.DEALT_WITH, null);
  static final ReprocessDecision NOT_SELECTED = new ReprocessDecision(Kind.NOT_SELECTED, null);

  enum Kind {
    /** It is too early to decide. The later dead letters of the same DLQ partition wait too. */
    WAIT,
    /** The dead letter needs no replay: it has no open case, a newer copy, or a request pending. */
    DEALT_WITH,
    /** The dead letter is another connector's, or the condition or a transform has left it out. */
    NOT_SELECTED,
    /** The dead letter is selected but cannot be replayed, so it stays in the DLQ. */
    REFUSED,
    REPLAYED
  }
}
