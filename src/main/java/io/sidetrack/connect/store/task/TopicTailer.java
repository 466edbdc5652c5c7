package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.task.TailBuffer.Follower;
import io.sidetrack.connect.store.task.TailConsumer.Batch;
import io.sidetrack.connect.util.LogContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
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
 * <p>The tailer begins with a thread and a consumer of its own. Once it has had little to read for
 * a while, it ends both and lets the {@link SharedTailer} read for it. It reads alone again when
 * its source partitions change, or the shared tailer removes it. Only one of the two reads at a
 * time.
 *
 * <p>After a Kafka error the thread backs off and tries again, and {@link #poll} throws a {@code
 * ClusterException} until a read succeeds. Any other error ends the thread, and {@link #poll}
 * throws that error from then on.
 */
final class TopicTailer<T> implements SharedTailer.Member, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(TopicTailer.class);
  private static final Duration BACKOFF = Duration.ofSeconds(1);

  /** A tailer shares once it has gone this long with no error, and with few records. */
  private static final Duration QUIET_TIME = Duration.ofSeconds(2);

  private static final int MAX_QUIET_RECORDS = SharedTailer.BACKLOG_RECORDS / 2;

  /** How soon a quiet tailer asks again if the shared tailer was at another offset. */
  private static final Duration SHARE_RETRY_DELAY = Duration.ofMillis(100);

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
  private final SharedTailer sharedTailer;
  private final LogContext logContext = LogContext.ofCurrentThread();
  private final String role;
  private final String topic;
  private final Decoder<T> decoder;
  private final TailBuffer<T> buffer;
  private final AtomicBoolean needsReposition = new AtomicBoolean();
  private final AtomicBoolean started = new AtomicBoolean();
  private final AtomicReference<@Nullable TailConsumer> ownConsumer = new AtomicReference<>();

  /** The followers that are being read for. Only the thread that reads uses this field. */
  private Map<TopicPartition, Follower> activeFollowers = Map.of();

  TopicTailer(
      ClusterAdmin cluster,
      SharedTailer sharedTailer,
      String role,
      String topic,
      Decoder<T> decoder) {
    this.cluster = cluster;
    this.clients = cluster.clients();
    this.sharedTailer = sharedTailer;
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
      readAlone();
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
    if (started.get()) {
      sharedTailer.replaceConsumer();
    }
  }

  /** Makes the tailer's own thread take up the current followers. */
  private void requestReposition() {
    needsReposition.set(true);
    sharedTailer.remove(this);
    TailConsumer polling = ownConsumer.get();
    if (polling != null) {
      polling.wakeup();
    }
  }

  @Override
  public Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    activeFollowers
        .values()
        .forEach(
            follower -> positions.merge(follower.tailedPartition, follower.readOffset, Math::min));
    return positions;
  }

  @Override
  public void accept(TopicPartition partition, Batch batch) {
    logContext.run(() -> decodeAndBuffer(partition, batch));
  }

  @Override
  public boolean canShare() {
    return !needsReposition.get() && buffer.wantsMore();
  }

  @Override
  public void readAlone() {
    clients.newThread(role, new OwnReader()).start();
  }

  /** Reads with a consumer of its own, until the tailer shares, closes or fails for good. */
  private final class OwnReader implements Runnable {
    private @Nullable TailConsumer consumer;
    private long quietSinceNanos;
    private int recordsWhileQuiet;

    @Override
    public void run() {
      try {
        while (buffer.awaitFollowerAndRoom()) {
          pollOnce();
          if (isQuiet() && sharedTailer.add(TopicTailer.this)) {
            log.debug("The shared consumer now reads {}, because it has few new records", topic);
            return;
          }
        }
      } catch (ConnectException e) {
        buffer.setError(e);
      } catch (RuntimeException | Error e) {
        buffer.setError(
            new ConnectException(
                "Stopped reading topic " + topic + " after an unexpected error", e));
      } finally {
        closeConsumer();
      }
    }

    private void pollOnce() {
      try {
        TailConsumer current = openConsumer();
        if (needsReposition.getAndSet(false)) {
          activateFollowers();
          restartQuietTime();
        }
        if (!activeFollowers.isEmpty()) {
          readRecords(current);
        }
      } catch (FormatException | JournalLostException e) {
        throw e;
      } catch (KafkaException e) {
        reportAndBackOff(e);
      }
    }

    private void readRecords(TailConsumer current) {
      try {
        Map<TopicPartition, Batch> batches =
            current.poll(positions(), isQuiet() ? SHARE_RETRY_DELAY : TailConsumer.POLL_TIMEOUT);
        buffer.clearError();
        batches.forEach(TopicTailer.this::decodeAndBuffer);
        batches.values().forEach(batch -> recordsWhileQuiet += batch.records().size());
        if (recordsWhileQuiet > MAX_QUIET_RECORDS) {
          restartQuietTime();
        }
      } catch (OffsetOutOfRangeException e) {
        needsReposition.set(true);
        resetOutOfRangeOffsets(activeFollowers.values());
      }
    }

    private void reportAndBackOff(KafkaException e) {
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

    private boolean isQuiet() {
      return System.nanoTime() - quietSinceNanos >= QUIET_TIME.toNanos();
    }

    private void restartQuietTime() {
      quietSinceNanos = System.nanoTime();
      recordsWhileQuiet = 0;
    }

    private TailConsumer openConsumer() {
      if (consumer == null) {
        consumer = new TailConsumer(clients, role);
        ownConsumer.set(consumer);
        restartQuietTime();
      }
      return consumer;
    }

    /** The next reader may have opened its consumer already. */
    private void closeConsumer() {
      TailConsumer last = consumer;
      consumer = null;
      if (last != null) {
        ownConsumer.compareAndSet(last, null);
        last.close();
      }
    }
  }

  private void activateFollowers() {
    Map<TopicPartition, Follower> followers = buffer.followers();
    List<Follower> newFollowers = new ArrayList<>(followers.values());
    newFollowers.removeAll(new HashSet<>(activeFollowers.values()));
    newFollowers.removeIf(follower -> follower.readOffset == 0);
    if (!newFollowers.isEmpty()) {
      resetOutOfRangeOffsets(newFollowers);
    }
    activeFollowers = followers;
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

  private void decodeAndBuffer(TopicPartition partition, Batch batch) {
    List<T> items = new ArrayList<>();
    long bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : batch.records()) {
      T item = decoder.decode(record, source -> isWanted(source, partition, record.offset()));
      if (item != null) {
        items.add(item);
        bytes += record.serializedKeySize() + record.serializedValueSize();
      }
    }
    buffer.put(activeFollowers, partition, items, bytes, batch.to());
  }

  private boolean isWanted(TopicPartition source, TopicPartition partition, long offset) {
    Follower follower = activeFollowers.get(source);
    return follower != null
        && offset >= follower.readOffset
        && follower.tailedPartition.equals(partition);
  }
}
