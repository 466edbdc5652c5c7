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

/** The partitions that the reprocessor reads, each from where Connect's offsets left it. */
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

  /** Whether a single run has passed its last letter. */
  boolean finished() {
    return endOffsetsFixed && partitionReaders().stream().allMatch(DlqPartitionReader::atEnd);
  }

  /** Looks for new partitions and letters. A single run looks only once. */
  void refresh(List<String> topics) {
    if (endOffsetsFixed) {
      return;
    }
    Map<TopicPartition, Long> ends =
        cluster.latestOffsets(
            topics.stream().flatMap(t -> cluster.partitionsOf(t).stream()).toList());
    List<TopicPartition> added =
        ends.keySet().stream().filter(p -> !partitionReaders.containsKey(p)).toList();
    if (!added.isEmpty()) {
      Map<TopicPartition, DlqOffset> stored = readStoredOffsets(added);
      Map<TopicPartition, DlqOffset.Run> runs = once ? findRunBounds(stored, ends) : Map.of();
      for (TopicPartition partition : added) {
        long from = stored.getOrDefault(partition, new DlqOffset(0, null)).offset();
        if (from > ends.getOrDefault(partition, 0L)) {
          log.warn(
              "The offset {} lies beyond the end of {}. If the topic was re-created, reset this connector's offsets",
              from,
              partition);
        }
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
    Map<TopicPartition, DlqOffset> bookmarks = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Map<String, Object> offset = found.get(DlqOffset.sourcePartitionOf(partition));
      if (offset != null) {
        bookmarks.put(partition, DlqOffset.fromSourceOffset(offset));
      }
    }
    return bookmarks;
  }

  /**
   * Connect stores an offset only with a record. So a partition that has given none learns from the
   * others when the run started, and ends at that time.
   */
  private Map<TopicPartition, DlqOffset.Run> findRunBounds(
      Map<TopicPartition, DlqOffset> stored, Map<TopicPartition, Long> ends) {
    Long earlier =
        stored.values().stream()
            .map(DlqOffset::run)
            .filter(Objects::nonNull)
            .map(DlqOffset.Run::started)
            .max(Long::compare)
            .orElse(null);
    long now = System.currentTimeMillis();
    Map<TopicPartition, DlqOffset.Run> runs = new HashMap<>();
    ends.forEach((partition, end) -> runs.put(partition, new DlqOffset.Run(end, now)));
    if (earlier != null) {
      List<TopicPartition> untouched =
          ends.keySet().stream().filter(partition -> !stored.containsKey(partition)).toList();
      cluster
          .offsetsForTime(untouched, earlier)
          .forEach((partition, end) -> runs.put(partition, new DlqOffset.Run(end, earlier)));
    }
    stored.forEach(
        (partition, bookmark) -> {
          if (bookmark.run() != null) {
            runs.put(partition, bookmark.run());
          }
        });
    return runs;
  }
}
