package io.sidetrack.connect.delivery.port;

import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * The counters and gauges of one task. The task's thread writes them, and any thread may read them.
 */
public final class DeliveryMetrics {
  /** Counts that only grow. */
  public enum Counter {
    /** Records that the sink confirmed, recovered ones included. */
    DELIVERED,
    /** Failures that sent a record to a retry topic. */
    RETRIED,
    /** Cases that closed as delivered. */
    RECOVERED,
    DEAD_LETTERED,
    SUPERSEDED,
    /** Failed records that a user's rule said to skip. */
    DROPPED,
    /** Records that a transform dropped. */
    FILTERED,
    DISCARDED,
    ARCHIVED,
    EXPIRED
  }

  /**
   * The open cases by state, and the holds. Times are epoch milliseconds, and 0 if there is none.
   *
   * @param oldestCase when the oldest open case was opened
   * @param holdingSince when the longest of the open holds began
   */
  public record Snapshot(
      long waiting, long retrying, long dead, long oldestCase, long holdingSince) {}

  private final AtomicLong[] counts =
      Stream.generate(AtomicLong::new).limit(Counter.values().length).toArray(AtomicLong[]::new);
  private volatile Snapshot latest = new Snapshot(0, 0, 0, 0, 0);

  public long count(Counter counter) {
    return counterFor(counter).get();
  }

  public Snapshot snapshot() {
    return latest;
  }

  public void add(Counter counter, long amount) {
    counterFor(counter).addAndGet(amount);
  }

  public void update(Snapshot now) {
    latest = now;
  }

  @SuppressWarnings("EnumOrdinal")
  private AtomicLong counterFor(Counter counter) {
    return counts[counter.ordinal()];
  }
}
