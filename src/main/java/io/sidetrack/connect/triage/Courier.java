package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.store.Cluster;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.InterruptException;

/**
 * Writes many records, in order, at a limited rate and in bounded memory. It is not thread-safe.
 */
public final class Courier implements AutoCloseable {
  private static final int BATCH_RECORDS = 2000;
  private static final int BATCH_BYTES = 2 << 20;
  private static final int BATCHES_IN_FLIGHT = 4;

  private final Cluster cluster;
  private final Appender appender;
  private final long nanosEach;
  private final Consumer<Address> onWritten;
  private final Set<String> knownTopics = new HashSet<>();
  private final Queue<CompletableFuture<List<Address>>> inFlight = new ArrayDeque<>();
  private List<Appender.Item> batch = new ArrayList<>();
  private long batchBytes;
  private long nextTurn = System.nanoTime();
  private long written;

  /** Takes the most records to write in a second; 0 for no limit. */
  public Courier(Cluster cluster, double perSecond) {
    this(cluster, perSecond, at -> {});
  }

  /** Also tells where each record was written, in the order of sending. */
  Courier(Cluster cluster, double perSecond, Consumer<Address> onWritten) {
    this.onWritten = onWritten;
    this.cluster = cluster;
    this.appender = cluster.appender();
    this.nanosEach = perSecond > 0 ? (long) (1e9 / perSecond) : 0;
  }

  /**
   * Queues a record, and blocks for its turn.
   *
   * @throws TriageException if there is no such topic, which a producer might otherwise create
   */
  public void send(Appender.Item item) {
    if (!knownTopics.contains(item.topic())) {
      Shelves.partitionsOf(cluster, item.topic());
      knownTopics.add(item.topic());
    }
    if (nanosEach > 0) {
      awaitTurn();
    }
    batch.add(item);
    batchBytes += item.wire().size();
    if (batch.size() >= BATCH_RECORDS || batchBytes >= BATCH_BYTES) {
      dispatch();
    }
  }

  private void awaitTurn() {
    long now = System.nanoTime();
    if (nextTurn - now > 0) {
      dispatch();
      pause(Duration.ofNanos(nextTurn - now));
    }
    // A sleep overshoots, so a little lost time is made up. A stall earns no burst.
    nextTurn = Math.max(nextTurn, now - TimeUnit.MILLISECONDS.toNanos(10)) + nanosEach;
  }

  private void dispatch() {
    // The appender starts afresh after a failure, and later records must not pass failed ones.
    while (inFlight.size() >= BATCHES_IN_FLIGHT
        || (!inFlight.isEmpty() && inFlight.element().isDone())) {
      settleOldest();
    }
    inFlight.add(appender.append(batch));
    batch = new ArrayList<>();
    batchBytes = 0;
  }

  private void settleOldest() {
    try {
      List<Address> addresses = inFlight.remove().join();
      written += addresses.size();
      addresses.forEach(onWritten);
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Returns once all that was sent is safely in Kafka. */
  public void flush() {
    dispatch();
    while (!inFlight.isEmpty()) {
      settleOldest();
    }
  }

  /** How many records Kafka is known to have. */
  public long written() {
    return written;
  }

  static void pause(Duration time) {
    try {
      TimeUnit.NANOSECONDS.sleep(time.toNanos());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Drops what has not been flushed. */
  @Override
  public void close() {
    appender.close();
  }
}
