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
    EXPIRED,
    /** Replay requests that were carried out. */
    REPLAYED,
    /** Replayed records that went to the DLQ again. */
    REPLAY_DEAD_LETTERED
  }

  /**
   * The open cases by state, the holds and the progress. Times are epoch milliseconds, and 0 if
   * there is none.
   *
   * @param oldestCase when the oldest open case was opened
   * @param holdingSince when the longest of the open holds began
   * @param lag the source records that are neither delivered nor set aside
   * @param deliveredAt when the sink last confirmed a record of the task's partitions or, if that
   *     is not known, when the task started
   */
  public record Snapshot(
      long waiting,
      long retrying,
      long dead,
      long oldestCase,
      long holdingSince,
      long lag,
      long deliveredAt,
      long pendingRequests) {}

  private static final long NOT_IN_SINK = Long.MAX_VALUE;

  private final AtomicLong[] counts =
      Stream.generate(AtomicLong::new).limit(Counter.values().length).toArray(AtomicLong[]::new);
  private volatile Snapshot latest = new Snapshot(0, 0, 0, 0, 0, 0, 0, 0);
  private long sinkTimeMs;
  private long inSinkSince = NOT_IN_SINK;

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

  /** Starts the clock of {@link #sinkTimeMs}, unless it is running. */
  public synchronized void enterSink(long now) {
    inSinkSince = Math.min(inSinkSince, now);
  }

  public synchronized void leaveSink(long now) {
    sinkTimeMs = sinkTimeMs(now);
    inSinkSince = NOT_IN_SINK;
  }

  /** How long the task has had a batch in the sink, counting the batch that is there now. */
  public synchronized long sinkTimeMs(long now) {
    return sinkTimeMs + Math.max(0, now - inSinkSince);
  }

  @SuppressWarnings("EnumOrdinal")
  private AtomicLong counterFor(Counter counter) {
    return counts[counter.ordinal()];
  }
}
