package io.sidetrack.connect.store.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.store.ClusterException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes records to Kafka durably and in the order of the calls. Each record's timestamp is the
 * time of writing. The class is thread-safe, and {@link #send} never blocks, because a background
 * thread calls the Kafka producer.
 *
 * <p>The Kafka producer is borrowed for as long as any write is unfinished, so it holds nobody
 * else's records. The first failed write closes it. Every write that was queued behind that one
 * then fails with the same cause, and the next call borrows another producer.
 *
 * <p>A {@linkplain TopicRecord#isLarge large} record is written alone, with one codec after another
 * until Kafka accepts it.
 *
 * <p>Writing to a missing topic may make the broker create it with default settings, so check first
 * that the topic exists.
 */
public final class OrderedProducer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(OrderedProducer.class);
  private final KafkaClientFactory clients;
  private final String role;
  private final ExecutorService sender;

  /** A Kafka producer does not report a refused login, but goes on trying even while it is idle. */
  private final Consumer<ClusterException> abortOnRefusedLogin = this::abort;

  /** The borrower from each pool of producers, by the settings that set that pool apart. */
  private final Map<Map<String, ?>, ClientPool<Producer<byte[], byte[]>>.Borrower> borrowers =
      new HashMap<>();

  private @Nullable ProducerSession session;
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

    /** Whether the record, with the length fields of its headers, is larger than a whole batch. */
    public boolean isLarge() {
      return bytes.size() + 10L * bytes.headers().size() > KafkaClientFactory.BATCH_BYTES;
    }
  }

  public OrderedProducer(KafkaClientFactory clients, String role) {
    this.clients = clients;
    this.role = role;
    this.sender = clients.newExecutor(role);
    clients.loginBackoff().addListener(abortOnRefusedLogin);
  }

  /**
   * Starts writing the records. They stay in memory until the future completes, so keep few calls
   * unfinished.
   *
   * @return a future of the records' addresses, in order. It fails with a {@link ClusterException}
   *     that lists the acknowledged records. Others may have been written if Kafka did not answer.
   */
  public synchronized CompletableFuture<List<RecordAddress>> send(List<TopicRecord> records) {
    if (records.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    if (closed) {
      return CompletableFuture.failedFuture(ClusterException.forStoppedClient());
    }
    if (session == null || !session.addWrite()) {
      session = new ProducerSession();
    }
    Write write = new Write(session, records);
    sender.execute(write::send);
    return write.result;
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
    if (current != null) {
      current.fail(cause);
    }
  }

  @Override
  public void close() {
    List<ClientPool<Producer<byte[], byte[]>>.Borrower> leaving;
    synchronized (this) {
      closed = true;
      leaving = List.copyOf(borrowers.values());
    }
    clients.loginBackoff().removeListener(abortOnRefusedLogin);
    abort(ClusterException.forStoppedClient());
    leaving.forEach(borrower -> borrower.close());
    sender.shutdown();
  }

  private synchronized ClientPool<Producer<byte[], byte[]>>.Borrower borrowerFor(
      Map<String, ?> settings) {
    if (closed) {
      throw ClusterException.forStoppedClient();
    }
    return borrowers.computeIfAbsent(
        settings, key -> clients.pools().producers(role, settings).newBorrower());
  }

  /** Writes that overlap in time, and the Kafka producers that are borrowed for them. */
  private final class ProducerSession {
    private final Map<Map<String, ?>, ClientPool<Producer<byte[], byte[]>>.Loan> loans =
        new ConcurrentHashMap<>();

    /** A session begins with one write, and is over once this is zero. */
    private final AtomicInteger unfinishedWrites = new AtomicInteger(1);

    volatile @Nullable ClusterException failure;

    /** Returns false if the session is over. */
    boolean addWrite() {
      return unfinishedWrites.updateAndGet(writes -> writes == 0 ? 0 : writes + 1) > 0;
    }

    void finishWrite() {
      if (unfinishedWrites.decrementAndGet() == 0 && failure == null) {
        loans.values().forEach(loan -> loan.giveBack());
      }
    }

    /** Returns the producer with these settings. Only the sending thread calls this. */
    Producer<byte[], byte[]> producer(Map<String, ?> settings) {
      if (failure == null && !loans.containsKey(settings)) {
        loans.put(settings, borrowerFor(settings).borrow());
      }
      ClusterException failed = failure;
      if (failed != null) {
        closeProducers();
        throw failed;
      }
      return requireNonNull(loans.get(settings)).client();
    }

    void flush() {
      loans.values().forEach(loan -> loan.client().flush());
    }

    void fail(TopicRecord record, Throwable error) {
      if (failure == null) {
        log.debug(
            "A write to topic {} failed with {}. The {} producer is closed, and its unfinished writes fail too",
            record.topic(),
            KafkaErrorTranslator.unwrap(error).getClass().getSimpleName(),
            role);
        fail(clients.errorTranslator().translateWrite(record, error));
      }
    }

    /**
     * Ends the session. A failed write calls this from the producer's callback, so the producer is
     * closed before it can send a later record. Closing it fails each record that it still holds.
     */
    void fail(ClusterException cause) {
      if (failure == null) {
        failure = cause;
        closeProducers();
      }
    }

    private void closeProducers() {
      loans.values().forEach(loan -> loan.discard());
    }
  }

  /**
   * One call's records. Even after a failure, the result waits for the answer about each record
   * that a producer took, because one response can refuse some records and acknowledge others.
   */
  private final class Write {
    final CompletableFuture<List<RecordAddress>> result = new CompletableFuture<>();
    private final ProducerSession session;
    private final List<TopicRecord> records;
    private final Map<Integer, RecordAddress> written = new ConcurrentHashMap<>();

    /** The records that await an answer, plus one until {@link #send} returns. */
    private final AtomicInteger awaited = new AtomicInteger(1);

    Write(ProducerSession session, List<TopicRecord> records) {
      this.session = session;
      this.records = records;
    }

    void send() {
      long now = System.currentTimeMillis();
      for (int i = 0; i < records.size() && session.failure == null; i++) {
        TopicRecord record = records.get(i);
        RecordBytes bytes = record.bytes();
        try {
          ProducerRecord<byte[], byte[]> outgoing =
              new ProducerRecord<>(
                  record.topic(),
                  record.partition(),
                  now,
                  bytes.key(),
                  bytes.value(),
                  bytes.headers());
          if (record.isLarge()) {
            sendAlone(i, outgoing);
          } else {
            sendInBatch(i, outgoing);
          }
        } catch (RuntimeException | Error e) {
          session.fail(record, e);
        }
      }
      countDown();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback receives the result.
    private void sendInBatch(int index, ProducerRecord<byte[], byte[]> outgoing) {
      awaited.incrementAndGet();
      try {
        session
            .producer(Map.of())
            .send(
                outgoing,
                (metadata, error) -> {
                  if (error == null) {
                    written.put(index, addressOf(metadata));
                  } else {
                    session.fail(records.get(index), error);
                  }
                  countDown();
                });
      } catch (RuntimeException | Error e) {
        // A producer that throws never calls back.
        awaited.decrementAndGet();
        throw e;
      }
    }

    /** Waits for the earlier records, and then for this one, which keeps them all in order. */
    private void sendAlone(int index, ProducerRecord<byte[], byte[]> outgoing) {
      session.flush();
      Throwable firstError = null;
      for (Map<String, Object> settings : LargeRecordCompression.producerSettings(clients)) {
        Throwable error;
        try {
          written.put(index, addressOf(session.producer(settings).send(outgoing).get()));
          return;
        } catch (ExecutionException | KafkaException | LinkageError e) {
          error = KafkaErrorTranslator.unwrap(e);
        } catch (InterruptedException e) {
          throw new InterruptException(e);
        }
        log.debug(
            "A record of {} bytes was not written to {} with {}: {}",
            records.get(index).bytes().size(),
            outgoing.topic(),
            settings.get("compression.type"),
            error.getClass().getSimpleName());
        // The first error is reported, because a later one may only say that a codec is missing.
        firstError = requireNonNullElse(firstError, error);
        if (!LargeRecordCompression.mayBeTooLarge(error)) {
          break;
        }
      }
      session.fail(records.get(index), requireNonNull(firstError));
    }

    private void countDown() {
      if (awaited.decrementAndGet() > 0) {
        return;
      }
      session.finishWrite();
      if (written.size() == records.size()) {
        result.complete(IntStream.range(0, records.size()).mapToObj(written::get).toList());
      } else {
        result.completeExceptionally(requireNonNull(session.failure).afterWriting(written));
      }
    }
  }

  private static RecordAddress addressOf(RecordMetadata metadata) {
    return new RecordAddress(metadata.topic(), metadata.partition(), metadata.offset());
  }
}
