package io.sidetrack.connect.store.task;

import io.sidetrack.connect.store.task.TailConsumer.Batch;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads for many {@link TopicTailer}s with one consumer and one thread, for as long as they have
 * little to read. It has that consumer and thread only while it has members. It is thread-safe.
 *
 * <p>It handles no problem itself. A member that has a backlog, a full buffer or an error is
 * removed, and goes on from the same offsets with a consumer of its own. So no member waits for
 * another, and none is told of another's error.
 *
 * <p>All members that read a partition are at the same offset in it. The consumer therefore never
 * goes back for one member, and an offset that is out of range is so for all of them.
 */
final class SharedTailer {
  private static final Logger log = LoggerFactory.getLogger(SharedTailer.class);

  /** A partition that gives this many records in one poll has a backlog. */
  static final int BACKLOG_RECORDS = 1000;

  /** A tailer. The methods are called under the shared tailer's lock, and must not block. */
  interface Member {
    /** Returns the next offset to read in each of the member's partitions. */
    Map<TopicPartition, Long> positions();

    /** Takes a batch that begins at the member's position, and moves that to the batch's end. */
    void accept(TopicPartition partition, Batch batch);

    /** Whether the member wants more records from those partitions. */
    boolean canShare();

    /** Tells the member that it was removed. */
    void readAlone();
  }

  private final Supplier<TailConsumer> consumers;
  private final Executor background;
  private final Set<Member> members = new LinkedHashSet<>();
  private boolean running;

  /** The consumer in use. The thread closes its consumer once that is no longer this one. */
  private @Nullable TailConsumer current;

  SharedTailer(Supplier<TailConsumer> consumers, Executor background) {
    this.consumers = consumers;
    this.background = background;
  }

  /**
   * Adds a member, unless it cannot share or another is at a different offset in its partitions.
   */
  synchronized boolean add(Member member) {
    Map<TopicPartition, Long> shared = positions();
    if (!member.canShare()
        || member.positions().entrySet().stream()
            .anyMatch(
                at -> !shared.getOrDefault(at.getKey(), at.getValue()).equals(at.getValue()))) {
      return false;
    }
    if (!running) {
      background.execute(this::run);
      running = true;
    }
    members.add(member);
    wakeup();
    return true;
  }

  /** Has the member read alone, if it is one. It gets no batch after this has returned. */
  synchronized void remove(Member member) {
    if (members.remove(member)) {
      wakeup();
      member.readAlone();
    }
  }

  /** Goes on with a new consumer, which reads the key stores and finds the brokers afresh. */
  synchronized void replaceConsumer() {
    wakeup();
    current = null;
  }

  private void wakeup() {
    if (current != null) {
      current.wakeup();
    }
  }

  private void run() {
    while (keepRunning()) {
      try (TailConsumer consumer = consumers.get()) {
        synchronized (this) {
          current = consumer;
        }
        for (var from = positionsFor(consumer); !from.isEmpty(); from = positionsFor(consumer)) {
          pollOnce(consumer, from);
        }
      } catch (RuntimeException | Error e) {
        removeIf(member -> true, "the consumer failed with " + e.getClass().getSimpleName());
      }
    }
  }

  private synchronized boolean keepRunning() {
    current = null;
    running = !members.isEmpty();
    return running;
  }

  /** Returns no positions if the consumer is to be closed. */
  private synchronized Map<TopicPartition, Long> positionsFor(TailConsumer consumer) {
    return consumer.equals(current) ? positions() : Map.of();
  }

  private Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    members.forEach(member -> positions.putAll(member.positions()));
    return positions;
  }

  private void pollOnce(TailConsumer consumer, Map<TopicPartition, Long> from) {
    try {
      consumer.poll(from, TailConsumer.POLL_TIMEOUT).forEach(this::deliver);
    } catch (TopicAuthorizationException e) {
      Set<String> topics = e.unauthorizedTopics();
      removeReadersOf(
          partition -> topics.isEmpty() || topics.contains(partition.topic()),
          "its topic may not be read");
    } catch (InvalidOffsetException e) {
      removeReadersOf(e.partitions()::contains, "its offset is out of range");
    }
  }

  private synchronized void deliver(TopicPartition partition, Batch batch) {
    if (batch.records().size() >= BACKLOG_RECORDS) {
      removeReadersOf(partition::equals, "it has a backlog");
    }
    // A member that was added during the poll may be at another offset than the poll began at.
    removeIf(
        member ->
            member.positions().getOrDefault(partition, -1L) == batch.from()
                && !tryToDeliver(member, partition, batch),
        "it has no room, or cannot decode a record");
  }

  /** Returns whether the member may stay. One that throws meets the same error when it is alone. */
  private static boolean tryToDeliver(Member member, TopicPartition partition, Batch batch) {
    try {
      member.accept(partition, batch);
      return member.canShare();
    } catch (RuntimeException e) {
      return false;
    }
  }

  private void removeReadersOf(Predicate<TopicPartition> affected, String reason) {
    removeIf(member -> member.positions().keySet().stream().anyMatch(affected), reason);
  }

  private synchronized void removeIf(Predicate<Member> condition, String reason) {
    for (Member member : List.copyOf(members)) {
      if (condition.test(member)) {
        log.debug("A tailer at {} reads alone, because {}", member.positions(), reason);
        remove(member);
      }
    }
  }
}
