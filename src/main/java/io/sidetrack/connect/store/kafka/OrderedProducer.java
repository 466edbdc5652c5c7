package io.sidetrack.connect.store.kafka;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes records to Kafka durably and in the order of the calls. Each record's timestamp is the
 * time of writing. The class is thread-safe, and {@link #send} never blocks, because a background
 * thread calls the Kafka producer.
 *
 * <p>The first failed write closes the Kafka producer. Every write that was queued behind it then
 * fails with the same cause, and the next call gets a new producer.
 *
 * <p>Writing to a missing topic may make the broker create it with default settings, so check first
 * that the topic exists.
 */
public final class OrderedProducer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(OrderedProducer.class);
  private final KafkaClientFactory clients;
  private final String role;
  private final Map<String, ?> settings;
  private final ExecutorService sender;
  private ProducerSession session = new ProducerSession();
  private boolean closed;

  /**
   * A record and its destination.
   *
   * @param partition null to let the producer choose the partition from the key
   */
  public record TopicRecord(String topic, @Nullable Integer partition, RecordBytes bytes) {
    public TopicRecord(TopicPartition partition, RecordBytes bytes) {
      this(partition.topic(), partition.partition(), bytes);
    }
  }

  public OrderedProducer(KafkaClientFactory clients, String role, Map<String, ?> settings) {
    this.clients = clients;
    this.role = role;
    this.settings = settings;
    this.sender = clients.newExecutor(role);
  }

  /**
   * Starts writing the records. They stay in memory until the future completes, so keep few calls
   * unfinished.
   *
   * @return a future of the records' addresses, in order. It fails with a {@link ClusterException},
   *     and some of the records may have been written even then.
   */
  public synchronized CompletableFuture<List<RecordAddress>> send(List<TopicRecord> records) {
    if (records.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    if (closed) {
      return CompletableFuture.failedFuture(ClusterException.forStoppedClient());
    }
    ClusterException lastFailure = session.failure;
    if (lastFailure != null) {
      log.debug(
          "Replacing the {} producer, because its last write failed with {}",
          role,
          lastFailure.errorClass());
      session = new ProducerSession();
    }
    ProducerSession current = session;
    CompletableFuture<List<RecordAddress>> result = new CompletableFuture<>();
    current.unfinishedWrites.add(result);
    sender.execute(() -> current.send(records, result));
    return result;
  }

  /** Writes the records, and blocks until Kafka has acknowledged them all. */
  public List<RecordAddress> sendAndWait(List<TopicRecord> records) {
    try {
      return send(records).get();
    } catch (ExecutionException e) {
      throw clients.errorTranslator().translate("write", null, e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Fails every unfinished write with this cause. */
  public void abort(ClusterException cause) {
    ProducerSession current;
    synchronized (this) {
      current = session;
    }
    current.fail(cause);
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    abort(ClusterException.forStoppedClient());
    sender.shutdown();
  }

  /** One Kafka producer and its unfinished writes. A session ends at its first failure. */
  private final class ProducerSession {
    private final Queue<CompletableFuture<?>> unfinishedWrites = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Producer<byte[], byte[]> producer;
    private volatile @Nullable ClusterException failure;

    @SuppressWarnings("FutureReturnValueIgnored") // The callback receives the result.
    void send(List<TopicRecord> records, CompletableFuture<List<RecordAddress>> result) {
      RecordAddress[] addresses = new RecordAddress[records.size()];
      AtomicInteger unacknowledged = new AtomicInteger(records.size());
      long now = System.currentTimeMillis();
      for (int i = 0; i < records.size() && !result.isDone(); i++) {
        int index = i;
        TopicRecord record = records.get(i);
        RecordBytes bytes = record.bytes();
        try {
          getOrCreateProducer()
              .send(
                  new ProducerRecord<>(
                      record.topic(),
                      record.partition(),
                      now,
                      bytes.key(),
                      bytes.value(),
                      bytes.headers()),
                  (metadata, error) -> {
                    if (error != null) {
                      fail(translateError(record, error));
                      return;
                    }
                    addresses[index] =
                        new RecordAddress(
                            metadata.topic(), metadata.partition(), metadata.offset());
                    if (unacknowledged.decrementAndGet() == 0) {
                      result.complete(Arrays.asList(addresses));
                      unfinishedWrites.removeIf(Future::isDone);
                    }
                  });
        } catch (RuntimeException | LinkageError e) {
          fail(translateError(record, e));
        }
      }
    }

    private Producer<byte[], byte[]> getOrCreateProducer() {
      Producer<byte[], byte[]> current = producer;
      if (current == null && failure == null) {
        current = clients.newProducer(role, settings);
        producer = current;
      }
      ClusterException failed = failure;
      if (failed != null) {
        closeProducer();
        throw failed;
      }
      return requireNonNull(current);
    }

    private ClusterException translateError(TopicRecord record, Throwable error) {
      ClusterException first = failure;
      if (first != null) {
        return first;
      }
      log.debug(
          "A write to topic {} failed with {}. The {} producer is closed, and its unfinished writes fail too",
          record.topic(),
          KafkaErrorTranslator.unwrap(error).getClass().getSimpleName(),
          role);
      if (error instanceof RecordTooLargeException) {
        return clients
            .errorTranslator()
            .recordTooLargeException(record.topic(), record.bytes().size(), error);
      }
      return clients
          .errorTranslator()
          .translate(
              "write to topic " + record.topic(),
              RequiredAcl.onTopic(record.topic(), AclOperation.WRITE),
              error);
    }

    /**
     * Ends the session. A failed write calls this from the producer's callback, so the producer is
     * closed before it can send a later record.
     */
    void fail(ClusterException cause) {
      if (failure == null) {
        failure = cause;
        closeProducer();
      }
      for (CompletableFuture<?> result = unfinishedWrites.poll();
          result != null;
          result = unfinishedWrites.poll()) {
        result.completeExceptionally(cause);
      }
    }

    private void closeProducer() {
      Producer<byte[], byte[]> current = producer;
      if (current != null) {
        current.close(Duration.ZERO);
      }
    }
  }
}
