package io.sidetrack.connect.delivery;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Counts the source records that are neither delivered nor set aside. The consumer's own lag stands
 * still while its partitions are paused, so this class asks the broker for their end offsets. A
 * query that fails causes no hold: the last answer stands, and the query is made again.
 *
 * <p>A transaction's marker takes an offset, and never reaches the task. So a few offsets at the
 * end of a partition stop counting once the worker has polled it for a whole interval in vain.
 */
final class LagTracker {
  private static final long QUERY_INTERVAL_MS = 10_000;

  /** More offsets than this always count, because the consumer may be unable to fetch them. */
  private static final long MAX_OFFSETS_WITHOUT_RECORDS = 100;

  /** What is known of the end of one partition. */
  private static final class End {
    long offset;
    long noRecordsBelow;

    /** Whether the worker has polled the partition ever since the last answer, and got nothing. */
    boolean polledInVain;
  }

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private final RetryingAsyncCall call;
  private final Map<TopicPartition, End> ends = new HashMap<>();
  private long nextQuery;

  LagTracker(DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
    call = new RetryingAsyncCall(context);
  }

  void queryIfDue() {
    if (!partitions.isEmpty() && context.now() >= nextQuery) {
      call.<Map<TopicPartition, Long>>startOrPoll(() -> context.store().sourceEndOffsets(sources()))
          .ifPresent(this::noteEndOffsets);
    }
  }

  private Set<TopicPartition> sources() {
    return partitions.stream().map(PartitionState::source).collect(toSet());
  }

  private void noteEndOffsets(Map<TopicPartition, Long> offsets) {
    nextQuery = context.now() + QUERY_INTERVAL_MS;
    for (PartitionState<?> partition : partitions) {
      End end = ends.computeIfAbsent(partition.source(), source -> new End());
      if (end.polledInVain
          && end.offset - partition.polled().polledBelow() <= MAX_OFFSETS_WITHOUT_RECORDS) {
        end.noRecordsBelow = end.offset;
      }
      end.offset = offsets.getOrDefault(partition.source(), 0L);
      end.polledInVain = true;
    }
  }

  /** Notes that the partition is paused, or that a poll has brought records from it. */
  void noteNotPolledInVain(TopicPartition source) {
    End end = ends.get(source);
    if (end != null) {
      end.polledInVain = false;
    }
  }

  /** Forgets a partition that is revoked or read again, and asks at once about those that come. */
  void forget(TopicPartition source) {
    ends.remove(source);
    nextQuery = 0;
  }

  long lag() {
    long lag = 0;
    for (PartitionState<?> partition : partitions) {
      long polledBelow = partition.polled().polledBelow();
      if (polledBelow >= 0 && !partition.lost()) {
        End end = ends.get(partition.source());
        lag += partition.backlog().stream().filter(pending -> !pending.done()).count();
        lag +=
            end == null ? 0 : Math.max(0, end.offset - Math.max(polledBelow, end.noRecordsBelow));
      }
    }
    return lag;
  }
}
