package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether letters that have no case were overtaken, by reading their source topics. Add
 * the letters, {@link #run} it, then ask about each. It keeps their keys and no values.
 */
public final class OvertakenScanner implements SourceScan {
  private final ClusterClient cluster;
  private final Map<TopicPartition, Long> scanFrom = new HashMap<>();
  private final Set<String> wholeTopics = new HashSet<>();
  private final Map<Key, LastRecord> lastByKey = new HashMap<>();
  private Map<TopicPartition, Long> starts = Map.of();
  private Map<TopicPartition, Long> ends = Map.of();

  /** A key within a partition; or, with partition -1, within a whole topic. */
  private record Key(String topic, int partition, ByteBuffer bytes) {}

  private record LastRecord(int partition, long offset, long timestamp, UUID digest) {
    static final LastRecord NONE = new LastRecord(-1, -1, Long.MIN_VALUE, new UUID(0, 0));
  }

  public OvertakenScanner(ClusterClient cluster) {
    this.cluster = cluster;
  }

  public void add(StoredRecord stored) {
    Key key = keyOf(stored);
    if (key == null || !stored.parsed().topicKnown()) {
      return;
    }
    lastByKey.put(key, LastRecord.NONE);
    if (stored.parsed().originKnown()) {
      scanFrom.merge(stored.id().topicPartition(), stored.id().offset() + 1, Math::min);
    } else {
      wholeTopics.add(stored.id().topic());
    }
  }

  /** Reads each source partition from its first letter's offset to its present end. */
  public void run() {
    wholeTopics.forEach(
        topic -> cluster.partitionsOf(topic).forEach(each -> scanFrom.put(each, 0L)));
    ends = cluster.latestOffsets(scanFrom.keySet());
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      rangeReader.scan(scanFrom, ends, this::observe);
    }
    // Asked last, so that what retention deleted during the scan counts as unseen.
    starts = cluster.earliestOffsets(scanFrom.keySet());
  }

  private void observe(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() == null) {
      return;
    }
    ByteBuffer bytes = ByteBuffer.wrap(record.key());
    lastByKey.computeIfPresent(
        new Key(record.topic(), record.partition(), bytes), (key, before) -> lastOf(record));
    if (wholeTopics.contains(record.topic())) {
      lastByKey.computeIfPresent(
          new Key(record.topic(), -1, bytes),
          (key, before) -> isNewer(record, before) ? lastOf(record) : before);
    }
  }

  /** A key that has moved between partitions has only timestamps to order it. */
  private static boolean isNewer(ConsumerRecord<byte[], byte[]> record, LastRecord before) {
    return record.partition() == before.partition || record.timestamp() >= before.timestamp;
  }

  private static LastRecord lastOf(ConsumerRecord<byte[], byte[]> record) {
    return new LastRecord(
        record.partition(), record.offset(), record.timestamp(), digest(record.value()));
  }

  private static UUID digest(byte @Nullable [] value) {
    return value == null ? new UUID(0, 1) : UUID.nameUUIDFromBytes(value);
  }

  /** Whether the source has a later record of the letter's key. A null key has no order. */
  private boolean isOvertaken(StoredRecord stored) {
    LastRecord found = lastFor(stored);
    return stored.parsed().originKnown()
        ? found.offset > stored.id().offset()
        : found.offset >= 0 && !found.digest.equals(digest(stored.record().bytes().value()));
  }

  @Override
  public Finding findingFor(StoredRecord stored) {
    if (keyOf(stored) == null) {
      return Finding.NO_LATER_RECORD;
    }
    if (!stored.parsed().topicKnown()) {
      return Finding.TOPIC_UNKNOWN;
    }
    if (isOvertaken(stored)) {
      return Finding.LATER_RECORD;
    }
    TopicPartition source = stored.id().topicPartition();
    boolean seenAll =
        stored.parsed().originKnown()
            ? starts.getOrDefault(source, Long.MAX_VALUE) <= stored.id().offset() + 1
                && ends.getOrDefault(source, 0L) > stored.id().offset()
            : lastFor(stored).offset >= 0;
    return seenAll ? Finding.NO_LATER_RECORD : Finding.SOURCE_INCOMPLETE;
  }

  private LastRecord lastFor(StoredRecord stored) {
    Key key = keyOf(stored);
    return key == null ? LastRecord.NONE : lastByKey.getOrDefault(key, LastRecord.NONE);
  }

  private static @Nullable Key keyOf(StoredRecord stored) {
    byte[] key = stored.record().bytes().key();
    int partition = stored.parsed().originKnown() ? stored.id().partition() : -1;
    return key == null ? null : new Key(stored.id().topic(), partition, ByteBuffer.wrap(key));
  }
}
