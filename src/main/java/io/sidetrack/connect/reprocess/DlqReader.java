package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a reader for each DLQ partition, and starts each at the offset that Connect has stored for
 * it.
 */
final class DlqReader {
  private static final Logger log = LoggerFactory.getLogger(DlqReader.class);

  private final ClusterClient cluster;
  private final OffsetStorageReader offsets;
  private final boolean once;
  private final Map<TopicPartition, DlqPartitionReader> partitionReaders = new LinkedHashMap<>();
  private boolean endOffsetsFixed;

  DlqReader(ClusterClient cluster, OffsetStorageReader offsets, boolean once) {
    this.cluster = cluster;
    this.offsets = offsets;
    this.once = once;
  }

  Collection<DlqPartitionReader> partitionReaders() {
    return partitionReaders.values();
  }

  /**
   * Whether the mode is {@code once} and the last dead letter has been dealt with. In {@code
   * continuous} mode this is never true.
   */
  boolean isFinished() {
    return endOffsetsFixed && partitionReaders().stream().allMatch(DlqPartitionReader::isAtEnd);
  }

  /**
   * Looks for new partitions and new end offsets. With {@code reprocess.mode=once}, only the first
   * call does anything.
   */
  void refresh(List<String> topics) {
    if (endOffsetsFixed) {
      return;
    }
    Map<TopicPartition, Long> ends =
        cluster.lastStableOffsets(
            topics.stream().flatMap(t -> cluster.partitionsOf(t).stream()).toList());
    List<TopicPartition> added =
        ends.keySet().stream().filter(p -> !partitionReaders.containsKey(p)).toList();
    if (!added.isEmpty()) {
      Map<TopicPartition, DlqOffset> storedOffsets = readStoredOffsets(added);
      Map<TopicPartition, DlqOffset.Run> runs =
          once ? findRunBounds(storedOffsets, ends) : Map.of();
      for (TopicPartition partition : added) {
        long from = storedOffsets.getOrDefault(partition, new DlqOffset(0, null)).offset();
        if (from > ends.getOrDefault(partition, 0L)) {
          log.warn(
              "The offset {} lies beyond the end of {}. If the topic was re-created, reset this connector's offsets",
              from,
              partition);
        }
        log.debug("Reading DLQ partition {} from offset {}", partition, from);
        partitionReaders.put(
            partition, new DlqPartitionReader(partition, new DlqOffset(from, runs.get(partition))));
      }
    }
    partitionReaders()
        .forEach(reader -> reader.updateEndOffset(ends.getOrDefault(reader.partition, 0L)));
    endOffsetsFixed = once;
  }

  private Map<TopicPartition, DlqOffset> readStoredOffsets(List<TopicPartition> partitions) {
    var found = offsets.offsets(partitions.stream().map(DlqOffset::sourcePartitionOf).toList());
    Map<TopicPartition, DlqOffset> dlqOffsets = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Map<String, Object> offset = found.get(DlqOffset.sourcePartitionOf(partition));
      if (offset != null) {
        dlqOffsets.put(partition, DlqOffset.fromSourceOffset(offset));
      }
    }
    return dlqOffsets;
  }

  /**
   * Finds the offset at which to stop reading each partition, for {@code reprocess.mode=once}.
   * Connect stores a source offset only along with a record, so a partition for which the
   * reprocessor has written no record has no stored bounds. After a restart, the run's start time
   * is taken from the other partitions' stored bounds, and such a partition is read up to the end
   * offset that it had at that time.
   */
  private Map<TopicPartition, DlqOffset.Run> findRunBounds(
      Map<TopicPartition, DlqOffset> storedOffsets, Map<TopicPartition, Long> ends) {
    Long runStarted =
        storedOffsets.values().stream()
            .map(DlqOffset::run)
            .filter(Objects::nonNull)
            .map(DlqOffset.Run::started)
            .max(Long::compare)
            .orElse(null);
    long now = System.currentTimeMillis();
    Map<TopicPartition, DlqOffset.Run> runs = new HashMap<>();
    ends.forEach((partition, end) -> runs.put(partition, new DlqOffset.Run(end, now)));
    if (runStarted != null) {
      List<TopicPartition> withoutOffset =
          ends.keySet().stream()
              .filter(partition -> !storedOffsets.containsKey(partition))
              .toList();
      cluster
          .offsetsForTime(withoutOffset, runStarted)
          .forEach((partition, end) -> runs.put(partition, new DlqOffset.Run(end, runStarted)));
    }
    storedOffsets.forEach(
        (partition, dlqOffset) -> {
          if (dlqOffset.run() != null) {
            runs.put(partition, dlqOffset.run());
          }
        });
    return runs;
  }
}
