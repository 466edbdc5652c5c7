package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.source.AssignedTopic;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes the task's state for operators: gauges for JMX, each partition's hold in the journal,
 * and an event when records have waited for long.
 */
final class StatusPublisher {
  private static final Logger log = LoggerFactory.getLogger(StatusPublisher.class);
  private static final long GAUGE_INTERVAL_MS = 200;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final LagTracker lag;

  /**
   * The queue that writes holds to the journal. It is separate from the queue of events, so that
   * {@code sidetrack status} can still show a hold when the events topic refuses writes.
   */
  final PendingWrites journal;

  private long deliveredAt;
  private long nextGauges;
  private long nextWaitingEvent;

  StatusPublisher(DeliveryContext context, HoldRegistry holds, LagTracker lag) {
    this.lag = lag;
    this.context = context;
    this.holds = holds;
    this.journal = new PendingWrites(context);
  }

  <R> void publishIfDue(Collection<? extends AssignedTopic<R>> topics) {
    long now = context.now();
    if (now >= nextGauges) {
      nextGauges = now + GAUGE_INTERVAL_MS;
      updateGauges(
          topics.stream()
              .flatMap(topic -> topic.topic().partitions().stream())
              .filter(PartitionState::owned)
              .toList());
      if (journal.isEmpty()) {
        topics.forEach(topic -> topic.topic().partitions().forEach(this::writeHoldIfChanged));
      }
    }
    if (now >= nextWaitingEvent) {
      nextWaitingEvent = now + context.config().waitingInterval().toMillis();
      topics.forEach(topic -> publishLongWaitEvent(topic.topic()));
    }
    journal.sendWithoutWaiting();
  }

  private void updateGauges(List<? extends PartitionState<?>> partitions) {
    long oldest =
        partitions.stream()
            .flatMap(partition -> partition.cases().all().findFirst().stream())
            .mapToLong(c -> c.since())
            .min()
            .orElse(0);
    long pendingRequests = 0;
    for (PartitionState<?> partition : partitions) {
      // A buffered sink commits minutes apart, and must not look stalled in between.
      deliveredAt =
          Math.max(
              deliveredAt, Math.max(partition.deliveredAt(), partition.sinkBuffer().lastTakenAt()));
      pendingRequests +=
          partition.cases().requests().notes().size() + partition.skips().countOfRecords();
    }
    context
        .metrics()
        .update(
            new DeliveryMetrics.Snapshot(
                countCases(partitions, State.WAITING),
                countCases(partitions, State.RETRYING),
                countCases(partitions, State.DEAD),
                oldest,
                holds.earliestStartTime(),
                lag.lag(),
                deliveredAt == 0 ? context.startedAt() : deliveredAt,
                pendingRequests));
  }

  private static long countCases(List<? extends PartitionState<?>> partitions, State state) {
    return partitions.stream().mapToLong(partition -> partition.cases().count(state)).sum();
  }

  private void writeHoldIfChanged(PartitionState<?> partition) {
    partition.holdStatus().endHoldOfKilledOwner(holds);
    partition.dropOutdatedHold();
    Hold hold = holdOf(partition);
    boolean known =
        partition.owned() || (!holds.isEmpty() && !partition.loading() && !partition.lost());
    if (known && !Objects.equals(hold, partition.holdStatus().inJournal())) {
      partition.holdStatus().setInJournal(hold);
      journal.addJournalEntry(() -> new JournalEntry.HoldEntry(partition.source(), hold));
    }
  }

  /** Whether the journal durably shows a hold for the partition. */
  boolean showsHoldOf(PartitionState<?> partition) {
    return journal.isEmpty() && partition.holdStatus().inJournal() != null;
  }

  /**
   * The hold that this task has on the partition, or else the hold inherited from the partition's
   * former owner. It is null if there is neither.
   */
  @Nullable Hold holdOf(PartitionState<?> partition) {
    Hold own = holds.isEmpty() ? null : holds.holdFor(partition.source());
    return own == null ? partition.holdStatus().inherited() : own;
  }

  /**
   * Publishes an event about long waits. Waiting records are not in the DLQ, so no other alert
   * would mention them.
   */
  private void publishLongWaitEvent(SourceTopic<?> topic) {
    List<? extends PartitionState<?>> partitions =
        topic.partitions().stream().filter(PartitionState::owned).toList();
    long waiting = countCases(partitions, State.WAITING);
    long since =
        partitions.stream()
            .flatMap(
                partition ->
                    partition
                        .cases()
                        .all()
                        .filter(c -> c.state() == State.WAITING)
                        .findFirst()
                        .stream())
            .mapToLong(c -> c.since())
            .min()
            .orElse(Long.MAX_VALUE);
    if (context.now() - since >= context.config().waitingInterval().toMillis()) {
      log.warn(
          "{} records of {} are parked or wait behind older ones of their keys, the first since {}",
          waiting,
          topic.name(),
          Instant.ofEpochMilli(since));
      holds.publish(
          context
              .newEvent(Event.Type.WAITING)
              .topic(topic.name())
              .count(waiting)
              .since(since)
              .detail(
                  "A waiting record is delivered once the older cases of its key are delivered, discarded or released. A parked record needs no action, and is tried in its turn."));
    }
  }
}
