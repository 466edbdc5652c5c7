package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.TaskFailureException;
import org.apache.kafka.common.TopicPartition;

/**
 * Fails the task, because the sink has shown that it keeps its own offsets. Such a sink skips a
 * record below its stored offset, and every retried or replayed record is one.
 */
final class OwnOffsetsException extends TaskFailureException {
  private static final long serialVersionUID = 1L;

  /**
   * @param circumstance when the sink called {@code context.offset}, as in "in open"
   */
  OwnOffsetsException(TopicPartition partition, long offset, String circumstance) {
    super(
        ("The sink keeps its own offsets, so it cannot be wrapped with sidetrack.mode=confirmed: it"
                + " sought to %s@%d %s. It would"
                + " skip a retried or replayed record, which lies below its stored offset. No"
                + " record has been lost. Turn off the sink's own offset tracking (often called"
                + " exactly-once), or run it without Sidetrack: see sidetrack unwrap."
                + " sidetrack.mode=buffered takes only those sinks of this kind that docs/wrapping.md lists.")
            .formatted(partition, offset, circumstance));
  }
}
