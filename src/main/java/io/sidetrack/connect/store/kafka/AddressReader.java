package io.sidetrack.connect.store.kafka;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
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

/**
 * Reads records by address. It keeps its place in each partition between calls, so ascending
 * addresses cost one pass.
 *
 * <p>A record is reported gone only on evidence, because its case then closes. Silence is none.
 */
public final class AddressReader implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

  /** Up to this many records are read past, as that is cheaper than a new fetch. */
  private static final int MAX_RECORDS_TO_READ_PAST = 2000;

  private static final int MAX_CURSORS = 8;

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final Duration missingTopicGrace;
  private final Consumer<byte[], byte[]> consumer;
  private final Map<TopicPartition, PartitionCursor> cursors = new LinkedHashMap<>(16, 0.75f, true);

  /** Takes how long a topic must have been missing before it counts as deleted. */
  public AddressReader(
      ClusterAdmin cluster, KafkaClientFactory clients, Duration missingTopicGrace) {
    this.cluster = cluster;
    this.clients = clients;
    this.missingTopicGrace = missingTopicGrace;
    // An address is only ever known of a committed record, so another writer's open transaction
    // need not delay it. Nor need a long poll at the end of the log.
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

  /** Reads all these records. The value is empty where one is gone. */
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
   * Reads until it has about {@code maxBytes}, or the time is up. The first partition named goes
   * first.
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

  /** Gives up on a partition that is silent, so that the others get their turn. */
  private void readPartition(
      TopicPartition partition, NavigableSet<Long> offsets, FetchResult result) {
    while (!offsets.isEmpty() && result.wantsMore()) {
      long offset = offsets.first();
      PartitionCursor cursor = cursorAt(partition, offset);
      ConsumerRecord<byte[], byte[]> record = cursor.skipTo(offset);
      if (record != null) {
        offsets.remove(offset);
        result.add(new RecordAddress(partition, offset), record.offset() == offset ? record : null);
      } else if (!pollIntoBuffer(partition, cursor)) {
        if (!reportMissingRecords(partition, cursor, offsets, result)) {
          return;
        }
      }
    }
  }

  private PartitionCursor cursorAt(TopicPartition partition, long offset) {
    PartitionCursor cursor = cursors.get(partition);
    if (cursor == null) {
      if (cursors.size() == MAX_CURSORS) {
        cursors.remove(cursors.keySet().iterator().next());
      }
      cursor = new PartitionCursor();
      cursors.put(partition, cursor);
      consumer.assign(cursors.keySet());
    }
    if (offset < cursor.from || offset - MAX_RECORDS_TO_READ_PAST > cursor.to) {
      consumer.seek(partition, offset);
      cursor.buffered.clear();
      cursor.from = offset;
      cursor.to = offset;
    }
    return cursor;
  }

  /** Returns false if it is time to ask why nothing comes. */
  private boolean pollIntoBuffer(TopicPartition partition, PartitionCursor cursor) {
    consumer.pause(cursors.keySet());
    consumer.resume(List.of(partition));
    try {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL_TIMEOUT)) {
        cursor.buffered.add(record);
        cursor.to = record.offset() + 1;
      }
    } catch (OffsetOutOfRangeException e) {
      cursor.from = Long.MAX_VALUE;
      return false;
    }
    if (cursor.buffered.isEmpty()) {
      return ++cursor.emptyPolls % 5 != 0;
    }
    cursor.emptyPolls = 0;
    cursor.topicMissingSince = null;
    return true;
  }

  /** Reports the offsets that are trimmed, or in a deleted topic. Says whether there were any. */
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
      return false;
    }
    int wantedBefore = offsets.size();
    for (long offset : List.copyOf(offsets)) {
      if (startOffset == null || endOffset == null || offset < startOffset || offset >= endOffset) {
        offsets.remove(offset);
        result.add(new RecordAddress(partition, offset), null);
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
   * A place in a partition: {@code ahead} has every record from {@code from} and below {@code to}.
   */
  private static final class PartitionCursor {
    final Deque<ConsumerRecord<byte[], byte[]>> buffered = new ArrayDeque<>();
    long from = Long.MAX_VALUE;
    long to;
    int emptyPolls;
    @Nullable Instant topicMissingSince;

    /** The first record at or after the offset, if it has been read. */
    @Nullable ConsumerRecord<byte[], byte[]> skipTo(long offset) {
      while (!buffered.isEmpty() && buffered.getFirst().offset() < offset) {
        buffered.removeFirst();
      }
      from = offset;
      return buffered.peekFirst();
    }
  }

  /** What one call has found, and may still spend. */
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

    boolean wantsMore() {
      return (bytesLeft > 0 || found.isEmpty()) && System.nanoTime() - deadline < 0;
    }
  }
}
