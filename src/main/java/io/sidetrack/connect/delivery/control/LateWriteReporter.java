package io.sidetrack.connect.delivery.control;

import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports a {@code put} that may have finished after the partition's next owner had written newer
 * records. Only the sink's target could refuse such a write, so Sidetrack can do no more than log
 * it and publish an event.
 */
public final class LateWriteReporter {
  private static final Logger log = LoggerFactory.getLogger(LateWriteReporter.class);

  /**
   * How many times the journal is polled to learn whether a stalled put was late. Each poll waits
   * 20 ms, so the polls take about two seconds in all.
   */
  private static final int MAX_JOURNAL_POLLS = 100;

  private final DeliveryContext context;
  private final ControlTopicReader<?> controlTopics;
  private final HoldRegistry holds;

  public LateWriteReporter(
      DeliveryContext context, ControlTopicReader<?> controlTopics, HoldRegistry holds) {
    this.context = context;
    this.controlTopics = controlTopics;
    this.holds = holds;
  }

  /**
   * For each partition that is being revoked, reports a put that was made during or after a stall
   * and may have been late.
   *
   * <p>It first reads the journal for a moment. After a stall the task writes a fence, which is a
   * journal entry that asserts its ownership. If that fence comes before any later owner's, the
   * task still owned the partition during the put, and nothing is reported.
   */
  public void reportLateWrites(List<? extends PartitionState<?>> closing) {
    for (int i = 0;
        i < MAX_JOURNAL_POLLS
            && closing.stream().anyMatch(LateWriteReporter::hasUnresolvedStalledPut);
        i++) {
      closing.forEach(partition -> partition.advancePhaseAndSendWrites(false));
      controlTopics.awaitJournal();
    }
    for (PartitionState<?> partition : closing) {
      if (partition.stalledPut() != null) {
        report(partition.stalledPut());
      }
    }
  }

  private static boolean hasUnresolvedStalledPut(PartitionState<?> partition) {
    return partition.stalledPut() != null && !partition.lost();
  }

  private void report(RecordAddress first) {
    String advice =
        "A task stalled in a write and lost its partition, so older records may have overwritten newer ones. To mend that, stop the connector, set its offset for %s back to %d, and resume it."
            .formatted(first.topicPartition(), first.offset());
    log.error(advice);
    holds.publish(context.newEvent(Event.Type.LATE_WRITE).about(first).detail(advice));
  }
}
