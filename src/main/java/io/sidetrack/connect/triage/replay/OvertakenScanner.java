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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads source topics to find out whether dead letters that have no case were overtaken. Call
 * {@link #add} for each dead letter, then {@link #scanSource} once, then {@link #findingFor}. The
 * scanner keeps the dead letters' keys in memory, but no values.
 *
 * <p>If a dead letter names its source offset, any record of its key at a higher offset has
 * overtaken it. If it names only its topic, the whole topic is read, and the dead letter counts as
 * overtaken unless the last record of its key has the same value.
 */
public final class OvertakenScanner implements SourceScan {
  private static final Logger log = LoggerFactory.getLogger(OvertakenScanner.class);
  private static final int ANY_PARTITION = -1;

  private final ClusterClient cluster;
  private final Map<TopicPartition, Long> scanFrom = new HashMap<>();
  private final Set<String> wholeTopics = new HashSet<>();
  private final Map<Key, LastRecord> lastByKey = new HashMap<>();
  private Map<TopicPartition, Long> starts = Map.of();
  private Map<TopicPartition, Long> ends = Map.of();

  /**
   * A record key within one partition, or within the whole topic if the partition is {@link
   * #ANY_PARTITION}.
   */
  private record Key(String topic, int partition, ByteBuffer bytes) {}

  /** The last source record that the scan saw for a key, with a digest of its value. */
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

  /**
   * Reads the source partitions of the added dead letters up to their present ends. Each partition
   * is read from just after the lowest source offset of its dead letters. If a dead letter names
   * only its topic, that whole topic is read.
   */
  public void scanSource() {
    wholeTopics.forEach(
        topic -> cluster.partitionsOf(topic).forEach(each -> scanFrom.put(each, 0L)));
    ends = cluster.lastStableOffsets(scanFrom.keySet());
    log.debug(
        "Scanning the source for later records of {} keys, from offsets {} to {}",
        lastByKey.size(),
        scanFrom,
        ends);
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      rangeReader.scan(scanFrom, ends, this::rememberIfLastOfKey);
    }
    // The start offsets are read last, so that records that retention deleted during the scan
    // count as unseen.
    starts = cluster.earliestOffsets(scanFrom.keySet());
  }

  private void rememberIfLastOfKey(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() == null) {
      return;
    }
    ByteBuffer bytes = ByteBuffer.wrap(record.key());
    lastByKey.computeIfPresent(
        new Key(record.topic(), record.partition(), bytes), (key, before) -> toLastRecord(record));
    if (wholeTopics.contains(record.topic())) {
      lastByKey.computeIfPresent(
          new Key(record.topic(), ANY_PARTITION, bytes),
          (key, before) -> isNewer(record, before) ? toLastRecord(record) : before);
    }
  }

  /**
   * Whether the record is newer than the last record that was seen for its key. Within one
   * partition it always is, because the scan reads in offset order. If the key has moved between
   * partitions, only the timestamps can tell.
   */
  private static boolean isNewer(ConsumerRecord<byte[], byte[]> record, LastRecord before) {
    return record.partition() == before.partition || record.timestamp() >= before.timestamp;
  }

  private static LastRecord toLastRecord(ConsumerRecord<byte[], byte[]> record) {
    return new LastRecord(
        record.partition(), record.offset(), record.timestamp(), digest(record.value()));
  }

  private static UUID digest(byte @Nullable [] value) {
    return value == null ? new UUID(0, 1) : UUID.nameUUIDFromBytes(value);
  }

  private boolean isOvertaken(StoredRecord stored) {
    LastRecord found = lastRecordWithSameKey(stored);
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
            : lastRecordWithSameKey(stored).offset >= 0;
    return seenAll ? Finding.NO_LATER_RECORD : Finding.SOURCE_INCOMPLETE;
  }

  private LastRecord lastRecordWithSameKey(StoredRecord stored) {
    Key key = keyOf(stored);
    return key == null ? LastRecord.NONE : lastByKey.getOrDefault(key, LastRecord.NONE);
  }

  private static @Nullable Key keyOf(StoredRecord stored) {
    byte[] key = stored.record().bytes().key();
    int partition = stored.parsed().originKnown() ? stored.id().partition() : ANY_PARTITION;
    return key == null ? null : new Key(stored.id().topic(), partition, ByteBuffer.wrap(key));
  }
}
