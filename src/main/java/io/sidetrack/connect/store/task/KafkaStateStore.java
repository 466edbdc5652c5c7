package io.sidetrack.connect.store.task;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.PartialWriteException;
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
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.store.kafka.AddressReader;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.KafkaErrorTranslator;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.OrderedProducer.TopicRecord;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.LogContext;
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
 * The {@link StateStore} of one sink task, backed by Kafka.
 *
 * <p>Only the task's thread calls this class. Writes, admin calls and the tailing of the journal
 * and the requests run on background threads. Only {@link #fetch} reads from Kafka on the caller's
 * thread. A {@link ClusterException} reaches the caller as a {@link StoreException}, so that
 * delivery holds and calls again.
 *
 * <p>The store connects on first use, so a broker that is down causes a hold and never fails the
 * task's start. It uses the {@link SharedClients} of the worker's tasks that have its settings.
 */
public final class KafkaStateStore implements StateStore, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(KafkaStateStore.class);
  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(1);

  /**
   * How long a topic must be missing before its records count as deleted. This is far longer than a
   * broker's metadata can lag behind.
   */
  private static final Duration MISSING_TOPIC_GRACE = Duration.ofSeconds(30);

  private final StoreSettings settings;
  private final SharedClients sharedClients;
  private final ClusterAdmin cluster;
  private final LogContext logContext = LogContext.ofCurrentThread();
  private final ExecutorService topicCheckExecutor;
  private final ExecutorService offsetQueryExecutor;
  private final ExecutorService lagQueryExecutor;
  private final TopicProvisioner provisioner;
  private final StoreInitializer initializer;
  private final StartPreparation startPreparation;
  private final GroupOffsetReader groupOffsets;
  private final AddressReader addressReader;
  private final OrderedProducer journalProducer;
  private final FailedRecordProducer failedRecordProducer;
  private final TopicTailer<JournalEntry> journalTailer;
  private final TopicTailer<ReceivedRequest> requestTailer;
  private final Map<String, Future<String>> preparing = new HashMap<>();
  private volatile @Nullable JournalLostException journalLost;

  public KafkaStateStore(StoreSettings settings) {
    this.settings = settings;
    TopicLayout layout = settings.layout();
    sharedClients =
        new SharedClients(
            settings.client(), "sidetrack-" + settings.connector() + '-' + settings.task());
    KafkaClientFactory clients = sharedClients.clients();
    cluster = new ClusterAdmin(clients);
    topicCheckExecutor = clients.newExecutor("topic-check");
    offsetQueryExecutor = clients.newExecutor("offset-query");
    lagQueryExecutor = clients.newExecutor("lag-query");
    provisioner = new TopicProvisioner(cluster);
    journalProducer = new OrderedProducer(clients, "journal-writer");
    failedRecordProducer = new FailedRecordProducer(clients, provisioner, topicCheckExecutor);
    initializer = new StoreInitializer(settings, cluster, provisioner, journalProducer);
    startPreparation = new StartPreparation(cluster, initializer, topicCheckExecutor);
    groupOffsets = new GroupOffsetReader(cluster, settings);
    addressReader = new AddressReader(cluster, MISSING_TOPIC_GRACE);
    journalTailer =
        new TopicTailer<>(
            cluster,
            sharedClients.tailer(),
            "journal",
            layout.journalTopic(),
            new TailDecoders.JournalDecoder(initializer::restoreDescription));
    requestTailer =
        new TopicTailer<>(
            cluster,
            sharedClients.tailer(),
            "requests",
            layout.retryTopic(1),
            new TailDecoders.RequestDecoder());
  }

  /**
   * Creates the connector's topics if its replay topic is missing, so that the worker's consumer
   * finds that topic. It blocks for some seconds at most, and warns instead of throwing.
   */
  public void provisionBeforeFirstPoll() {
    if (settings.layout().hasReplayTopic()) {
      startPreparation.provisionUnlessExists(settings.layout().replayTopic());
    }
  }

  /**
   * Commits the stable end of each partition of the topic for which a group of the sink's has no
   * offset, unless the group has members. It blocks for some seconds at most, and warns instead of
   * throwing.
   */
  public void giveGroupFirstOffsets(String group, String topic) {
    startPreparation.giveGroupFirstOffsets(group, topic);
  }

  /**
   * {@inheritDoc}
   *
   * <p>Calls for partitions of the same source topic share one check of Sidetrack's topics while
   * that check is running, because the worker opens a topic's partitions together.
   */
  @Override
  public Future<String> provisionTopics(TopicPartition source) {
    groupOffsets.add(source);
    preparing.values().removeIf(Future::isDone);
    return preparing.computeIfAbsent(
        source.topic(),
        topic ->
            startTranslatingErrors(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> initializer.provisionTopics(topic), topicCheckExecutor)));
  }

  @Override
  public Future<List<RecordAddress>> writeFailedRecords(
      TopicPartition source, List<OutgoingRecord> records) {
    return startTranslatingErrors(
        () -> {
          ConnectorDescription description = initializer.connectorDescription();
          String dlq = description.dlqTopicOf(source.topic());
          int partition = description.partitionOf(source);
          List<TopicRecord> topicRecords = new ArrayList<>(records.size());
          List<RecordAddress> origins = new ArrayList<>(records.size());
          for (OutgoingRecord record : records) {
            origins.add(record.failedRecord().origin());
            String topic =
                switch (record.retryTopic()) {
                  case OutgoingRecord.DLQ -> dlq;
                  case OutgoingRecord.REPLAY_TOPIC -> settings.layout().replayTopic();
                  default -> description.retryTopics().get(record.retryTopic() - 1);
                };
            topicRecords.add(
                new TopicRecord(
                    topic,
                    partition % provisioner.partitionCount(topic),
                    FailedRecordSerde.write(record.failedRecord(), settings.headerBytes())));
          }
          CompletableFuture<List<RecordAddress>> written = failedRecordProducer.write(topicRecords);
          return log.isDebugEnabled()
              ? written.whenComplete(
                  (addresses, failure) ->
                      logContext.run(() -> logWriteResult(origins, addresses, failure)))
              : written;
        });
  }

  private static void logWriteResult(
      List<RecordAddress> origins,
      @Nullable List<RecordAddress> addresses,
      @Nullable Throwable failure) {
    if (addresses != null) {
      for (int i = 0; i < origins.size(); i++) {
        log.debug("Wrote {} to {}", origins.get(i), addresses.get(i));
      }
    } else if (failure != null) {
      Throwable cause = KafkaErrorTranslator.unwrap(failure);
      String errorClass =
          cause instanceof ClusterException e ? e.errorClass() : cause.getClass().getSimpleName();
      origins.forEach(
          origin ->
              log.debug("Could not write {} to a retry topic or the DLQ: {}", origin, errorClass));
    }
  }

  @Override
  public Future<?> writeEvents(List<Event> events) {
    return startTranslatingErrors(
        () ->
            oncePrepared(initializer::provisionEventsTopic)
                .thenCompose(topic -> writeOrLogEvents(topic, events)));
  }

  private CompletableFuture<?> writeOrLogEvents(Optional<String> topic, List<Event> events) {
    if (topic.isEmpty()) {
      events.forEach(
          event -> log.warn("The connector has no events topic for {}", Quoting.forLog(event)));
      return CompletableFuture.completedFuture(null);
    }
    return failedRecordProducer.write(
        events.stream()
            .map(event -> new TopicRecord(topic.get(), null, event.toRecordBytes()))
            .toList());
  }

  /**
   * Runs a step that blocks only until all topics have been provisioned. From then on it runs on
   * the caller's thread, so that writes keep their order and wait behind no check.
   */
  private <T> CompletableFuture<T> oncePrepared(Supplier<T> step) {
    return initializer.isProvisioned()
        ? CompletableFuture.completedFuture(step.get())
        : CompletableFuture.supplyAsync(step, topicCheckExecutor);
  }

  /**
   * {@inheritDoc}
   *
   * <p>A failed write also fails every later write that was already queued. A call made after the
   * failure uses a new producer.
   */
  @Override
  public Future<Long> writeJournal(List<JournalEntry> entries) {
    JournalLostException lost = journalLost;
    if (lost != null) {
      throw lost;
    }
    return startTranslatingErrors(
        () ->
            oncePrepared(initializer::provisionJournal)
                .thenCompose(description -> appendToJournal(description, entries)));
  }

  private CompletableFuture<Long> appendToJournal(
      ConnectorDescription description, List<JournalEntry> entries) {
    String topic = settings.layout().journalTopic();
    List<TopicRecord> topicRecords = new ArrayList<>(entries.size());
    entries.forEach(
        entry ->
            topicRecords.add(
                new TopicRecord(
                    topic, description.partitionOf(entry.source()), JournalSerde.write(entry))));
    return journalProducer
        .send(topicRecords)
        .whenComplete(
            (addresses, failure) -> {
              if (failure != null && !topicCheckExecutor.isShutdown()) {
                topicCheckExecutor.execute(this::checkJournalExists);
              }
            })
        .thenApply(
            addresses -> addresses.isEmpty() ? -1 : addresses.get(addresses.size() - 1).offset());
  }

  /** Runs after a failed journal write. If the journal is gone, the next write stops the task. */
  private void checkJournalExists() {
    try {
      initializer.checkJournalExists();
    } catch (JournalLostException e) {
      log.debug("The journal was deleted or re-created, so the next journal write stops the task");
      journalLost = e;
    } catch (ClusterException e) {
      log.debug("Could not check whether the journal still exists: {}", e.errorClass());
    }
  }

  @Override
  public Future<Map<TopicPartition, Commit>> committedOffsets() {
    return queryAsync(groupOffsets::read);
  }

  /**
   * {@inheritDoc}
   *
   * <p>A partition that does not exist is left out.
   */
  @Override
  public Future<Map<TopicPartition, Long>> earliestOffsets(Set<TopicPartition> partitions) {
    Set<TopicPartition> copy = Set.copyOf(partitions);
    return queryAsync(() -> cluster.earliestOffsets(copy));
  }

  @Override
  public Future<Long> sourceEndOffset(TopicPartition source) {
    return queryAsync(() -> cluster.highWatermarks(Set.of(source)).getOrDefault(source, 0L));
  }

  /** Has a thread of its own, so that a slow answer never delays a claim. */
  @Override
  public Future<Map<TopicPartition, Long>> sourceEndOffsets(Set<TopicPartition> sources) {
    Set<TopicPartition> copy = Set.copyOf(sources);
    return startTranslatingErrors(
        () -> CompletableFuture.supplyAsync(() -> cluster.highWatermarks(copy), lagQueryExecutor));
  }

  @Override
  public Future<Map<String, String>> topicIds(Set<String> topics) {
    Set<String> copy = Set.copyOf(topics);
    return queryAsync(() -> cluster.topicIds(copy));
  }

  @Override
  public Map<RecordAddress, Optional<FailedRecord>> fetch(
      List<RecordAddress> addresses, long maxBytes) {
    try {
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

  /**
   * Parses the Kafka record at a case's address, and returns empty if it is not a {@link
   * FailedRecord}. A case only ever points at an address where a failed record was written, so any
   * other content there means that the failed record is gone.
   */
  private static Optional<FailedRecord> parseFailedRecord(ConsumerRecord<byte[], byte[]> record) {
    try {
      return Optional.of(FailedRecordSerde.read(RecordBytes.of(record)));
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      log.warn(
          "The failed record that was stored at {} counts as missing, because the record there is something else. {}",
          TailDecoders.addressOf(record),
          Quoting.forLog(e.getMessage()));
      return Optional.empty();
    }
  }

  @Override
  public void followJournal(TopicPartition source) {
    groupOffsets.add(source);
    journalTailer.follow(source, initializer.connectorDescription().partitionOf(source), 0);
  }

  @Override
  public void followRequests(TopicPartition source, long from) {
    requestTailer.follow(
        source, initializer.connectorDescription().partitionOf(source), Math.max(0, from));
  }

  @Override
  public void stopFollowing(TopicPartition source) {
    groupOffsets.remove(source);
    journalTailer.stopFollowing(source);
    requestTailer.stopFollowing(source);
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
  public long nextUnreadRequestOffset(TopicPartition source) {
    return requestTailer.position(source);
  }

  @Override
  public Future<Long> requestsEndOffset(TopicPartition source) {
    ConnectorDescription description = initializer.connectorDescription();
    TopicPartition requests =
        new TopicPartition(description.retryTopics().get(0), description.partitionOf(source));
    return queryAsync(() -> cluster.highWatermarks(Set.of(requests)).getOrDefault(requests, 0L));
  }

  /**
   * Abandons unfinished writes. Nothing is lost, because their source offsets have not been
   * committed.
   */
  @Override
  public void close() {
    journalTailer.close();
    requestTailer.close();
    topicCheckExecutor.shutdownNow();
    offsetQueryExecutor.shutdownNow();
    lagQueryExecutor.shutdownNow();
    Cleanup.closeQuietly(failedRecordProducer, "Sidetrack's retry and DLQ producer");
    Cleanup.closeQuietly(journalProducer, "Sidetrack's journal producer");
    Cleanup.closeQuietly(addressReader, "Sidetrack's retry and DLQ consumer");
    Cleanup.closeQuietly(cluster, "Sidetrack's admin client");
    sharedClients.close();
  }

  private static <T> List<T> poll(TopicTailer<T> tailer, Duration wait) {
    try {
      return tailer.poll(wait);
    } catch (ClusterException e) {
      throw toStoreException(e);
    }
  }

  private <T> Future<T> queryAsync(Supplier<T> query) {
    return startTranslatingErrors(() -> CompletableFuture.supplyAsync(query, offsetQueryExecutor));
  }

  /**
   * Starts the work, and returns a future that fails with a {@link StoreException} in place of any
   * {@link ClusterException}. That covers both an exception that the work throws at once and a
   * later failure of the work's own future.
   */
  private static <T> Future<T> startTranslatingErrors(Supplier<CompletableFuture<T>> work) {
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
    return new StoreException(
        requireNonNull(e.getMessage()),
        e.advice(),
        e.written().isEmpty()
            ? e.getCause()
            : new PartialWriteException(e.written(), e.getCause()));
  }
}
