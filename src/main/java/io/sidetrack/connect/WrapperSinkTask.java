package io.sidetrack.connect;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delegate.TaskConfigs;
import io.sidetrack.connect.delivery.TaskEngine;
import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.ConnectorSettings;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.metrics.TaskMetrics;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.task.KafkaStateStore;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.util.Cleanup;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.version.Version;
import io.sidetrack.connect.worker.ResumeWatcher;
import io.sidetrack.connect.worker.WorkerQuirks;
import io.sidetrack.connect.worker.WorkerQuirks.PreCommitGuard;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the tasks of both modes share. It passes the worker's calls on to a {@link TaskEngine}, and
 * passes that engine's requests to pause, commit and be called again back to the worker.
 *
 * <p>{@code put} only buffers the records and then does a bounded amount of work, so records may
 * reach the sink in a later call. The task works inside the worker's calls, on the poll thread, and
 * sets the poll timeout so that an empty {@code put} comes when more work is due. The exception is
 * the time just after a resume, when the {@link ResumeWatcher} has to do that work. Every entry
 * point therefore holds the task's monitor. {@code preCommit} returns only offsets below which
 * every record is confirmed or set aside.
 */
abstract class WrapperSinkTask extends SinkTask {
  private static final Logger log = LoggerFactory.getLogger(WrapperSinkTask.class);

  private final Deque<AutoCloseable> resources = new ArrayDeque<>();
  private final PreCommitGuard preCommitGuard = new PreCommitGuard();

  /** The partitions that this task has asked the worker to pause. */
  private final Set<TopicPartition> paused = new HashSet<>();

  private @Nullable FailureAnnouncer announcer;
  private boolean failed;
  private @Nullable TaskEngine<SinkRecord, ?> delivery;
  private @Nullable ResumeWatcher resumeWatcher;

  // The next two fields hold what was last seen, so that the debug log shows only changes.
  private boolean connectorWasRunning = true;
  private Map<TopicPartition, Long> lastLoggedOffsets = Map.of();

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public synchronized void start(Map<String, String> settings) {
    SidetrackSinkConfig config = new SidetrackSinkConfig(settings);
    int taskId = TaskConfigs.taskId(settings);
    announcer = new FailureAnnouncer(config, taskId);
    int tasksMax = TaskConfigs.tasksMax(settings);
    try {
      announceIfFails(() -> createParts(config, taskId, tasksMax));
    } catch (RuntimeException e) {
      stop();
      throw e;
    }
    log.debug("Task {} of {} has started", taskId, config.name());
    announcer.announceStart(tasksMax);
    setPollTimeout();
  }

  /** Creates the adapter for the sink, and the engine. */
  abstract TaskEngine<SinkRecord, ?> createEngine(SidetrackSinkConfig config, EngineParts parts);

  /** Opens the partitions in the sink, unless the engine does that itself. */
  void openInSink(Collection<TopicPartition> partitions) {}

  /** Closes the partitions in the sink, unless the engine does that itself. */
  void closeInSink(Collection<TopicPartition> partitions) {}

  /**
   * Runs in each {@code put}, after the engine's work.
   *
   * @param idle whether the connector is running, and the poll brought no record
   */
  abstract void afterWork(boolean idle);

  /** The partitions that the sink has paused, unless the engine heeds those itself. */
  Set<TopicPartition> pausedBySink() {
    return Set.of();
  }

  /** The timeout that the sink has set since the last call, or {@code Long.MAX_VALUE}. */
  abstract long takeSinkTimeoutMs();

  /** What the engine of either mode is built from. */
  final class EngineParts {
    private final SidetrackSinkConfig config;
    private final int taskId;
    private final int tasksMax;
    private final StoreSettings storeSettings;
    private final KafkaStateStore store;

    private EngineParts(SidetrackSinkConfig config, int taskId, int tasksMax) {
      this.config = config;
      this.taskId = taskId;
      this.tasksMax = tasksMax;
      storeSettings = config.storeSettings(taskId);
      store = new KafkaStateStore(storeSettings);
    }

    KafkaStateStore store() {
      return store;
    }

    /** The engine stops after the sink, because a sink may still report records as it stops. */
    void closeBeforeEngine(AutoCloseable sink) {
      resources.push(sink);
    }

    /** Registers the task's metrics, and returns the context for the engine. */
    DeliveryContext newContext(
        @Nullable BufferedSettings buffered,
        LongSupplier restarts,
        Supplier<Map<String, Long>> formatsRead) {
      DeliveryMetrics metrics = new DeliveryMetrics();
      resources.push(new TaskMetrics(config.name(), taskId, metrics, restarts, formatsRead));
      return new DeliveryContext(
          config.deliveryConfig(taskId),
          new ConnectorSettings(storeSettings.topics(), tasksMax, buffered),
          store,
          metrics,
          InstantSource.system(),
          new SplittableRandom());
    }
  }

