package io.sidetrack.connect.store.task;

import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A consumer that is told in each poll where to read. It assigns and seeks only where that differs
 * from where the last poll ended. Only {@link #wakeup} may be called from another thread.
 */
final class TailConsumer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(TailConsumer.class);
  static final Duration POLL_TIMEOUT = Duration.ofSeconds(2);

  /**
   * Every committed record of one partition from offset {@code from}, inclusive, to offset {@code
   * to}, exclusive. There may be none, since a transaction's marker and aborted records take
   * offsets too.
   */
  record Batch(long from, long to, List<ConsumerRecord<byte[], byte[]>> records) {}

  private final Consumer<byte[], byte[]> consumer;
  private final Map<TopicPartition, Long> positions = new HashMap<>();

  TailConsumer(KafkaClientFactory clients, String role) {
    this(clients.newConsumer(role, Map.of("fetch.max.wait.ms", 500)));
  }

  TailConsumer(Consumer<byte[], byte[]> consumer) {
    this.consumer = consumer;
  }

  /** Polls these partitions from these offsets, and returns a batch for each that has advanced. */
  Map<TopicPartition, Batch> poll(Map<TopicPartition, Long> from, Duration timeout) {
    try {
      moveTo(from);
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(timeout);
      for (TopicPartition partition : polled.partitions()) {
        polled.records(partition).forEach(record -> positions.put(partition, record.offset() + 1));
      }
      Map<TopicPartition, Batch> batches = new HashMap<>();
      from.forEach(
          (partition, start) -> {
            long end = passMarkers(partition, positions.getOrDefault(partition, start));
            positions.put(partition, end);
            if (end > start) {
              batches.put(partition, new Batch(start, end, polled.records(partition)));
            }
          });
      return batches;
    } catch (WakeupException e) {
      return Map.of();
    } catch (KafkaException e) {
      // Some errors, such as a truncated log, leave a partition without a position until a seek.
      positions.clear();
      throw e;
    }
  }

  private void moveTo(Map<TopicPartition, Long> wanted) {
    if (!wanted.keySet().equals(positions.keySet())) {
      consumer.assign(wanted.keySet());
      positions.keySet().retainAll(wanted.keySet());
    }
    wanted.forEach(
        (partition, offset) -> {
          if (!offset.equals(positions.put(partition, offset))) {
            log.debug("Tailing {} from offset {}", partition, offset);
            consumer.seek(partition, offset);
          }
        });
  }

  /**
   * Returns the consumer's own position. A partition can end with a transaction's marker or with
   * aborted records, and a reader that counted only records would never reach its end.
   */
  private long passMarkers(TopicPartition partition, long afterLastRecord) {
    try {
      return consumer.position(partition, Duration.ZERO);
    } catch (TimeoutException positionNotKnownYet) {
      return afterLastRecord;
    }
  }

  /** Makes the current or the next poll return at once, with no batches. */
  void wakeup() {
    consumer.wakeup();
  }

  @Override
  public void close() {
    consumer.close(Duration.ZERO);
  }
}
