package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.query.StoredRecordReader;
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
 * Writes many records to Kafka in order, at a limited rate and in bounded memory. It is not
 * thread-safe.
 */
public final class ThrottledProducer implements AutoCloseable {
  private static final int BATCH_RECORDS = 2000;
  private static final int BATCH_BYTES = 2 << 20;
  private static final int BATCHES_IN_FLIGHT = 4;

  private final ClusterClient cluster;
  private final OrderedProducer appender;
  private final long nanosPerRecord;
  private final Consumer<RecordAddress> onWritten;
  private final Set<String> knownTopics = new HashSet<>();
  private final Queue<CompletableFuture<List<RecordAddress>>> inFlight = new ArrayDeque<>();
  private List<OrderedProducer.TopicRecord> batch = new ArrayList<>();
  private long batchBytes;
  private long nextSendNanos = System.nanoTime();
  private long writtenCount;

  /** Writes at most {@code perSecond} records in a second, or without a limit if that is 0. */
  public ThrottledProducer(ClusterClient cluster, double perSecond) {
    this(cluster, perSecond, at -> {});
  }

  /**
   * Also gives {@code onWritten} the address of each record that Kafka has acknowledged, in the
   * order of sending.
   */
  ThrottledProducer(ClusterClient cluster, double perSecond, Consumer<RecordAddress> onWritten) {
    this.onWritten = onWritten;
    this.cluster = cluster;
    this.appender = cluster.openProducer();
    this.nanosPerRecord = perSecond > 0 ? (long) (1e9 / perSecond) : 0;
  }

  /**
   * Queues a record, and blocks as long as the rate limit requires.
   *
   * @throws TriageException if the topic does not exist. This is checked first, because the
   *     producer might otherwise create the topic.
   */
  public void send(OrderedProducer.TopicRecord record) {
    if (!knownTopics.contains(record.topic())) {
      StoredRecordReader.requirePartitions(cluster, record.topic());
      knownTopics.add(record.topic());
    }
    if (nanosPerRecord > 0) {
      throttle();
    }
    batch.add(record);
    batchBytes += record.bytes().size();
    if (batch.size() >= BATCH_RECORDS || batchBytes >= BATCH_BYTES) {
      sendBatch();
    }
  }

  private void throttle() {
    long now = System.nanoTime();
    if (nextSendNanos - now > 0) {
      sendBatch();
      sleep(Duration.ofNanos(nextSendNanos - now));
    }
    // The next send may come up to 10 ms sooner if sending is behind schedule, because a sleep
    // lasts longer than asked. A longer delay is not made up, so that a long stall is not followed
    // by a burst.
    nextSendNanos =
        Math.max(nextSendNanos, now - TimeUnit.MILLISECONDS.toNanos(10)) + nanosPerRecord;
  }

  private void sendBatch() {
    // Finished batches are checked first, so that a failure is thrown before another batch is sent.
    // The OrderedProducer accepts new batches again after a failure, so later records could
    // otherwise be written ahead of the records that failed.
    while (inFlight.size() >= BATCHES_IN_FLIGHT
        || (!inFlight.isEmpty() && inFlight.element().isDone())) {
      awaitOldestBatch();
    }
    inFlight.add(appender.send(batch));
    batch = new ArrayList<>();
    batchBytes = 0;
  }

  private void awaitOldestBatch() {
    try {
      List<RecordAddress> addresses = inFlight.remove().join();
      writtenCount += addresses.size();
      addresses.forEach(onWritten);
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Returns once Kafka has acknowledged every record that was sent. */
  public void flush() {
    sendBatch();
    while (!inFlight.isEmpty()) {
      awaitOldestBatch();
    }
  }

  /** How many records Kafka has acknowledged. */
  public long writtenCount() {
    return writtenCount;
  }

  static void sleep(Duration time) {
    try {
      TimeUnit.NANOSECONDS.sleep(time.toNanos());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Records that have not been flushed may be lost. */
  @Override
  public void close() {
    appender.close();
  }
}
