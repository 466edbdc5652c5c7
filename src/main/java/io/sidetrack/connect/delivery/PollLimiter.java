package io.sidetrack.connect.delivery;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides which partitions the worker must not poll, so that the records in hand stay bounded.
 *
 * <p>A partition is normally polled only when its backlog is empty. A topic that is probing goes on
 * being polled up to the task's look-ahead, because its probes must come from later records.
 */
final class PollLimiter {
  /** A partition with so few records is polled past the look-ahead, so that it has any to probe. */
  private static final int FEW_RECORDS = 8;

  /** How much of the look-ahead some backlogs take, as a share of it. */
  private static double shareOf(List<? extends PartitionState<?>> partitions, ProbeLimits limits) {
    long records = 0;
    long bytes = 0;
    for (PartitionState<?> partition : partitions) {
      records += partition.backlog.size();
      for (PendingRecord<?> pending : partition.backlog) {
        bytes += pending.record.wire().size();
      }
    }
    return Math.max(
        (double) records / limits.lookAheadRecords(), (double) bytes / limits.lookAheadBytes());
  }

  private PollLimiter() {}

  /**
   * The partitions to pause.
   *
   * @param allHeld whether a hold stops every source record of the task
   */
  static <R> Set<TopicPartition> paused(
      Collection<TopicState<R>> topics, boolean allHeld, ProbeLimits limits) {
    Set<TopicPartition> paused = new HashSet<>();
    for (TopicState<R> topic : topics) {
      boolean held = allHeld || topic.source.isHeldWithoutProbes();
      boolean room = !held && topic.source.probes() && hasRoom(topic, topics, limits);
      for (PartitionState<R> partition : topic.partitions) {
        boolean wanted =
            partition.backlog.isEmpty()
                || (topic.source.wantsProbesFrom(partition)
                    && (room
                        || (partition.backlog.size() < FEW_RECORDS
                            && shareOf(List.of(partition), limits) < 0.5)));
        if (held || !partition.owned() || !wanted) {
          paused.add(partition.source);
        }
      }
    }
    return paused;
  }

  /**
   * A topic takes at most half of what others have left, so that the next one held gets some too.
   */
  private static <R> boolean hasRoom(
      TopicState<R> topic, Collection<TopicState<R>> topics, ProbeLimits limits) {
    double left = 1;
    for (TopicState<R> other : topics) {
      left -= !other.equals(topic) && other.source.probes() ? shareOf(other.partitions, limits) : 0;
    }
    return shareOf(topic.partitions, limits) < (topics.size() == 1 ? left : left / 2);
  }
}
