package io.sidetrack.connect.triage;

import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.Scanner;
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
public final class SourceScan {
  private final Cluster cluster;
  private final Map<TopicPartition, Long> from = new HashMap<>();
  private final Set<String> wholeTopics = new HashSet<>();
  private final Map<Key, Last> last = new HashMap<>();
  private Map<TopicPartition, Long> starts = Map.of();
  private Map<TopicPartition, Long> ends = Map.of();

  /** A key within a partition; or, with partition -1, within a whole topic. */
  private record Key(String topic, int partition, ByteBuffer bytes) {}

  private record Last(int partition, long offset, long timestamp, UUID digest) {
    static final Last NONE = new Last(-1, -1, Long.MIN_VALUE, new UUID(0, 0));
  }

  public SourceScan(Cluster cluster) {
    this.cluster = cluster;
  }

  public void add(Item item) {
    Key key = keyOf(item);
    if (key == null || !item.found().topicKnown()) {
      return;
    }
    last.put(key, Last.NONE);
    if (item.found().originKnown()) {
      from.merge(item.id().topicPartition(), item.id().offset() + 1, Math::min);
    } else {
      wholeTopics.add(item.id().topic());
    }
  }

  /** Reads each source partition from its first letter's offset to its present end. */
  public void run() {
    wholeTopics.forEach(topic -> cluster.partitions(topic).forEach(each -> from.put(each, 0L)));
    ends = cluster.latest(from.keySet());
    try (Scanner scanner = cluster.scanner()) {
      scanner.scan(from, ends, this::take);
    }
    // Asked last, so that what retention deleted during the scan counts as unseen.
    starts = cluster.earliest(from.keySet());
  }

  private void take(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() == null) {
      return;
    }
    ByteBuffer bytes = ByteBuffer.wrap(record.key());
    last.computeIfPresent(
        new Key(record.topic(), record.partition(), bytes), (key, before) -> lastOf(record));
    if (wholeTopics.contains(record.topic())) {
      last.computeIfPresent(
          new Key(record.topic(), -1, bytes),
          (key, before) -> isNewer(record, before) ? lastOf(record) : before);
    }
  }

  /** A key that has moved between partitions has only timestamps to order it. */
  private static boolean isNewer(ConsumerRecord<byte[], byte[]> record, Last before) {
    return record.partition() == before.partition || record.timestamp() >= before.timestamp;
  }

  private static Last lastOf(ConsumerRecord<byte[], byte[]> record) {
    return new Last(
        record.partition(), record.offset(), record.timestamp(), digest(record.value()));
  }

  private static UUID digest(byte @Nullable [] value) {
    return value == null ? new UUID(0, 1) : UUID.nameUUIDFromBytes(value);
  }

  /** Whether the source has a later record of the letter's key. A null key has no order. */
  public boolean overtaken(Item item) {
    Last found = lastFor(item);
    return item.found().originKnown()
        ? found.offset > item.id().offset()
        : found.offset >= 0 && !found.digest.equals(digest(item.record().wire().value()));
  }

  /** Why the letter is stale, or may be; null if it is sure not to be. */
  public @Nullable String objection(Item item) {
    if (keyOf(item) == null) {
      return null;
    }
    if (!item.found().topicKnown()) {
      return "The letter does not name its topic: give --origin-topic";
    }
    if (overtaken(item)) {
      return "The source has a later record of its key";
    }
    TopicPartition source = item.id().topicPartition();
    boolean seenAll =
        item.found().originKnown()
            ? starts.getOrDefault(source, Long.MAX_VALUE) <= item.id().offset() + 1
                && ends.getOrDefault(source, 0L) > item.id().offset()
            : lastFor(item).offset >= 0;
    return seenAll ? null : "The source no longer holds all the records that followed it";
  }

  private Last lastFor(Item item) {
    Key key = keyOf(item);
    return key == null ? Last.NONE : last.getOrDefault(key, Last.NONE);
  }

  private static @Nullable Key keyOf(Item item) {
    byte[] key = item.record().wire().key();
    int partition = item.found().originKnown() ? item.id().partition() : -1;
    return key == null ? null : new Key(item.id().topic(), partition, ByteBuffer.wrap(key));
  }
}
