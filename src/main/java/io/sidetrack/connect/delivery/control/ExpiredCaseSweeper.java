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
 * Closes the cases whose bytes Kafka has deleted. A dead case is never read, so it must be looked
 * for.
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

  /** No batch may be in the sink. */
  public void sweepIfDue() {
    if (context.now() < nextCheck) {
      return;
    }
    Set<TopicPartition> letterPartitions = new HashSet<>();
    partitions.stream()
        .filter(PartitionState::owned)
        .forEach(partition -> letterPartitions.addAll(partition.cases().storedPartitions()));
    if (!letterPartitions.isEmpty()) {
      call.<Map<TopicPartition, Long>>poll(() -> context.store().earliestOffsets(letterPartitions))
          .ifPresent(this::expire);
    }
  }

  /** A case with a noted request stays: a replay brings its own bytes. */
  private void expire(Map<TopicPartition, Long> earliest) {
    nextCheck = context.now() + INTERVAL_MS;
    for (PartitionState<?> partition : partitions) {
      if (partition.owned()) {
        partition
            .cases()
            .all()
            .filter(
                c ->
                    c.isDeleted(earliest)
                        && c.dead()
                        && !partition.cases().notes().containsKey(c.slot()))
            .toList()
            .forEach(partition.caseManager()::expire);
      }
    }
  }
}
