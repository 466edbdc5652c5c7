package io.sidetrack.connect.store.task;

import static java.util.Objects.requireNonNullElseGet;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.task.TailBuffer.Follower;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one of Sidetrack's topics continuously on a background thread, and decodes its records into
 * items, such as journal entries or requests. Each item is about one source partition.
 *
 * <p>The task's thread calls {@link #follow} for a source partition, and then receives each of that
 * partition's items from {@link #poll} once and in order. Several source partitions can share one
 * partition of the tailed topic. The shared partition is then read once, from the lowest offset
 * that any of them needs.
 *
 * <p>After a Kafka error the thread backs off and tries again, and {@link #poll} throws a {@code
 * ClusterException} until a read succeeds. Any other error ends the thread, and {@link #poll}
 * throws that error from then on.
 */
final class TopicTailer<T> implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(TopicTailer.class);
  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration BACKOFF = Duration.ofSeconds(1);

  /** Turns the tailed topic's records into items. */
  interface Decoder<T> {
    /** Returns null for a record to skip, such as one whose source partition is not wanted. */
    @Nullable T decode(ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted);

    TopicPartition sourceOf(T item);

    /**
     * Called when a partition ends below an offset that was already read. Unless this method
     * throws, the partition is read again from its beginning.
     */
    void onTruncated(TopicPartition partition);
  }

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final String role;
  private final String topic;
  private final Decoder<T> decoder;
  private final TailBuffer<T> buffer;
  private final AtomicBoolean needsReposition = new AtomicBoolean();
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile @Nullable Consumer<byte[], byte[]> consumer;

  /**
   * The followers for which the consumer was last positioned. Only the tailer's thread uses this
   * field.
   */
  private Map<TopicPartition, Follower> activeFollowers = Map.of();

  TopicTailer(
      ClusterAdmin cluster,
      KafkaClientFactory clients,
      String role,
      String topic,
      Decoder<T> decoder) {
    this.cluster = cluster;
    this.clients = clients;
    this.role = role;
    this.topic = topic;
    this.decoder = decoder;
    this.buffer = new TailBuffer<>(decoder::sourceOf);
  }

  void follow(TopicPartition source, int partition, long from) {
    log.debug(
        "Following {}-{} from offset {} for source partition {}", topic, partition, from, source);
    buffer.follow(source, new TopicPartition(topic, partition), from);
    requestReposition();
    if (!started.getAndSet(true)) {
      clients.newThread(role, this::run).start();
    }
  }

  void stopFollowing(TopicPartition source) {
    buffer.stopFollowing(source);
    requestReposition();
  }

  List<T> poll(Duration wait) {
    return buffer.take(wait);
  }

  long position(TopicPartition source) {
    return buffer.position(source);
  }

  @Override
  public void close() {
    buffer.close();
    requestReposition();
  }

  /** Wakes the tailer's thread, and makes it assign and seek the consumer again. */
  private void requestReposition() {
    needsReposition.set(true);
    Consumer<byte[], byte[]> polling = consumer;
    if (polling != null) {
      polling.wakeup();
    }
  }

  private void run() {
    try {
      while (buffer.awaitFollowerAndRoom()) {
        pollOnce();
      }
    } catch (ConnectException e) {
      buffer.setError(e);
    } catch (RuntimeException | Error e) {
      buffer.setError(
          new ConnectException("Stopped reading topic " + topic + " after an unexpected error", e));
    } finally {
      closeConsumer();
    }
  }

  private void closeConsumer() {
    Consumer<byte[], byte[]> last = consumer;
    consumer = null;
    if (last != null) {
      last.close(Duration.ZERO);
    }
  }

  private void pollOnce() {
    try {
      Consumer<byte[], byte[]> current =
          requireNonNullElseGet(
              consumer, () -> clients.newConsumer(role, Map.of("fetch.max.wait.ms", 500)));
      consumer = current;
      if (needsReposition.getAndSet(false)) {
        repositionConsumer(current);
      }
      if (!activeFollowers.isEmpty()) {
        readRecords(current);
      }
    } catch (WakeupException e) {
      log.trace(
          "Woke the reader of {}, because it is closing or its source partitions have changed",
          topic);
    } catch (FormatException | JournalLostException e) {
      throw e;
    } catch (KafkaException e) {
      log.debug(
          "Reading topic {} failed with {}. Trying again in {} ms",
          topic,
          e.getClass().getSimpleName(),
          BACKOFF.toMillis());
      needsReposition.set(true);
      ClusterException failure =
          clients
              .errorTranslator()
              .translate("read topic " + topic, RequiredAcl.onTopic(topic, AclOperation.READ), e);
      if (failure.isLoginRefused()) {
        closeConsumer();
      }
      buffer.setError(failure);
      buffer.backOff(BACKOFF);
    }
  }

  private void repositionConsumer(Consumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Follower> followers = buffer.followers();
    List<Follower> newFollowers = new ArrayList<>(followers.values());
    newFollowers.removeAll(new HashSet<>(activeFollowers.values()));
    newFollowers.removeIf(follower -> follower.readOffset == 0);
    if (!newFollowers.isEmpty()) {
      resetOutOfRangeOffsets(newFollowers);
    }
    activeFollowers = followers;
    Map<TopicPartition, Long> seekOffsets = new HashMap<>();
    followers
        .values()
        .forEach(
            follower ->
                seekOffsets.merge(follower.tailedPartition, follower.readOffset, Math::min));
    log.debug("Repositioning the reader of {} at {}", topic, seekOffsets);
    consumer.assign(seekOffsets.keySet());
    seekOffsets.forEach(consumer::seek);
  }

  private void resetOutOfRangeOffsets(Collection<Follower> followers) {
    List<TopicPartition> partitions =
        followers.stream().map(follower -> follower.tailedPartition).toList();
    Map<TopicPartition, Long> startOffsets = cluster.earliestOffsets(partitions);
    Map<TopicPartition, Long> endOffsets = cluster.highWatermarks(partitions);
    for (Follower follower : followers) {
      long startOffset = startOffsets.getOrDefault(follower.tailedPartition, 0L);
      boolean truncated =
          follower.readOffset > endOffsets.getOrDefault(follower.tailedPartition, Long.MAX_VALUE);
      if (truncated) {
        decoder.onTruncated(follower.tailedPartition);
      }
      if (truncated || follower.readOffset < startOffset) {
        log.debug(
            "Offset {} of {} is {}, so reading continues from the partition's start at {}",
            follower.readOffset,
            follower.tailedPartition,
            truncated ? "beyond the end" : "deleted",
            startOffset);
        buffer.setReadOffset(follower, startOffset);
      }
    }
  }

  private void readRecords(Consumer<byte[], byte[]> consumer) {
    try {
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(POLL_TIMEOUT);
      buffer.clearError();
      polled
          .partitions()
          .forEach(partition -> decodeAndBuffer(partition, polled.records(partition)));
      passTransactionMarkers(consumer);
    } catch (OffsetOutOfRangeException e) {
      needsReposition.set(true);
      resetOutOfRangeOffsets(activeFollowers.values());
    }
  }

  /**
   * Advances the followers to the consumer's position. A partition can end with a transaction's
   * marker or with aborted records, and the followers would otherwise never reach its end.
   */
  private void passTransactionMarkers(Consumer<byte[], byte[]> consumer) {
    for (TopicPartition partition : consumer.assignment()) {
      try {
        buffer.put(
            activeFollowers, partition, List.of(), 0, consumer.position(partition, Duration.ZERO));
      } catch (TimeoutException positionNotKnownYet) {
        log.trace("The position in {} is not known yet", partition);
      }
    }
  }

  private void decodeAndBuffer(
      TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
    List<T> items = new ArrayList<>();
    long bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      T item = decoder.decode(record, source -> isWanted(source, partition, record.offset()));
      if (item != null) {
        items.add(item);
        bytes += record.serializedKeySize() + record.serializedValueSize();
      }
    }
    buffer.put(
        activeFollowers, partition, items, bytes, records.get(records.size() - 1).offset() + 1);
  }

  private boolean isWanted(TopicPartition source, TopicPartition partition, long offset) {
    Follower follower = activeFollowers.get(source);
    return follower != null
        && offset >= follower.readOffset
        && follower.tailedPartition.equals(partition);
  }
}
