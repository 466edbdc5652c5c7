package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides which partitions to pause, so that the task buffers a bounded number of records.
 *
 * <p>A partition is normally polled only when its backlog is empty. A topic that is probing goes on
 * being polled, because its probes must come from later records. All the probing topics of a task
 * share one budget of buffered records and bytes, called the look-ahead. A single poll can
 * overshoot that budget.
 *
 * <p>A task with several subtasks is also polled until its partitions together have buffered one
 * window, which is {@code sidetrack.window.records} or {@code sidetrack.window.bytes}. The window
 * counts from each partition's first unconfirmed record, so it also bounds how far one subtask can
 * get ahead of another.
 */
final class PollLimiter {
  /** A partition with fewer buffered records than this has too few to choose probes from. */
  private static final int FEW_RECORDS = 8;

  /** The share of the look-ahead that is reserved for partitions with too few records. */
  private static final double RESERVE = 0.1;

  private PollLimiter() {}

  /**
   * The partitions to pause.
   *
   * @param allHeld whether a hold stops every source record of the task
   */
  static <R> Set<TopicPartition> partitionsToPause(
      Collection<TopicState<R>> topics,
      boolean allHeld,
      DeliveryConfig config,
      boolean concurrent) {
    ProbeLimits limits = config.probeLimits();
    boolean fillsWindow =
        concurrent
            && shareOf(
                    topics.stream().flatMap(topic -> topic.partitions.stream()).toList(),
                    config.maxBatchRecords(),
                    config.maxBatchBytes())
                < 1;
    double taken = 0;
    for (TopicState<R> topic : topics) {
      taken += topic.source.hasSuspectToProbeFor() ? lookAheadShareOf(topic.partitions, limits) : 0;
    }
    Set<TopicPartition> paused = new HashSet<>();
    for (TopicState<R> topic : topics) {
      boolean held = allHeld || topic.source.isHeldWithoutProbes();
      boolean probing = topic.source.hasSuspectToProbeFor();
      boolean room = probing && hasRoom(topic, topics.size(), taken, limits);
      for (PartitionState<R> partition : topic.partitions) {
        boolean wanted =
            probing
                ? topic.source.wantsProbesFrom(partition)
                    && (room || isStarved(topic, partition, taken, limits))
                : fillsWindow || partition.backlog().isEmpty();
        if (held || !partition.owned() || !wanted) {
          paused.add(partition.source());
        }
      }
    }
    return paused;
  }

  /**
   * Whether the topic may buffer more records. If the task has several topics, this topic takes at
   * most half of the look-ahead that the others have not used, so that the next topic to be held
   * can probe too.
   */
  private static boolean hasRoom(
      TopicState<?> topic, int topics, double taken, ProbeLimits limits) {
    double own = lookAheadShareOf(topic.partitions, limits);
    if (topics > 1) {
      return own < (1 - (taken - own)) / 2;
    }
    return own < (topic.partitions.size() > 1 ? 1 - RESERVE : 1);
  }

  /**
   * Whether the partition has so few buffered records that it may be polled although its topic has
   * used its share of the look-ahead. The suspect's partition gets a few records to probe even when
   * other topics have used the whole look-ahead.
   */
  private static <R> boolean isStarved(
      TopicState<R> topic, PartitionState<R> partition, double taken, ProbeLimits limits) {
    return partition.backlog().size() < FEW_RECORDS
        && (taken < 1
            || (topic.source.hasSuspectIn(partition)
                && lookAheadShareOf(List.of(partition), limits) < 0.5));
  }

  /**
   * The fraction of the look-ahead that the buffered records of these partitions take, where 1 is
   * all of it.
   */
  private static double lookAheadShareOf(
      List<? extends PartitionState<?>> partitions, ProbeLimits limits) {
    return shareOf(partitions, limits.lookAheadRecords(), limits.lookAheadBytes());
  }

  private static double shareOf(
      List<? extends PartitionState<?>> partitions, long maxRecords, long maxBytes) {
    long records = 0;
    long bytes = 0;
    for (PartitionState<?> partition : partitions) {
      records += partition.backlog().size();
      bytes += partition.polled().backlogBytes();
    }
    return Math.max((double) records / maxRecords, (double) bytes / maxBytes);
  }
}
