package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.Cluster;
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
final class Dlq {
  private static final Logger log = LoggerFactory.getLogger(Dlq.class);

  private final Cluster cluster;
  private final OffsetStorageReader offsets;
  private final boolean once;
  private final Map<TopicPartition, Cursor> partitionReaders = new LinkedHashMap<>();
  private boolean endOffsetsFixed;

  Dlq(Cluster cluster, OffsetStorageReader offsets, boolean once) {
    this.cluster = cluster;
    this.offsets = offsets;
    this.once = once;
  }

  Collection<Cursor> partitionReaders() {
    return partitionReaders.values();
  }

  /** Whether a single run has passed its last letter. */
  boolean finished() {
    return endOffsetsFixed && partitionReaders().stream().allMatch(Cursor::atEnd);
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
      Map<TopicPartition, Bookmark> stored = readStoredOffsets(added);
      Map<TopicPartition, Bookmark.Run> runs = once ? findRunBounds(stored, ends) : Map.of();
      for (TopicPartition partition : added) {
        long from = stored.getOrDefault(partition, new Bookmark(0, null)).offset();
        if (from > ends.getOrDefault(partition, 0L)) {
          log.warn(
              "The offset {} lies beyond the end of {}. If the topic was re-created, reset this connector's offsets",
              from,
              partition);
        }
        partitionReaders.put(
            partition, new Cursor(partition, new Bookmark(from, runs.get(partition))));
      }
    }
    partitionReaders()
        .forEach(reader -> reader.updateEndOffset(ends.getOrDefault(reader.partition, 0L)));
    endOffsetsFixed = once;
  }

  private Map<TopicPartition, Bookmark> readStoredOffsets(List<TopicPartition> partitions) {
    var found = offsets.offsets(partitions.stream().map(Bookmark::sourcePartitionOf).toList());
    Map<TopicPartition, Bookmark> bookmarks = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Map<String, Object> offset = found.get(Bookmark.sourcePartitionOf(partition));
      if (offset != null) {
        bookmarks.put(partition, Bookmark.fromSourceOffset(offset));
      }
    }
    return bookmarks;
  }

  /**
   * Connect stores an offset only with a record. So a partition that has given none learns from the
   * others when the run started, and ends at that time.
   */
  private Map<TopicPartition, Bookmark.Run> findRunBounds(
      Map<TopicPartition, Bookmark> stored, Map<TopicPartition, Long> ends) {
    Long earlier =
        stored.values().stream()
            .map(Bookmark::run)
            .filter(Objects::nonNull)
            .map(Bookmark.Run::started)
            .max(Long::compare)
            .orElse(null);
    long now = System.currentTimeMillis();
    Map<TopicPartition, Bookmark.Run> runs = new HashMap<>();
    ends.forEach((partition, end) -> runs.put(partition, new Bookmark.Run(end, now)));
    if (earlier != null) {
      List<TopicPartition> untouched =
          ends.keySet().stream().filter(partition -> !stored.containsKey(partition)).toList();
      cluster
          .offsetsForTime(untouched, earlier)
          .forEach((partition, end) -> runs.put(partition, new Bookmark.Run(end, earlier)));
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
