package io.sidetrack.connect.delegate;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How far the sink has confirmed each source partition, and under which names it knows them. This
 * tells whether a report or a rewind that comes outside its batch is about a confirmed record.
 */
final class ConfirmedOffsets {
  /** A transform that routes by time makes new names for ever, so old ones are forgotten. */
  private static final int MAX_TRANSFORMED_NAMES = 1_000;

  /** For each partition that was ever assigned, the offset after its highest confirmed record. */
  private final Map<TopicPartition, Long> positions = new HashMap<>();

  /** The source of each transformed partition, which is empty if several sources lead to it. */
  private final Map<TopicPartition, Optional<TopicPartition>> sources = new HashMap<>();

  void noteAssigned(Collection<TopicPartition> partitions) {
    partitions.forEach(partition -> positions.putIfAbsent(partition, 0L));
  }

  void noteConfirmed(SinkBatch batch) {
    batch.offsetRanges.forEach(
        (partition, range) -> positions.merge(partition, range.last() + 1, Math::max));
    SinkRecord noted = null;
    for (SinkRecord record : batch.records) {
      if (!batch.topic.equals(record.topic()) && (noted == null || !haveSameNames(noted, record))) {
        noteTransformedName(record);
        noted = record;
      }
    }
  }

  private static boolean haveSameNames(SinkRecord one, SinkRecord other) {
    return Objects.equals(one.topic(), other.topic())
        && one.kafkaPartition().equals(other.kafkaPartition())
        && one.originalKafkaPartition().equals(other.originalKafkaPartition());
  }

  private void noteTransformedName(SinkRecord record) {
    if (sources.size() >= MAX_TRANSFORMED_NAMES) {
      sources.clear();
    }
    sources.merge(
        SinkBatch.transformedPartitionOf(record),
        Optional.of(SinkBatch.partitionOf(record)),
        (known, next) -> known.equals(next) ? known : Optional.empty());
  }

  /** The source partition that the sink means by this name, if that is known. */
  Optional<TopicPartition> sourceOf(TopicPartition named) {
    return positions.containsKey(named)
        ? Optional.of(named)
        : sources.getOrDefault(named, Optional.empty());
  }

  /** Whether the sink has confirmed this record of a source partition, or a later one. */
  boolean covers(TopicPartition source, long offset) {
    return offset < positions.getOrDefault(source, 0L);
  }
}
