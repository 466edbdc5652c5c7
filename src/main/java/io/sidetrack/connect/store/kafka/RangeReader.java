package io.sidetrack.connect.store.kafka;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Reads ranges of offsets from several partitions at once. It sees only committed records, runs one
 * scan at a time, and is not thread-safe.
 *
 * <p>A read throws a {@link ClusterException} if Kafka refuses it, or gives no record for the whole
 * API timeout.
 */
public final class RangeReader implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final Consumer<byte[], byte[]> consumer;
  private final Map<TopicPartition, Long> endOffsets = new HashMap<>();
  private long emptyPollNanos;

  public RangeReader(ClusterAdmin cluster, KafkaClientFactory clients) {
    this.cluster = cluster;
    this.clients = clients;
    // The fetch wait is short. Otherwise the next scan would queue behind a fetch that is still
    // waiting at the end of the previous range.
    this.consumer =
        clients.newConsumer(
            "scanner", Map.of("fetch.max.wait.ms", 20, "auto.offset.reset", "earliest"));
  }

  /**
   * Visits every record that a topic holds at the time of the call, in order within each partition.
   */
  public void scan(
      String topic, java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> visitor) {
    scan(Map.of(), cluster.lastStableOffsets(cluster.partitionsOf(topic)), visitor);
  }

  /** Visits every record in the ranges. The arguments are those of {@link #startScan}. */
  public void scan(
      Map<TopicPartition, Long> from,
      Map<TopicPartition, Long> to,
      java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> visitor) {
    startScan(from, to);
    while (!isDone()) {
      nextRecords().forEach(visitor);
    }
  }

  /**
   * Starts a scan, and abandons any unfinished one.
   *
   * @param from the first offset to read in each partition. A partition is read from its beginning
   *     if it is left out, or if that offset has been deleted.
   * @param to the partitions to read, each with its exclusive end offset, which must not be above
   *     what {@link ClusterAdmin#lastStableOffsets} gives
   */
  public void startScan(Map<TopicPartition, Long> from, Map<TopicPartition, Long> to) {
    endOffsets.clear();
    endOffsets.putAll(to);
    endOffsets.entrySet().removeIf(end -> from.getOrDefault(end.getKey(), 0L) >= end.getValue());
    emptyPollNanos = 0;
    consumer.assign(endOffsets.keySet());
    consumer.resume(endOffsets.keySet());
    endOffsets
        .keySet()
        .forEach(partition -> consumer.seek(partition, from.getOrDefault(partition, 0L)));
  }

  public boolean isDone() {
    return endOffsets.isEmpty();
  }

  /**
   * Returns the scan's next records. It waits a tenth of a second at most, so the list may be empty
   * before the scan is done.
   */
  public List<ConsumerRecord<byte[], byte[]>> nextRecords() {
    if (isDone()) {
      return List.of();
    }
    String topic = endOffsets.keySet().iterator().next().topic();
    try {
      List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
      ConsumerRecords<byte[], byte[]> polled = poll();
      for (TopicPartition partition : polled.partitions()) {
        long end = endOffsets.getOrDefault(partition, 0L);
        polled.records(partition).stream()
            .filter(record -> record.offset() < end)
            .forEach(records::add);
      }
      List<TopicPartition> finished = endOffsets.keySet().stream().filter(this::isAtEnd).toList();
      consumer.pause(finished);
      finished.forEach(endOffsets::remove);
      return records;
    } catch (KafkaException e) {
      throw clients
          .errorTranslator()
          .translate("read topic " + topic, RequiredAcl.onTopic(topic, AclOperation.READ), e);
    }
  }

  private ConsumerRecords<byte[], byte[]> poll() {
    if (emptyPollNanos > clients.apiTimeout().toNanos()) {
      emptyPollNanos = 0;
      throw new TimeoutException();
    }
    long startNanos = System.nanoTime();
    ConsumerRecords<byte[], byte[]> polled = consumer.poll(POLL_TIMEOUT);
    emptyPollNanos = polled.isEmpty() ? emptyPollNanos + System.nanoTime() - startNanos : 0;
    return polled;
  }

  private boolean isAtEnd(TopicPartition partition) {
    try {
      return consumer.position(partition, Duration.ZERO) >= endOffsets.getOrDefault(partition, 0L);
    } catch (TimeoutException positionNotKnownYet) {
      return false;
    }
  }

  @Override
  public void close() {
    consumer.close(Duration.ZERO);
  }
}
