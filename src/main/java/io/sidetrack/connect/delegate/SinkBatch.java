package io.sidetrack.connect.delegate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The records of one {@code put}, which are all from one source topic. They are identified by their
 * original topic, partition and offset, since transforms may have changed their current topic,
 * partition and offset.
 */
final class SinkBatch {
  /** The lowest and the highest offset in one partition. */
  record OffsetRange(long first, long last) {}

  private record Position(int partition, long offset) {}

  final List<SinkRecord> records;
  final String topic;
  final Map<TopicPartition, OffsetRange> offsetRanges = new HashMap<>();
  private final Map<Position, Integer> indexes = new HashMap<>();

  SinkBatch(List<SinkRecord> records) {
    this.records = records;
    this.topic = records.get(0).originalTopic();
    int runStart = 0;
    for (int i = 1; i <= records.size(); i++) {
      SinkRecord first = records.get(runStart);
      if (i == records.size()
          || !records.get(i).originalKafkaPartition().equals(first.originalKafkaPartition())) {
        offsetRanges.merge(
            partitionOf(first),
            new OffsetRange(first.originalKafkaOffset(), records.get(i - 1).originalKafkaOffset()),
            (earlier, later) -> new OffsetRange(earlier.first(), later.last()));
        runStart = i;
      }
    }
  }

  static TopicPartition partitionOf(SinkRecord record) {
    return new TopicPartition(
        record.originalTopic(), Objects.requireNonNullElse(record.originalKafkaPartition(), -1));
  }

  /**
   * The index of a record that the sink has reported, if it is in this batch. The reported record's
   * {@code originalTopic} may be either the source topic or the topic after the transforms, because
   * the sink may report a copy that it built from the transformed record.
   */
  OptionalInt indexOf(SinkRecord reported) {
    if (indexes.isEmpty()) {
      for (int i = 0; i < records.size(); i++) {
        indexes.put(positionOf(records.get(i)), i);
      }
    }
    Integer index = indexes.get(positionOf(reported));
    boolean sameTopic =
        index != null
            && (topic.equals(reported.originalTopic())
                || Objects.equals(records.get(index).topic(), reported.originalTopic()));
    return index != null && sameTopic ? OptionalInt.of(index) : OptionalInt.empty();
  }

  private static Position positionOf(SinkRecord record) {
    return new Position(partitionOf(record).partition(), record.originalKafkaOffset());
  }

  /**
   * The indexes of the records that a sink may mean by this partition. Some sinks name a record's
   * partition as it is after the transforms, and not as it is in the source.
   */
  int[] indexesIn(TopicPartition partition) {
    return IntStream.range(0, records.size())
        .filter(
            i ->
                partition.equals(partitionOf(records.get(i)))
                    || partition.equals(transformedPartitionOf(records.get(i))))
        .toArray();
  }

  /** Whether the offset is that of one of the partition's records, or lies just after the last. */
  boolean spans(TopicPartition partition, long offset) {
    int[] indexes = indexesIn(partition);
    return indexes.length > 0
        && offset >= records.get(indexes[0]).originalKafkaOffset()
        && offset <= records.get(indexes[indexes.length - 1]).originalKafkaOffset() + 1;
  }

  static TopicPartition transformedPartitionOf(SinkRecord record) {
    return new TopicPartition(record.topic(), record.kafkaPartition());
  }

  /**
   * Whether the offsets that {@code preCommit} returned are past every record, except for those at
   * the indexes that the sink has reported. An offset that the sink has added under a record's
   * transformed partition must be past that record too.
   *
   * @param open the partitions whose offsets {@code preCommit} was given
   */
  boolean isConfirmedByOffsets(
      Map<TopicPartition, OffsetAndMetadata> offsets,
      Set<TopicPartition> open,
      Set<Integer> reportedIndexes) {
    if (open.containsAll(offsets.keySet())
        && offsetRanges.entrySet().stream()
            .allMatch(e -> isCommitOffsetPast(offsets, e.getKey(), e.getValue().last()))) {
      return true;
    }
    for (int i = 0; i < records.size(); i++) {
      SinkRecord record = records.get(i);
      long offset = record.originalKafkaOffset();
      TopicPartition transformed = transformedPartitionOf(record);
      boolean added = offsets.containsKey(transformed) && !open.contains(transformed);
      if (!reportedIndexes.contains(i)
          && (!isCommitOffsetPast(offsets, partitionOf(record), offset)
              || (added && !isCommitOffsetPast(offsets, transformed, offset)))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isCommitOffsetPast(
      Map<TopicPartition, OffsetAndMetadata> offsets, TopicPartition partition, long offset) {
    OffsetAndMetadata next = offsets.get(partition);
    return next != null && next.offset() > offset;
  }

  /**
   * The records for the log, as in {@code orders-0@7} or {@code 5 records within orders-0@7..12}.
   */
  @Override
  public String toString() {
    StringJoiner ids = new StringJoiner(", ");
    offsetRanges.forEach(
        (partition, range) ->
            ids.add(
                partition
                    + "@"
                    + range.first()
                    + (range.last() == range.first() ? "" : ".." + range.last())));
    return records.size() == 1 ? ids.toString() : records.size() + " records within " + ids;
  }
}
