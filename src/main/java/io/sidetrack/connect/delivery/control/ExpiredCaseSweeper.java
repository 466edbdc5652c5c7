package io.sidetrack.connect.delivery.control;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Closes the dead cases whose dead letters Kafka has deleted. A retrying case is found to be gone
 * when it is fetched, but a dead case is never fetched, so this class checks the DLQ's earliest
 * offsets once a minute.
 */
public final class ExpiredCaseSweeper {
  private static final long INTERVAL_MS = 60_000;

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private final RetryingAsyncCall call;
  private long nextCheck;

  public ExpiredCaseSweeper(
      DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
    this.call = new RetryingAsyncCall(context);
  }

  /**
   * Closes the dead cases whose dead letters have been deleted, at most once a minute. Call it only
   * while no batch is in the sink.
   */
  public void sweepIfDue() {
    if (context.now() < nextCheck) {
      return;
    }
    Set<TopicPartition> storedPartitions = new HashSet<>();
    partitions.stream()
        .filter(PartitionState::owned)
        .forEach(partition -> storedPartitions.addAll(partition.cases().storedPartitions()));
    if (!storedPartitions.isEmpty()) {
      call.<Map<TopicPartition, Long>>startOrPoll(
              () -> context.store().earliestOffsets(storedPartitions))
          .ifPresent(this::closeExpiredCases);
    }
  }

  /**
   * Closes the dead cases whose dead letters lie below these earliest offsets. A case with an
   * accepted request stays open, because a replay request holds its own copy of the record.
   */
  private void closeExpiredCases(Map<TopicPartition, Long> earliest) {
    nextCheck = context.now() + INTERVAL_MS;
    for (PartitionState<?> partition : partitions) {
      if (partition.owned()) {
        partition
            .cases()
            .all()
            .filter(
                c ->
                    c.isRecordDeleted(earliest)
                        && c.dead()
                        && !partition.cases().pendingRequests().containsKey(c.slot()))
            .toList()
            .forEach(partition.caseManager()::expire);
      }
    }
  }
}
