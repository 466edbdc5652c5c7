package io.sidetrack.connect.store;

import static java.util.Objects.requireNonNullElseGet;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.store.Handoff.Follower;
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
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one of our topics for a task's source partitions, on a thread of its own that sleeps in a
 * long poll. Sources that share a partition share one pass over it, from the lowest one's place.
 */
final class Tail<T> implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Tail.class);
  private static final Duration POLL = Duration.ofSeconds(2);
  private static final Duration BACKOFF = Duration.ofSeconds(1);

  /** What a tail needs to know of its topic's records. */
  interface Kind<T> {
    /** Returns null for a record that is to be passed over. */
    @Nullable T read(ConsumerRecord<byte[], byte[]> record, Predicate<TopicPartition> wanted);

    TopicPartition sourceOf(T item);

    /**
     * Hears that a partition ends below a place once read. Unless it throws, reading starts over.
     */
    void shrank(TopicPartition shelf);
  }

  private final Cluster cluster;
  private final Clients clients;
  private final String role;
  private final String topic;
  private final Kind<T> kind;
  private final Handoff<T> handoff;
  private final AtomicBoolean changed = new AtomicBoolean();
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile @Nullable Consumer<byte[], byte[]> consumer;

  /** The followers that the consumer is placed for. */
  private Map<TopicPartition, Follower> serving = Map.of();

  Tail(Cluster cluster, Clients clients, String role, String topic, Kind<T> kind) {
    this.cluster = cluster;
    this.clients = clients;
    this.role = role;
    this.topic = topic;
    this.kind = kind;
    this.handoff = new Handoff<>(kind::sourceOf);
  }

  void follow(TopicPartition source, int partition, long from) {
    handoff.follow(source, new TopicPartition(topic, partition), from);
    replace();
    if (!started.getAndSet(true)) {
      clients.thread(role, this::run).start();
    }
  }

  void forget(TopicPartition source) {
    handoff.forget(source);
    replace();
  }

  List<T> poll(Duration wait) {
    return handoff.take(wait);
  }

  long position(TopicPartition source) {
    return handoff.position(source);
  }

  @Override
  public void close() {
    handoff.close();
    replace();
  }

  /** Makes the thread place the consumer anew. */
  private void replace() {
    changed.set(true);
    Consumer<byte[], byte[]> polling = consumer;
    if (polling != null) {
      polling.wakeup();
    }
  }

  private void run() {
    try {
      while (handoff.awaitDemand()) {
        step();
      }
    } catch (ConnectException e) {
      handoff.report(e);
    } catch (RuntimeException | Error e) {
      handoff.report(new ConnectException("Could not go on reading topic " + topic, e));
    } finally {
      Consumer<byte[], byte[]> last = consumer;
      if (last != null) {
        last.close(Duration.ZERO);
      }
    }
  }

  private void step() {
    try {
      Consumer<byte[], byte[]> current =
          requireNonNullElseGet(
              consumer, () -> clients.consumer(role, Map.of("fetch.max.wait.ms", 500)));
      consumer = current;
      if (changed.getAndSet(false)) {
        place(current);
      }
      if (!serving.isEmpty()) {
        read(current);
      }
    } catch (WakeupException e) {
      log.trace("The followers of {} have changed", topic);
    } catch (FormatException | JournalLostException e) {
      throw e;
    } catch (KafkaException e) {
      changed.set(true);
      handoff.report(
          clients
              .troubles()
              .explain("read topic " + topic, Right.onTopic(topic, AclOperation.READ), e));
      handoff.rest(BACKOFF);
    }
  }

  private void place(Consumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Follower> followers = handoff.followers();
    List<Follower> newcomers = new ArrayList<>(followers.values());
    newcomers.removeAll(new HashSet<>(serving.values()));
    newcomers.removeIf(follower -> follower.read == 0);
    if (!newcomers.isEmpty()) {
      bringIntoRange(newcomers);
    }
    serving = followers;
    Map<TopicPartition, Long> lowest = new HashMap<>();
    followers.values().forEach(follower -> lowest.merge(follower.shelf, follower.read, Math::min));
    consumer.assign(lowest.keySet());
    lowest.forEach(consumer::seek);
  }

  private void bringIntoRange(Collection<Follower> followers) {
    List<TopicPartition> shelves = followers.stream().map(follower -> follower.shelf).toList();
    Map<TopicPartition, Long> firsts = cluster.earliest(shelves);
    Map<TopicPartition, Long> ends = cluster.highWatermarks(shelves);
    for (Follower follower : followers) {
      long first = firsts.getOrDefault(follower.shelf, 0L);
      boolean beyond = follower.read > ends.getOrDefault(follower.shelf, Long.MAX_VALUE);
      if (beyond) {
        kind.shrank(follower.shelf);
      }
      if (beyond || follower.read < first) {
        handoff.move(follower, first);
      }
    }
  }

  private void read(Consumer<byte[], byte[]> consumer) {
    try {
      ConsumerRecords<byte[], byte[]> polled = consumer.poll(POLL);
      handoff.report(null);
      polled.partitions().forEach(shelf -> hand(shelf, polled.records(shelf)));
    } catch (OffsetOutOfRangeException e) {
      changed.set(true);
      bringIntoRange(serving.values());
    }
  }

  private void hand(TopicPartition shelf, List<ConsumerRecord<byte[], byte[]>> records) {
    List<T> items = new ArrayList<>();
    long bytes = 0;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      T item = kind.read(record, source -> wants(source, shelf, record.offset()));
      if (item != null) {
        items.add(item);
        bytes += record.serializedKeySize() + record.serializedValueSize();
      }
    }
    handoff.put(serving, shelf, items, bytes, records.get(records.size() - 1).offset() + 1);
  }

  private boolean wants(TopicPartition source, TopicPartition shelf, long offset) {
    Follower follower = serving.get(source);
    return follower != null && offset >= follower.read && follower.shelf.equals(shelf);
  }
}
