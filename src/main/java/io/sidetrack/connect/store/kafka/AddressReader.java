package io.sidetrack.connect.store.kafka;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads single records by topic, partition and offset. The reader remembers its position in each
 * partition between calls, so reading ascending offsets takes one pass over the partition. It is
 * not thread-safe.
 *
 * <p>A record is reported as missing only when Kafka shows that it is gone: its offset is outside
 * the partition's range, a later offset was read in its place, or its topic was deleted. A broker
 * that does not answer proves nothing. This matters because the case of a missing record is closed.
 */
public final class AddressReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(AddressReader.class);
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

  /**
   * If the next wanted record is at most this many offsets ahead, the reader reads and discards the
   * records in between. That is cheaper than a seek and a new fetch.
   */
  private static final int MAX_RECORDS_TO_READ_PAST = 2000;

  private static final int MAX_CURSORS = 8;
  private static final int EMPTY_POLLS_PER_CHECK = 5;

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final Duration missingTopicGrace;
  private final Consumer<byte[], byte[]> consumer;

  /** In access order, so that the least recently read partition is evicted first. */
  private final Map<TopicPartition, PartitionCursor> cursors = new LinkedHashMap<>(16, 0.75f, true);

  /**
   * Creates a reader with its own consumer.
   *
   * @param missingTopicGrace how long a topic must have been missing before its records are
   *     reported as missing
   */
  public AddressReader(
      ClusterAdmin cluster, KafkaClientFactory clients, Duration missingTopicGrace) {
    this.cluster = cluster;
    this.clients = clients;
    this.missingTopicGrace = missingTopicGrace;
    // Callers only know the addresses of committed records, so read_uncommitted is safe, and
    // another writer's open transaction cannot delay a read. The short fetch wait keeps a fetch at
    // the end of the partition from delaying the next read.
    this.consumer =
        clients.newConsumer(
            "fetcher",
            Map.of(
                "isolation.level",
                "read_uncommitted",
                "fetch.max.wait.ms",
                5,
                "max.poll.records",
                500));
  }

  /**
   * Reads all of these records, and blocks until each is read or known to be missing. A missing
   * record maps to an empty value.
   *
   * @throws ClusterException if Kafka refuses, or gives no record for the whole API timeout
   */
  public Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> fetch(
      Collection<RecordAddress> addresses) {
    Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
    List<RecordAddress> remaining = new ArrayList<>(addresses);
    Instant lastProgress = Instant.now();
    while (!remaining.isEmpty()) {
      var fetched = fetch(remaining, Long.MAX_VALUE, clients.apiTimeout());
      if (!fetched.isEmpty()) {
        lastProgress = Instant.now();
      } else if (Instant.now().isAfter(lastProgress.plus(clients.apiTimeout()))) {
        throw translateReadError(remaining.get(0).topicPartition(), new TimeoutException());
      }
      found.putAll(fetched);
      remaining.removeIf(fetched::containsKey);
    }
    return found;
  }

  /**
   * Reads records until about {@code maxBytes} are read or the time is up. Partitions are read in
   * the order in which they first appear in the list.
   *
   * @return the records that were read, and an empty value for each missing record. An address that
   *     was not reached is left out.
   */
  public Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> fetch(
      List<RecordAddress> addresses, long maxBytes, Duration timeout) {
    Map<TopicPartition, NavigableSet<Long>> wanted = new LinkedHashMap<>();
    for (RecordAddress address : addresses) {
      wanted
          .computeIfAbsent(address.topicPartition(), partition -> new TreeSet<>())
          .add(address.offset());
    }
    FetchResult result = new FetchResult(maxBytes, System.nanoTime() + timeout.toNanos());
    wanted.forEach(
        (partition, offsets) -> {
          try {
            readPartition(partition, offsets, result);
          } catch (KafkaException e) {
            throw translateReadError(partition, e);
          }
        });
    return result.found;
  }

  /**
   * Reads the records at these offsets into {@code result}, and removes each offset from the set
   * once its record is read or known to be missing. It returns early if the partition gives no
   * records, so that the other partitions get their turn.
   */
  private void readPartition(
      TopicPartition partition, NavigableSet<Long> offsets, FetchResult result) {
    while (!offsets.isEmpty() && result.hasBytesAndTimeLeft()) {
      long offset = offsets.first();
      PartitionCursor cursor = positionCursorAt(partition, offset);
      ConsumerRecord<byte[], byte[]> record = cursor.skipTo(offset);
      if (record != null) {
        offsets.remove(offset);
        RecordAddress address = new RecordAddress(partition, offset);
        if (record.offset() == offset) {
          result.add(address, record);
        } else {
          log.debug(
              "The record at {} is missing: the next record there has offset {}",
              address,
              record.offset());
          result.add(address, null);
        }
      } else if (!pollIntoBuffer(partition, cursor)) {
        if (!reportMissingRecords(partition, cursor, offsets, result)) {
          return;
        }
      }
    }
  }

  private PartitionCursor positionCursorAt(TopicPartition partition, long offset) {
    PartitionCursor cursor = cursors.get(partition);
    if (cursor == null) {
      if (cursors.size() == MAX_CURSORS) {
        cursors.remove(cursors.keySet().iterator().next());
      }
      cursor = new PartitionCursor();
      cursors.put(partition, cursor);
      consumer.assign(cursors.keySet());
    }
    if (cursor.needsSeek || offset < cursor.from || offset - MAX_RECORDS_TO_READ_PAST > cursor.to) {
      log.debug("Seeking to offset {} of {} to read a stored record", offset, partition);
      consumer.seek(partition, offset);
      cursor.needsSeek = false;
      cursor.buffered.clear();
      cursor.from = offset;
      cursor.to = offset;
    }
    return cursor;
  }

  /**
   * Polls one partition. Returns false if the caller should check whether the records still exist,
   * because the offset is out of range or several polls in a row were empty.
   */
  private boolean pollIntoBuffer(TopicPartition partition, PartitionCursor cursor) {
    consumer.pause(cursors.keySet());
    consumer.resume(List.of(partition));
    try {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL_TIMEOUT)) {
        cursor.buffered.add(record);
        cursor.to = record.offset() + 1;
      }
    } catch (OffsetOutOfRangeException e) {
      cursor.needsSeek = true;
      return false;
    }
    if (cursor.buffered.isEmpty()) {
      return ++cursor.emptyPolls % EMPTY_POLLS_PER_CHECK != 0;
    }
    cursor.emptyPolls = 0;
    cursor.topicMissingSince = null;
    return true;
  }

  /**
   * Reports as missing each offset that is outside the partition's range or in a deleted topic.
   * Returns whether there was such an offset.
   */
  private boolean reportMissingRecords(
      TopicPartition partition,
      PartitionCursor cursor,
      NavigableSet<Long> offsets,
      FetchResult result) {
    Long startOffset = cluster.earliestOffsets(List.of(partition)).get(partition);
    Long endOffset = cluster.highWatermarks(List.of(partition)).get(partition);
    boolean partitionExists = startOffset != null && endOffset != null;
    cursor.topicMissingSince =
        partitionExists ? null : requireNonNullElse(cursor.topicMissingSince, Instant.now());
    if (cursor.topicMissingSince != null
        && Instant.now().isBefore(cursor.topicMissingSince.plus(missingTopicGrace))) {
      log.debug(
          "Kafka does not list {}. Its records count as missing once that has lasted {} s",
          partition,
          missingTopicGrace.toSeconds());
      return false;
    }
    int wantedBefore = offsets.size();
    for (long offset : List.copyOf(offsets)) {
      if (startOffset == null || endOffset == null || offset < startOffset || offset >= endOffset) {
        offsets.remove(offset);
        RecordAddress address = new RecordAddress(partition, offset);
        log.debug(
            "The record at {} is missing: {}",
            address,
            partitionExists
                ? "the partition starts at offset " + startOffset + " and ends at " + endOffset
                : "the partition does not exist");
        result.add(address, null);
      }
    }
    return offsets.size() < wantedBefore;
  }

  private ClusterException translateReadError(TopicPartition partition, KafkaException e) {
    return clients
        .errorTranslator()
        .translate(
            "read topic " + partition.topic(),
            RequiredAcl.onTopic(partition.topic(), AclOperation.READ),
            e);
  }

  @Override
  public void close() {
    consumer.close(Duration.ZERO);
  }

  /**
   * The read position in one partition. {@code buffered} holds every record from offset {@code
   * from}, inclusive, to offset {@code to}, exclusive.
   */
  private static final class PartitionCursor {
    final Deque<ConsumerRecord<byte[], byte[]>> buffered = new ArrayDeque<>();
    boolean needsSeek = true;
    long from;
    long to;
    int emptyPolls;
    @Nullable Instant topicMissingSince;

    /**
     * Discards the buffered records below the offset, and returns the next one, or null if the
     * buffer is empty.
     */
    @Nullable ConsumerRecord<byte[], byte[]> skipTo(long offset) {
      while (!buffered.isEmpty() && buffered.getFirst().offset() < offset) {
        buffered.removeFirst();
      }
      from = offset;
      return buffered.peekFirst();
    }
  }

  /** The records that one call has found so far, and the bytes and time that it has left. */
  private static final class FetchResult {
    final Map<RecordAddress, Optional<ConsumerRecord<byte[], byte[]>>> found = new HashMap<>();
    private final long deadline;
    private long bytesLeft;

    FetchResult(long maxBytes, long deadline) {
      this.bytesLeft = maxBytes;
      this.deadline = deadline;
    }

    void add(RecordAddress address, @Nullable ConsumerRecord<byte[], byte[]> record) {
      found.put(address, Optional.ofNullable(record));
      bytesLeft -= record == null ? 0 : RecordBytes.of(record).size();
    }

    boolean hasBytesAndTimeLeft() {
      return (bytesLeft > 0 || found.isEmpty()) && System.nanoTime() - deadline < 0;
    }
  }
}