  private void createParts(SidetrackSinkConfig config, int taskId, int tasksMax) {
    EngineParts parts = new EngineParts(config, taskId, tasksMax);
    resources.push(parts.store);
    resources.push(this::stopDelivery);
    delivery = createEngine(config, parts);
    resumeWatcher = new ResumeWatcher(config.name(), taskId, this, this::workAfterResume);
    resources.push(resumeWatcher);
  }

  /**
   * Runs a call whose exception makes the worker fail the task, and announces that failure first.
   * An interrupt is no failure: it comes from a worker that is shutting down.
   */
  private void announceIfFails(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | Error e) {
      if (!failed && !(e instanceof InterruptException)) {
        failed = true;
        if (delivery != null) {
          Cleanup.closeQuietly(delivery::endHoldsForFailure, "the holds of the failed task");
        }
        requireNonNull(announcer).announceFailure(e);
      }
      throw e;
    }
  }

  /** The new partitions stay paused until later calls of {@code put} have loaded their cases. */
  @Override
  public synchronized void open(Collection<TopicPartition> partitions) {
    log.debug("The worker opens {}, which stay paused until their cases are loaded", partitions);
    announceIfFails(
        () -> {
          openInSink(partitions);
          delivery().open(partitions);
          paused.addAll(partitions);
          context.pause(partitions.toArray(TopicPartition[]::new));
        });
    setPollTimeout();
  }

  /** The worker hands the partitions over when this returns, so it waits for the sink. */
  @Override
  public synchronized void close(Collection<TopicPartition> partitions) {
    log.debug("The worker closes {}", partitions);
    announceIfFails(
        () -> {
          closeInSink(partitions);
          delivery().close(partitions);
        });
    partitions.forEach(paused::remove);
  }

  @Override
  public synchronized void put(Collection<SinkRecord> records) {
    announceIfFails(() -> bufferAndWork(records));
  }

  private void bufferAndWork(Collection<SinkRecord> records) {
    preCommitGuard.throwIfAny();
    passRecordsToEngine(records);
    boolean running = !records.isEmpty() || WorkerQuirks.isConnectorRunning(context);
    logIfPausedOrResumed(running);
    delivery().doWork(running);
    afterWork(running && records.isEmpty());
    if (running) {
      resumeWatcher().stopWatching();
      applyPauses(delivery().partitionsToPause());
    } else {
      prepareForResume();
    }
    if (delivery().takeCommitRequest()) {
      context.requestCommit();
    }
    setPollTimeout();
  }

  /**
   * The first poll after a resume ignores the task's timeout. So while the connector is paused, the
   * task lifts its own pauses, in order that any unread record ends that poll. If there is none,
   * the watcher does the task's work.
   */
  private void prepareForResume() {
    applyPauses(delivery().partitionsNotOwned());
    resumeWatcher().watch();
  }

  /** Returns the time until more work is due. It must not use the worker's context. */
  private long workAfterResume() {
    if (!preCommitGuard.hasFailed()) {
      logIfPausedOrResumed(true);
      preCommitGuard.run(
          () -> {
            delivery().doWorkOffPollThread();
            delivery().checkpointIfCommitWanted();
          });
    }
    return preCommitGuard.hasFailed() ? Long.MAX_VALUE : delivery().pollTimeoutMs();
  }

  /** If the offsets cannot be worked out, this returns none, and the next {@code put} throws. */
  @Override
  public synchronized Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> currentOffsets) {
    Map<TopicPartition, Long> positions = new HashMap<>();
    currentOffsets.forEach((partition, position) -> positions.put(partition, position.offset()));
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    preCommitGuard.run(
        () ->
            delivery()
                .checkpointAndGetOffsets(positions)
                .forEach(
                    (partition, commit) ->
                        offsets.put(
                            partition, new OffsetAndMetadata(commit.offset(), commit.metadata()))));
    if (log.isDebugEnabled()) {
      logIfOffsetsChanged(offsets);
    }
    // The worker commits as it pauses the connector, and a resume may come before the next put.
    if (!WorkerQuirks.isConnectorRunning(context)) {
      preCommitGuard.run(this::prepareForResume);
    }
    setPollTimeout();
    return offsets;
  }

  @Override
  public synchronized void stop() {
    log.debug("The task is stopping");
    while (!resources.isEmpty()) {
      Cleanup.closeQuietly(resources.pop(), "a part of Sidetrack's task");
    }
  }

  private void stopDelivery() {
    if (delivery != null) {
      delivery.stop();
    }
  }

  /**
   * Passes the records to the engine, with one call for each group of consecutive records from the
   * same partition.
   */
  private void passRecordsToEngine(Collection<SinkRecord> records) {
    TopicPartition source = null;
    List<RawRecord> run = new ArrayList<>();
    for (SinkRecord record : records) {
      if (source == null
          || record.kafkaPartition() != source.partition()
          || !record.topic().equals(source.topic())) {
        if (source != null) {
          delivery().bufferRecords(source, run);
          run = new ArrayList<>();
        }
        source = new TopicPartition(record.topic(), record.kafkaPartition());
      }
      run.add(toRawRecord(source, record));
    }
    if (source != null) {
      delivery().bufferRecords(source, run);
    }
  }

  private static RawRecord toRawRecord(TopicPartition source, SinkRecord record) {
    List<Header> headers = List.of();
    if (!record.headers().isEmpty()) {
      Headers raw = KafkaHeaders.empty();
      for (var header : record.headers()) {
        raw.add(header.key(), requireBytes(header.value()));
      }
      headers = Arrays.asList(raw.toArray());
    }
    return new RawRecord(
        new RecordAddress(source, record.kafkaOffset()),
        record.timestamp() == null ? RawRecord.NO_TIMESTAMP : record.timestamp(),
        record.timestampType(),
        new RecordBytes(requireBytes(record.key()), requireBytes(record.value()), headers));
  }

  private static byte @Nullable [] requireBytes(@Nullable Object data) {
    if (data != null && !(data instanceof byte[])) {
      throw new TaskFailureException(
          "The task needs each record's raw bytes, but the worker has converted the record. Set"
              + " key.converter, value.converter and header.converter to"
              + " org.apache.kafka.connect.converters.ByteArrayConverter, and use no top-level"
              + " transforms.");
    }
    return (byte[]) data;
  }

  /** Pauses the partitions that the engine or the sink wants paused, and resumes the others. */
  private void applyPauses(Set<TopicPartition> pausedByEngine) {
    Set<TopicPartition> wanted = new HashSet<>(pausedByEngine);
    Set<TopicPartition> pausedBySink = pausedBySink();
    wanted.addAll(pausedBySink);
    delivery().notePaused(wanted);
    if (!wanted.equals(paused)) {
      TopicPartition[] toPause = difference(wanted, paused);
      TopicPartition[] toResume = difference(paused, wanted);
      if (log.isDebugEnabled()) {
        logPauses(toPause, toResume, pausedBySink);
      }
      context.pause(toPause);
      context.resume(toResume);
      paused.clear();
      paused.addAll(wanted);
    }
  }

  private void logPauses(
      TopicPartition[] toPause, TopicPartition[] toResume, Set<TopicPartition> pausedBySink) {
    for (TopicPartition partition : toPause) {
      log.debug(
          "Pausing {}, because {}",
          partition,
          pausedBySink.contains(partition)
              ? "the sink has asked for that"
              : delivery().reasonToPause(partition));
    }
    if (toResume.length > 0) {
      log.debug("Resuming {}", List.of(toResume));
    }
  }

  private static TopicPartition[] difference(
      Set<TopicPartition> all, Set<TopicPartition> excluded) {
    return all.stream().filter(each -> !excluded.contains(each)).toArray(TopicPartition[]::new);
  }

  /** Has the worker call {@code put} again by the time that the engine or the sink has work due. */
  private void setPollTimeout() {
    WorkerQuirks.setTimeoutOfNextPoll(
        context, Math.min(delivery().pollTimeoutMs(), takeSinkTimeoutMs()));
  }

  private void logIfPausedOrResumed(boolean running) {
    if (running && !connectorWasRunning) {
      log.debug("The connector has been resumed, so delivery goes on");
    } else if (!running && connectorWasRunning) {
      log.debug("The connector is paused, so no record is delivered or retried");
    }
    connectorWasRunning = running;
  }

  /** Compares the offsets alone, because the metadata is different in every commit. */
  private void logIfOffsetsChanged(Map<TopicPartition, OffsetAndMetadata> commits) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    commits.forEach((partition, commit) -> offsets.put(partition, commit.offset()));
    if (!offsets.equals(lastLoggedOffsets)) {
      log.debug("preCommit returns {}", offsets);
      lastLoggedOffsets = offsets;
    }
  }

  private ResumeWatcher resumeWatcher() {
    return requireNonNull(resumeWatcher, "the task has not started");
  }

  private TaskEngine<SinkRecord, ?> delivery() {
    return requireNonNull(delivery, "the task has not started");
  }
}
