package io.sidetrack.connect.store.kafka;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The consumer that an {@link AddressReader} borrows. It remembers its position in the partitions
 * that were read last, so reading ascending offsets takes one pass over a partition. It is not
 * thread-safe.
 */
final class CursorConsumer implements AutoCloseable {
  static final String ROLE = "fetcher";

  private static final Logger log = LoggerFactory.getLogger(CursorConsumer.class);
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

  /**
   * If the next wanted record is at most this many offsets ahead, the consumer reads and discards
   * the records in between. That is cheaper than a seek and a new fetch.
   */
  private static final int MAX_RECORDS_TO_READ_PAST = 2000;

  private static final int MAX_CURSORS = 8;
  private static final int MAX_EMPTY_POLLS = 5;

  private final Consumer<byte[], byte[]> consumer;
  private final Map<String, String> readTopicIds = new HashMap<>();

  /** In access order, so that the least recently read partition is evicted first. */
  private final Map<TopicPartition, PartitionCursor> cursors = new LinkedHashMap<>(16, 0.75f, true);

  CursorConsumer(KafkaClientFactory clients) {
    // Callers only know the addresses of committed records, so read_uncommitted is safe, and
    // another writer's open transaction cannot delay a read. The short fetch wait keeps a fetch at
    // the end of the partition from delaying the next read.
    consumer =
        clients.newConsumer(
            ROLE,
            Map.of(
                "isolation.level",
                "read_uncommitted",
                "fetch.max.wait.ms",
                5,
                "max.poll.records",
                500));
  }

  /**
   * Notes the ids of the topics that are about to be read. Returns false if one has changed, and
   * the consumer must then not be used. It would return the records that it has read ahead in place
   * of the new records at those offsets, whose cases would then close as expired.
   */
  boolean acceptTopicIds(Map<String, String> topicIds) {
    return topicIds.entrySet().stream()
        .allMatch(
            topic ->
                readTopicIds
                    .computeIfAbsent(topic.getKey(), name -> topic.getValue())
                    .equals(topic.getValue()));
  }

  /**
   * Returns the first record at or after the offset. Returns null if the offset is out of range,
   * several polls in a row were empty, or the deadline has passed.
   */
  @Nullable ConsumerRecord<byte[], byte[]> read(
      TopicPartition partition, long offset, long deadlineNanos) {
    PartitionCursor cursor = positionCursorAt(partition, offset);
    int emptyPolls = 0;
    while (cursor.skipTo(offset) == null
        && !cursor.needsSeek
        && emptyPolls < MAX_EMPTY_POLLS
        && System.nanoTime() - deadlineNanos < 0) {
      pollIntoBuffer(partition, cursor);
      emptyPolls = cursor.buffered.isEmpty() ? emptyPolls + 1 : 0;
    }
    return cursor.buffered.peekFirst();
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

  /** A poll also throws the errors of paused partitions, which may be another connector's. */
  private void pollIntoBuffer(TopicPartition partition, PartitionCursor cursor) {
    consumer.pause(cursors.keySet());
    consumer.resume(List.of(partition));
    try {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL_TIMEOUT)) {
        cursor.buffered.add(record);
        cursor.to = record.offset() + 1;
      }
    } catch (OffsetOutOfRangeException e) {
      cursors.forEach((each, its) -> its.needsSeek |= e.partitions().contains(each));
    } catch (TopicAuthorizationException e) {
      if (e.unauthorizedTopics().isEmpty() || e.unauthorizedTopics().contains(partition.topic())) {
        throw e;
      }
      log.debug("Forgetting the positions in {}, which may not be read", e.unauthorizedTopics());
      cursors.keySet().removeIf(each -> e.unauthorizedTopics().contains(each.topic()));
      consumer.assign(cursors.keySet());
    }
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
}
