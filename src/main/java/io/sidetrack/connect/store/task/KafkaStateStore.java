package io.sidetrack.connect.store.task;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.ClusterException;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.KafkaErrorTranslator;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.OrderedProducer.TopicRecord;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.util.Cleanup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's {@link StateStore}. Only the task's thread calls it; the waiting for Kafka is done on
 * threads of the store's own. It connects on first use, so a broker that is down causes a hold and
 * never a failed start.
 */
public final class KafkaStateStore implements StateStore, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(KafkaStateStore.class);
  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(1);

  /** Far longer than a broker's view of the topics lags behind. */
  private static final Duration MISSING_TOPIC_GRACE = Duration.ofSeconds(30);

  private final StoreSettings settings;
  private final KafkaClientFactory clients;
  private final ClusterAdmin cluster;
  private final ExecutorService topicCheckExecutor;
  private final ExecutorService offsetQueryExecutor;
  private final TopicProvisioner provisioner;
  private final StoreInitializer initializer;
  private final OrderedProducer journalProducer;
  private final FailedRecordProducer failedRecordProducer;
  private final TopicTailer<JournalEntry> journalTailer;
  private final TopicTailer<ReceivedRequest> requestTailer;
  private final Map<String, Future<String>> preparing = new HashMap<>();
  private volatile @Nullable JournalLostException journalLost;
  private @Nullable AddressReader addressReader;

  public KafkaStateStore(StoreSettings settings) {
    this.settings = settings;
    TopicLayout layout = settings.layout();
    clients =
        new KafkaClientFactory(
            settings.client(), "sidetrack-" + settings.connector() + '-' + settings.task());
    cluster = new ClusterAdmin(clients);
    topicCheckExecutor = clients.newExecutor("checker");
    offsetQueryExecutor = clients.newExecutor("asker");
    provisioner = new TopicProvisioner(cluster, clients);
    // With one request in flight, none can follow a failed one before the producer is closed.
    journalProducer =
        new OrderedProducer(
            clients, "journal-writer", Map.of("max.in.flight.requests.per.connection", 1));
    failedRecordProducer = new FailedRecordProducer(clients, provisioner, topicCheckExecutor);
    initializer = new StoreInitializer(settings, cluster, clients, provisioner, journalProducer);
    journalTailer =
        new TopicTailer<>(
            cluster, clients, "journal", layout.journalTopic(), new TailDecoders.JournalDecoder());
    requestTailer =
        new TopicTailer<>(
            cluster, clients, "requests", layout.retryTopic(1), new TailDecoders.RequestDecoder());
  }

  /** A topic's partitions are opened together, and share one look at the cluster. */
  @Override
  public Future<String> prepare(TopicPartition source) {
    preparing.values().removeIf(Future::isDone);
    return preparing.computeIfAbsent(
        source.topic(),
        topic ->
            withStoreExceptions(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> initializer.prepare(topic), topicCheckExecutor)));
  }

  @Override
  public Future<List<RecordAddress>> writeFailedRecords(
      TopicPartition source, List<OutgoingRecord> records) {
    return withStoreExceptions(
        () -> {
          ConnectorDescription description = initializer.description();
          String dlq = description.dlqTopicOf(source.topic());
          int partition = description.partitionOf(source);
          List<TopicRecord> topicRecords = new ArrayList<>(records.size());
          for (OutgoingRecord record : records) {
            String topic =
                record.retryTopic() == OutgoingRecord.DLQ
                    ? dlq
                    : description.retryTopics().get(record.retryTopic() - 1);
            topicRecords.add(
                new TopicRecord(
                    topic,
                    partition % provisioner.partitionCount(topic),
                    FailedRecordSerde.write(record.failedRecord(), settings.headerBytes())));
          }
          return failedRecordProducer.write(topicRecords);
        });
  }

  @Override
  public Future<?> writeEvents(List<Event> events) {
    return withStoreExceptions(
        () -> {
          String topic = initializer.description().eventsTopic();
          return failedRecordProducer.write(
              events.stream().map(event -> new TopicRecord(topic, null, event.write())).toList());
        });
  }

  /**
   * {@inheritDoc}
   *
   * <p>A failure also fails every call that was made before it showed. A later call starts afresh.
   */
  @Override
  public Future<Long> writeJournal(List<JournalEntry> entries) {
    JournalLostException lost = journalLost;
    if (lost != null) {
      throw lost;
    }
    return withStoreExceptions(
        () -> {
          ConnectorDescription description = initializer.description();
          String topic = settings.layout().journalTopic();
          List<TopicRecord> topicRecords = new ArrayList<>(entries.size());
          entries.forEach(
              entry ->
                  topicRecords.add(
                      new TopicRecord(
                          topic,
                          description.partitionOf(entry.source()),
                          JournalSerde.write(entry))));
          return journalProducer
              .send(topicRecords)
              .whenComplete(
                  (addresses, failure) -> {
                    if (failure != null && !topicCheckExecutor.isShutdown()) {
                      topicCheckExecutor.execute(this::checkJournalExists);
                    }
                  })
              .thenApply(
                  addresses ->
                      addresses.isEmpty() ? -1 : addresses.get(addresses.size() - 1).offset());
        });
  }

  private void checkJournalExists() {
    try {
      initializer.checkJournalExists();
    } catch (JournalLostException e) {
      journalLost = e;
    } catch (ClusterException e) {
      log.debug("Could not tell whether the journal is still there", e);
    }
  }

  @Override
  public Future<Map<TopicPartition, Commit>> committedOffsets() {
    return queryAsync(
        () -> {
          Map<TopicPartition, Commit> commits = new HashMap<>();
          cluster
              .committedOffsets(settings.group())
              .forEach(
                  (source, commit) ->
                      commits.put(source, new Commit(commit.offset(), commit.metadata())));
          return commits;
        });
  }

  /** Leaves out a partition that does not exist. */
  @Override
  public Future<Map<TopicPartition, Long>> earliestOffsets(Set<TopicPartition> partitions) {
    Set<TopicPartition> copy = Set.copyOf(partitions);
    return queryAsync(() -> cluster.earliestOffsets(copy));
  }

  @Override
  public Map<RecordAddress, Optional<FailedRecord>> fetch(
      List<RecordAddress> addresses, long maxBytes) {
    try {
      if (addressReader == null) {
        addressReader = new AddressReader(cluster, clients, MISSING_TOPIC_GRACE);
      }
      Map<RecordAddress, Optional<FailedRecord>> failedRecords = new HashMap<>();
      addressReader
          .fetch(addresses, maxBytes, FETCH_TIMEOUT)
          .forEach(
              (address, record) ->
                  failedRecords.put(address, record.flatMap(KafkaStateStore::parseFailedRecord)));
      return failedRecords;
    } catch (ClusterException e) {
      throw toStoreException(e);
    }
  }

  /** Only a letter was ever written at an address, so anything else there has replaced it. */
  private static Optional<FailedRecord> parseFailedRecord(ConsumerRecord<byte[], byte[]> record) {
    try {
      return Optional.of(FailedRecordSerde.read(RecordBytes.of(record)));
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      log.warn("Expected a letter at {}. {}", TailDecoders.addressOf(record), e.getMessage());
      return Optional.empty();
    }
  }

  @Override
  public void followJournal(TopicPartition source) {
    journalTailer.follow(source, initializer.description().partitionOf(source), 0);
  }

  @Override
  public void followRequests(TopicPartition source, long from) {
    requestTailer.follow(source, initializer.description().partitionOf(source), Math.max(0, from));
  }

  @Override
  public void stopFollowing(TopicPartition source) {
    journalTailer.forget(source);
    requestTailer.forget(source);
  }

  @Override
  public List<JournalEntry> pollJournal(Duration wait) {
    return poll(journalTailer, wait);
  }

  @Override
  public List<ReceivedRequest> pollRequests() {
    return poll(requestTailer, Duration.ZERO);
  }

  @Override
  public long requestPosition(TopicPartition source) {
    return requestTailer.position(source);
  }

  /** Gives up unfinished writes, whose source offsets cannot have been committed. */
  @Override
  public void close() {
    journalTailer.close();
    requestTailer.close();
    topicCheckExecutor.shutdownNow();
    offsetQueryExecutor.shutdownNow();
    Cleanup.closeQuietly(failedRecordProducer, "Sidetrack's letter producer");
    Cleanup.closeQuietly(journalProducer, "Sidetrack's journal producer");
    Cleanup.closeQuietly(addressReader, "Sidetrack's letter consumer");
    Cleanup.closeQuietly(cluster, "Sidetrack's admin client");
  }

  private static <T> List<T> poll(TopicTailer<T> tailer, Duration wait) {
    try {
      return tailer.poll(wait);
    } catch (ClusterException e) {
      throw toStoreException(e);
    }
  }

  private <T> Future<T> queryAsync(Supplier<T> query) {
    return withStoreExceptions(() -> CompletableFuture.supplyAsync(query, offsetQueryExecutor));
  }

  /** Gives Kafka's trouble, whenever it shows, to delivery as the future's failure. */
  private static <T> Future<T> withStoreExceptions(Supplier<CompletableFuture<T>> work) {
    try {
      return work.get()
          .exceptionallyCompose(
              failure -> {
                Throwable cause = KafkaErrorTranslator.unwrap(failure);
                return CompletableFuture.failedFuture(
                    cause instanceof ClusterException e ? toStoreException(e) : cause);
              });
    } catch (ClusterException e) {
      return CompletableFuture.failedFuture(toStoreException(e));
    }
  }

  private static StoreException toStoreException(ClusterException e) {
    return new StoreException(requireNonNull(e.getMessage()), e.advice(), e.getCause());
  }
}
