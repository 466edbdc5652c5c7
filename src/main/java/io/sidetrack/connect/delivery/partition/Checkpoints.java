package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.cases.RequestIndex;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.BufferedProgress;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Writes one owner's checkpoints of a partition, and knows which offset they allow it to commit.
 * {@link PartitionState} states the rule.
 */
final class Checkpoints {
  private static final long UNKNOWN = -1;

  private final DeliveryContext context;
  private final TopicPartition source;
  private final PartitionOwnership ownership;
  private final PendingWrites writes;
  private final FailureHistory history;
  private final PendingSkips skips;
  private final RequestIndex caseRequests;
  private final Supplier<@Nullable BufferedProgress> buffered;
  private @Nullable Progress last;
  private long durableOffset = UNKNOWN;
  private long offeredOffset = UNKNOWN;

  /** When the sink last confirmed a record of the partition, under any owner, or 0. */
  long deliveredAt;

  // The next three fields hold what takeProgress last saw.
  private long seenPosition = UNKNOWN;
  private long seenDeliveredAt;
  private @Nullable BufferedProgress seenBuffered;

  Checkpoints(
      DeliveryContext context,
      TopicPartition source,
      PartitionOwnership ownership,
      PendingWrites writes,
      FailureHistory history,
      PendingSkips skips,
      RequestIndex caseRequests,
      Supplier<@Nullable BufferedProgress> buffered) {
    this.buffered = buffered;
    this.context = context;
    this.source = source;
    this.ownership = ownership;
    this.writes = writes;
    this.history = history;
    this.skips = skips;
    this.caseRequests = caseRequests;
  }

  boolean isFirstDurable() {
    return durableOffset != UNKNOWN;
  }

  long durableOffset() {
    return durableOffset;
  }

  boolean isOrderingEnabled() {
    return context.config().ordering() != Ordering.NONE;
  }

  /** Whether the position has moved, or a record has been delivered, since the last call. */
  boolean takeProgress(long position) {
    BufferedProgress now = buffered.get();
    boolean progressed =
        position != seenPosition
            || deliveredAt != seenDeliveredAt
            || !Objects.equals(now, seenBuffered);
    seenBuffered = now;
    seenPosition = position;
    seenDeliveredAt = deliveredAt;
    return progressed;
  }

  boolean haveSkipsOrPauseChanged() {
    return last != null
        && (!Objects.equals(last.skips(), skips.forCheckpoint())
            || last.paused() != doRequestsWaitForResume());
  }

  /** Kafka does not show that a connector is paused, so the tools learn it from the checkpoint. */
  private boolean doRequestsWaitForResume() {
    return context.isPaused() && !caseRequests.isEmpty();
  }

  void queueFirst(long position, long requests) {
    takeProgress(position);
    queue(position, requests, null);
  }

  void queueIfChanged(long position, long requests) {
    if (last != null
        && (position != last.offset()
            || deliveredAt != last.lastDeliveryAt()
            || requests != last.requestsFrom()
            || !Objects.equals(buffered.get(), last.buffered())
            || haveSkipsOrPauseChanged())) {
      queue(position, requests, null);
    }
  }

  void queueLastAgain() {
    if (last != null) {
      queue(last.offset(), last.requestsFrom(), null);
    }
  }

  void queue(long offset, long requests, JournalEntry.@Nullable Handover handover) {
    Progress progress =
        new Progress(
            ownership.topicId(),
            offset,
            requests,
            isOrderingEnabled(),
            history.confirmedAt(),
            skips.forCheckpoint(),
            handover,
            deliveredAt,
            context.connectorSettings().tasksMax(),
            doRequestsWaitForResume(),
            buffered.get());
    last = progress;
    writes.addJournalEntry(() -> new JournalEntry.Checkpoint(source, ownership.epoch(), progress));
    writes.onceDurable(() -> durableOffset = offset);
  }

  /** Asks for another commit if this one cannot reach the last checkpoint. */
  long offsetToCommit(long openedAt, long limit) {
    offeredOffset = Math.max(Math.max(offeredOffset, openedAt), Math.min(durableOffset, limit));
    if (last != null && last.offset() > Math.min(durableOffset, offeredOffset)) {
      context.setCommitWanted(true);
    }
    return offeredOffset;
  }
}
