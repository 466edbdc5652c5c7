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
 * Passes decoded items from the thread that reads for a {@link TopicTailer} to the task's thread,
 * and tracks how far each source partition has been read. It is thread-safe.
 *
 * <p>The tailer stops reading while the buffer is full, which bounds its memory. Polling an empty
 * buffer is cheap, so the task can do that in every {@code put}.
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

  /**
   * How far the tailed topic has been read for one source partition. Several source partitions may
   * follow the same partition of the tailed topic, and each has its own follower.
   */
  static final class Follower {
    final TopicPartition tailedPartition;

    /**
     * Every item below this offset has been added to the buffer. Only the thread that reads changes
     * it.
     */
    long readOffset;

    /** Every item below this offset has been taken by the task. */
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
    stopFollowing(source);
    followers.put(source, new Follower(tailedPartition, from));
    notifyAll();
  }

  synchronized void stopFollowing(TopicPartition source) {
    if (followers.remove(source) != null) {
      items.removeIf(item -> sourceOf.apply(item).equals(source));
      bytes = items.isEmpty() ? 0 : bytes;
      notifyAll();
    }
  }

  synchronized Map<TopicPartition, Follower> followers() {
    return new HashMap<>(followers);
  }

  /**
   * Returns the offset below which all of a source partition's items have been taken, or 0 if the
   * partition is not followed.
   */
  synchronized long position(TopicPartition source) {
    Follower follower = followers.get(source);
    return follower == null ? 0 : follower.takenOffset;
  }

  /**
   * Removes and returns all buffered items. If the tailer has reported an error, it is thrown once
   * the items that were read before it have been taken.
   */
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
   * Adds the items that were read from one tailed partition, and advances that partition's
   * followers to {@code endOffset}.
   *
   * @param readFor the followers at the time when the read began. The items of a follower that has
   *     since been removed or replaced are dropped.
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

  /** Sets the error that {@link #take} throws. */
  synchronized void setError(RuntimeException error) {
    this.error = error;
    notifyAll();
  }

  synchronized void clearError() {
    error = null;
  }

  /**
   * Blocks until there is a follower and the buffer has room. Returns false once the buffer is
   * closed.
   */
  synchronized boolean awaitFollowerAndRoom() {
    awaitWhile(() -> !wantsMore(), Duration.ofDays(365));
    return !closed;
  }

  /** Whether the buffer is open, and has a follower and room. */
  synchronized boolean wantsMore() {
    return !closed && !followers.isEmpty() && items.size() < MAX_ITEMS && bytes < MAX_BYTES;
  }

  /** Blocks for this long, or until the buffer is closed. */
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
