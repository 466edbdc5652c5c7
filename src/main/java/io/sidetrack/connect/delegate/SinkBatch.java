package io.sidetrack.connect.delegate;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** The records of one {@code put}, all of one source topic, by their original coordinates. */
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

  /** Where a record that the sink hands back, or a copy of it, stands here; or -1. */
  int indexOf(SinkRecord reported) {
    if (indexes.isEmpty()) {
      for (int i = 0; i < records.size(); i++) {
        indexes.put(positionOf(records.get(i)), i);
      }
    }
    Integer index = indexes.get(positionOf(reported));
    boolean same =
        index != null
            && (topic.equals(reported.originalTopic())
                || Objects.equals(records.get(index).topic(), reported.originalTopic()));
    return index != null && same ? index : -1;
  }

  private static Position positionOf(SinkRecord record) {
    return new Position(partitionOf(record).partition(), record.originalKafkaOffset());
  }

  /** Whether an answer from {@code preCommit} covers every record but the excused ones. */
  boolean isCoveredBy(Map<TopicPartition, OffsetAndMetadata> answer, Set<Integer> excused) {
    if (offsetRanges.entrySet().stream()
        .allMatch(e -> covers(answer, e.getKey(), e.getValue().last()))) {
      return true;
    }
    for (int i = 0; i < records.size(); i++) {
      SinkRecord record = records.get(i);
      if (!excused.contains(i)
          && !covers(answer, partitionOf(record), record.originalKafkaOffset())) {
        return false;
      }
    }
    return true;
  }

  private static boolean covers(
      Map<TopicPartition, OffsetAndMetadata> answer, TopicPartition partition, long offset) {
    OffsetAndMetadata next = answer.get(partition);
    return next != null && next.offset() > offset;
  }
}
