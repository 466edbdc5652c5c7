package io.sidetrack.connect.store.task;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * Hands what a {@link TopicTailer}'s thread has read to the task's thread. It is bounded, and costs
 * the task next to nothing while it is empty.
 */
final class TailBuffer<T> {
  private static final int MAX_ITEMS = 20_000;
  private static final long MAX_BYTES = 16 << 20;

  private final Function<T, TopicPartition> sourceOf;
  private final Map<TopicPartition, Follower> followers = new HashMap<>();
  private List<T> items = new ArrayList<>();
  private long bytes;
  private boolean readOffsetsChanged;
  private boolean closed;
  private @Nullable RuntimeException error;

  /** One source partition's place in the partition of ours that it shares with others. */
  static final class Follower {
    final TopicPartition tailedPartition;

    /** All below this has been put in the handoff. Only the tail's thread changes it. */
    long readOffset;

    /** All below this has been taken out. */
    private long takenOffset;

    private Follower(TopicPartition tailedPartition, long from) {
      this.tailedPartition = tailedPartition;
      this.readOffset = from;
      this.takenOffset = from;
    }
  }

  TailBuffer(Function<T, TopicPartition> sourceOf) {
    this.sourceOf = sourceOf;
  }

  synchronized void follow(TopicPartition source, TopicPartition tailedPartition, long from) {
    forget(source);
    followers.put(source, new Follower(tailedPartition, from));
    notifyAll();
  }

  synchronized void forget(TopicPartition source) {
    if (followers.remove(source) != null) {
      items.removeIf(item -> sourceOf.apply(item).equals(source));
      bytes = items.isEmpty() ? 0 : bytes;
      notifyAll();
    }
  }

  synchronized Map<TopicPartition, Follower> followers() {
    return new HashMap<>(followers);
  }

  /** The offset below which all of a source's items have been taken; 0 if it is not followed. */
  synchronized long position(TopicPartition source) {
    Follower follower = followers.get(source);
    return follower == null ? 0 : follower.takenOffset;
  }

  /** Takes all that there is. The tail's trouble is thrown once what came before it is out. */
  synchronized List<T> take(Duration wait) {
    awaitWhile(() -> items.isEmpty() && error == null, wait);
    if (readOffsetsChanged) {
      followers.values().forEach(follower -> follower.takenOffset = follower.readOffset);
      readOffsetsChanged = false;
    }
    if (items.isEmpty()) {
      if (error != null) {
        throw error;
      }
      return List.of();
    }
    List<T> taken = items;
    items = new ArrayList<>();
    bytes = 0;
    notifyAll();
    return taken;
  }

  /**
   * Adds items, and moves the followers of their shelf up to {@code end}.
   *
   * @param readFor the followers as they were when the read began; those forgotten since get
   *     nothing
   */
  synchronized void put(
      Map<TopicPartition, Follower> readFor,
      TopicPartition tailedPartition,
      List<T> newItems,
      long newBytes,
      long endOffset) {
    for (T item : newItems) {
      TopicPartition source = sourceOf.apply(item);
      if (Objects.equals(followers.get(source), readFor.get(source))) {
        items.add(item);
      }
    }
    bytes = items.isEmpty() ? 0 : bytes + newBytes;
    for (Follower follower : readFor.values()) {
      if (follower.tailedPartition.equals(tailedPartition) && follower.readOffset < endOffset) {
        setReadOffset(follower, endOffset);
      }
    }
    notifyAll();
  }

  synchronized void setReadOffset(Follower follower, long offset) {
    follower.readOffset = offset;
    readOffsetsChanged = true;
  }

  /** Sets the tail's trouble, or with null clears it. */
  synchronized void setError(@Nullable RuntimeException error) {
    this.error = error;
    if (error != null) {
      notifyAll();
    }
  }

  /** Waits until there is someone to read for, and room. Returns false once closed. */
  synchronized boolean awaitDemand() {
    awaitWhile(
        () -> followers.isEmpty() || items.size() >= MAX_ITEMS || bytes >= MAX_BYTES,
        Duration.ofDays(365));
    return !closed;
  }

  /** Waits that long, unless closed. */
  synchronized void backOff(Duration time) {
    awaitWhile(() -> true, time);
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  private void awaitWhile(BooleanSupplier condition, Duration limit) {
    if (limit.isZero()) {
      return;
    }
    long deadline = System.nanoTime() + limit.toNanos();
    try {
      while (!closed && condition.getAsBoolean() && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
