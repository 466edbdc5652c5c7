package io.sidetrack.connect.store.check;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Who wrote the records of a retry topic, a DLQ or an events topic. */
final class TopicContents {
  private static final int SAMPLED_PARTITIONS = 8;
  private static final int SAMPLED_RECORDS = 20;

  /** How much of a topic is read. */
  enum Extent {
    /** The first and last records of a few partitions, which bounds the time taken. */
    SAMPLE,
    /** Every record, up to the first that Sidetrack did not write. */
    WHOLE_TOPIC
  }

  private final TopicRole role;
  private final List<TopicPartition> filled;
  private final SortedSet<String> connectors = new TreeSet<>();
  private boolean forbidden;
  private long bySidetrack;
  private long byOthers;

  private TopicContents(TopicRole role, List<TopicPartition> filled) {
    this.role = role;
    this.filled = filled;
  }

  static TopicContents read(ClusterAdmin cluster, TopicRequirement topic, Extent extent) {
    TopicContents contents =
        new TopicContents(topic.role(), partitionsWithRecords(cluster, topic.name()));
    if (!contents.isEmpty()) {
      try (RangeReader reader = new RangeReader(cluster, cluster.clients())) {
        if (extent == Extent.SAMPLE) {
          contents.readSample(cluster, reader);
        } else {
          reader.startScan(Map.of(), cluster.lastStableOffsets(contents.filled));
          while (!reader.isDone() && contents.byOthers == 0) {
            reader.nextRecords().forEach(contents::count);
          }
        }
      } catch (ClusterException e) {
        if (!e.isForbidden()) {
          throw e;
        }
        contents.forbidden = true;
      }
    }
    return contents;
  }

  /** Needs only the Describe ACL, and counts the records of open transactions too. */
  static List<TopicPartition> partitionsWithRecords(ClusterAdmin cluster, String topic) {
    Map<TopicPartition, Long> ends = cluster.highWatermarks(cluster.partitionsOf(topic));
    ends.values().removeIf(end -> end == 0);
    cluster.earliestOffsets(ends.keySet()).forEach(ends::remove);
    return ends.keySet().stream()
        .sorted(Comparator.comparingInt(TopicPartition::partition))
        .toList();
  }

  private void readSample(ClusterAdmin cluster, RangeReader reader) {
    List<TopicPartition> sampled = filled.stream().limit(SAMPLED_PARTITIONS).toList();
    Map<TopicPartition, Long> starts = cluster.earliestOffsets(sampled);
    Map<TopicPartition, Long> ends = cluster.lastStableOffsets(sampled);
    Map<TopicPartition, Long> firstUntil = new HashMap<>();
    Map<TopicPartition, Long> lastFrom = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          long until = Math.min(end, starts.getOrDefault(partition, 0L) + SAMPLED_RECORDS);
          firstUntil.put(partition, until);
          lastFrom.put(partition, Math.max(until, end - SAMPLED_RECORDS));
        });
    reader.scan(starts, firstUntil, this::count);
    reader.scan(lastFrom, ends, this::count);
  }

  private void count(ConsumerRecord<byte[], byte[]> record) {
    if (role == TopicRole.EVENTS ? noteEvent(record) : noteFailedRecord(RecordBytes.of(record))) {
      bySidetrack++;
    } else {
      byOthers++;
    }
  }

  /** Returns false if the record is no event. */
  private boolean noteEvent(ConsumerRecord<byte[], byte[]> record) {
    try {
      connectors.add(Event.read(record.value()).connector());
      return true;
    } catch (FormatException e) {
      // A business record may have a version field too, so a higher version proves nothing.
      return false;
    }
  }

  /** Returns false if the record is neither a failed record nor a request. */
  private boolean noteFailedRecord(RecordBytes bytes) {
    String connector = bytes.lastHeaderText(HeaderNames.CONNECTOR);
    if (connector == null || !FailedRecordSerde.isWrittenBySidetrack(bytes)) {
      return false;
    }
    // A request names no connector, or the one that first failed on a replayed foreign letter.
    if (bytes.lastHeaderText(HeaderNames.REQUEST) == null) {
      connectors.add(connector);
    }
    return true;
  }

  boolean isEmpty() {
    return filled.isEmpty();
  }

  /** Whether the topic has records, and the client may not read them. */
  boolean isForbidden() {
    return forbidden;
  }

  /** Whether there are records that Sidetrack did not write, or that could not be seen. */
  boolean hasOthersRecords() {
    return byOthers > 0 || (!isEmpty() && bySidetrack == 0);
  }

  /** Whether Sidetrack wrote all the records but for a few strays. */
  boolean isNearlyAllBySidetrack() {
    return bySidetrack > 0 && byOthers <= Math.max(1, bySidetrack / 10);
  }

  /** The wrapped connectors that the records name as their writers. */
  SortedSet<String> connectors() {
    return connectors;
  }
}
