package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.util.Murmur2;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the user's converters, transforms and sink for the buffered mode. Unlike {@link
 * DelegateSink}, it calls the sink on the worker's poll thread, because a sink that commits to the
 * group uses the worker's consumer, which no other thread may touch.
 *
 * <p>Besides the task that gets the source records, it may run a scout, and a task for the records
 * of the replay topic. The sink's {@link BufferedProfile} says which.
 */
public final class BufferedDelegateSink implements BufferedSinkAdapter<SinkRecord> {
  /** The sink gets replayed records under partitions from this number on, which no topic has. */
  private static final int REPLAY_PARTITION_BASE = 1_000_000;

  private static final int REPLAY_PARTITION_RANGE = 1_000_000_000;

  private static final Logger log = LoggerFactory.getLogger(BufferedDelegateSink.class);

  private final String replayTopic;
  private final Map<String, String> taskConfig;
  private final String taskClassName;
  private final Supplier<SinkTask> constructor;
  private final SinkTaskContext workerContext;
  private final SinkProfile sinkProfile;
  private final BufferedProfile profile;
  private final ErrorClassifier classifier;
  private final RecordConversionChain conversionChain;
  private final Queue<SinkReports.Report> reports = new ConcurrentLinkedQueue<>();
  private final AtomicLong restarts = new AtomicLong();

  private @Nullable PollThreadTask main;
  private @Nullable PollThreadTask forReplays;
  private @Nullable PollThreadTask scout;
  private boolean hasStarted;
  private String warnedOf = "";

  /**
   * Loads the converters and transforms.
   *
   * @throws org.apache.kafka.common.config.ConfigException if a plugin is missing or misconfigured
   */
  public BufferedDelegateSink(
      DelegateSinkSettings settings, String replayTopic, SinkTaskContext workerContext) {
    this(
        settings,
        replayTopic,
        workerContext,
        SinkProfiles.forConfig(new UnwrappedConfig(settings.config().unwrappedConfig())));
  }

  BufferedDelegateSink(
      DelegateSinkSettings settings,
      String replayTopic,
      SinkTaskContext workerContext,
      SinkProfile sinkProfile) {
    DelegateConfig config = settings.config();
    PluginLoader pluginLoader = config.pluginLoader();
    String taskClass = config.wrapperConfig().get(TaskConfigs.DELEGATE_TASK_CLASS);
    this.replayTopic = replayTopic;
    this.workerContext = workerContext;
    this.sinkProfile = sinkProfile;
    taskConfig = TaskConfigs.unpack(config, 0);
    taskClassName =
        pluginLoader
            .findClass(TaskConfigs.DELEGATE_TASK_CLASS, taskClass, SinkTask.class)
            .getName();
    constructor =
        () -> pluginLoader.newInstance(TaskConfigs.DELEGATE_TASK_CLASS, taskClass, SinkTask.class);
    // The connector's config has been checked for this before.
    profile = sinkProfile.buffered(new UnwrappedConfig(config.unwrappedConfig())).orElseThrow();
    classifier =
        new ErrorClassifier(settings.rules(), config.newSecretRedactor(), settings.includeValues());
    conversionChain = new RecordConversionChain(config, classifier, InPlaceCondition.NONE);
  }

  public BufferedProfile profile() {
    return profile;
  }

  public BufferedSettings settings() {
    return new BufferedSettings(
        replayTopic,
        profile.commitsToGroup(),
        profile.takesBatches(),
        profile.commitsWithin().orElse(null),
        profile.awaitsCommitAfterFailure(),
        profile.scoutSettings(taskConfig).isPresent());
  }

  @Override
  public @Nullable ClassifiedError start(Set<TopicPartition> assigned) {
    if (hasStarted) {
      restarts.incrementAndGet();
    }
    hasStarted = true;
    PollThreadTask task =
        newTask(
            Map.of(),
            profile.commitsToGroup()
                ? PollThreadTask.Role.GROUP_COMMITTER
                : PollThreadTask.Role.WRITER);
    main = task;
    try {
      task.start(
          assigned.stream()
              .filter(each -> profile.commitsToGroup() || !each.topic().equals(replayTopic))
              .toList());
      return null;
    } catch (Throwable e) {
      stop();
      return classifyOutage(e, "The sink would not start.");
    }
  }

  private PollThreadTask newTask(Map<String, String> overrides, PollThreadTask.Role role) {
    Map<String, String> config = new HashMap<>(taskConfig);
    config.putAll(overrides);
    return new PollThreadTask(constructor, config, workerContext, role, reports::add);
  }

  @Override
  public void stop() {
    runningTasks().forEach(PollThreadTask::stop);
    main = null;
    forReplays = null;
    // The records of these reports are read again, and so reported again.
    reports.clear();
  }

  private List<PollThreadTask> runningTasks() {
    if (main == null) {
      return List.of();
    }
    return forReplays == null ? List.of(main) : List.of(main, forReplays);
  }

  @Override
  public SinkRecord withReplayAddress(SinkRecord record, RecordAddress copy, String topicId) {
    DelegateRecord converted = (DelegateRecord) record;
    if (profile.commitsToGroup()) {
      return converted.withSinkAddress(copy, record.kafkaPartition());
    }
    // Sinks store their offsets, and name their files, by this number, so the formula must never
    // change.
    // Without the topic's id, the records of a new replay topic would pass for those of the old
    // one.
    int partition =
        REPLAY_PARTITION_BASE
            + (int)
                (Murmur2.nonNegativeHash(topicId + '/' + copy.partition())
                    % REPLAY_PARTITION_RANGE);
    return converted.withSinkAddress(
        new RecordAddress(record.topic(), partition, copy.offset()), partition);
  }

  @Override
  public RecordAddress sinkAddressOf(SinkRecord record) {
    return new RecordAddress(
        record.originalTopic(), record.originalKafkaPartition(), record.originalKafkaOffset());
  }

  @Override
  public boolean ignores(SinkRecord record) {
    return profile.ignores(record);
  }

  @Override
  public @Nullable PutFailure put(List<SinkRecord> batch) {
    PollThreadTask task;
    try {
      if (batch.isEmpty()) {
        runningTasks().forEach(each -> each.put(batch));
        return null;
      }
      task = openTaskFor(sinkAddressOf(batch.get(0)).topicPartition());
      if (forReplays != null && !forReplays.equals(task)) {
        // A sink may need its puts in order to retry a write, however busy the source is.
        forReplays.put(List.of());
      }
    } catch (Throwable e) {
      return diagnose(e, List.of());
    }
    try {
      task.put(batch);
      return null;
    } catch (Throwable e) {
      return diagnose(e, batch);
    }
  }

  private PollThreadTask openTaskFor(TopicPartition sinkPartition) {
    PollThreadTask task = requireNonNull(main, "the sink's task is not running");
    if (sinkPartition.partition() >= REPLAY_PARTITION_BASE && !profile.replaySettings().isEmpty()) {
      if (forReplays == null) {
        forReplays = newTask(profile.replaySettings(), PollThreadTask.Role.WRITER);
        forReplays.start(List.of());
      }
      task = forReplays;
    }
    task.openIfClosed(sinkPartition);
    return task;
  }

  @Override
  public @Nullable PutFailure putToScout(List<SinkRecord> batch) {
    try {
      if (scout == null) {
        scout = newTask(profile.scoutSettings(taskConfig).orElseThrow(), PollThreadTask.Role.SCOUT);
        scout.start(List.of());
      }
    } catch (Throwable e) {
      stopScout();
      return diagnose(e, List.of());
    }
    try {
      scout.put(batch);
      return null;
    } catch (Throwable e) {
      return diagnose(e, batch);
    }
  }

  @Override
  public void stopScout() {
    if (scout != null) {
      scout.stop();
      scout = null;
    }
  }

  /** Returns null if the exception says only that the sink has the record already. */
  private @Nullable PutFailure diagnose(Throwable error, List<SinkRecord> batch) {
    PluginLoader.rethrowIfFatal(error);
    PutDiagnosis diagnosis = profile.diagnose(error, batch);
    if (diagnosis instanceof PutDiagnosis.Fatal fatal) {
      Failure failure = classifier.classifyTaskFailure(error, taskClassName).failure();
      throw new TaskFailureException(
          fatal.advice() + " The sink said: " + LogText.of(failure), fatal.advice(), null);
    } else if (batch.isEmpty() || diagnosis instanceof PutDiagnosis.NoRecord) {
      return new PutFailure(
          classifyOutage(error, "The sink's task has failed, and is started again."),
          PutFailure.UNKNOWN,
          false);
    } else if (diagnosis instanceof PutDiagnosis.AlreadyWritten) {
      log.debug("The sink has {} already", sinkAddressOf(batch.get(0)));
      return null;
    } else if (diagnosis instanceof PutDiagnosis.OneRecord one) {
      return new PutFailure(
          classify(error, batch.subList(one.index(), one.index() + 1)),
          one.index(),
          one.harmless());
    }
    return new PutFailure(classify(error, batch), PutFailure.UNKNOWN, false);
  }

  private ClassifiedError classify(Throwable error, List<SinkRecord> records) {
    RecordAddress origin = ((DelegateRecord) records.get(0)).source.raw.origin();
    return classifier.classify(
        error,
        new ErrorContext(
            Stage.TASK_PUT,
            taskClassName,
            origin.topic(),
            records,
            records.size() == 1 ? origin : null));
  }

  private ClassifiedError classifyOutage(Throwable error, String whatHappened) {
    PluginLoader.rethrowIfFatal(error);
    ClassifiedError classified = classifier.classifyTaskFailure(error, taskClassName, whatHappened);
    Failure failure = classified.failure();
    if (!failure.fingerprint().equals(warnedOf)) {
      warnedOf = failure.fingerprint();
      log.warn(
          "The sink's task is down, and is started again after a back-off: {}",
          failure.stackTrace());
    }
    return classified;
  }

  @Override
  public PreCommit preCommit(Map<TopicPartition, Long> positions) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    try {
      runningTasks().forEach(task -> offsets.putAll(task.preCommit(positions)));
      return new PreCommit(offsets, null);
    } catch (Throwable e) {
      return new PreCommit(offsets, requireNonNull(diagnose(e, List.of())).classifiedError());
    }
  }

  @Override
  public Signals takeSignals() {
    List<Report> taken = new ArrayList<>(0);
    for (SinkReports.Report report = reports.poll(); report != null; report = reports.poll()) {
      if (!(report.record() instanceof DelegateRecord record)) {
        throw new TaskFailureException(
            "The sink has reported a record of its own making, whose bytes Sidetrack does not have. Nothing has been committed past it. Run this sink without Sidetrack: see sidetrack unwrap.");
      }
      boolean harmless = sinkProfile.isHarmlessReport(record, report.error());
      taken.add(
          new Report(
              sinkAddressOf(record),
              record.source.raw,
              harmless ? null : classify(report.error(), List.of(record))));
    }
    Map<TopicPartition, Long> seeks = new HashMap<>();
    boolean commitRequested = false;
    for (PollThreadTask task : runningTasks()) {
      if (!task.context.rewinds.isEmpty()) {
        seeks.putAll(task.context.takeRewinds(partition -> true));
      }
      commitRequested |= task.context.takeCommitRequest();
    }
    return new Signals(taken, seeks, commitRequested);
  }

  @Override
  public boolean isPausedBySink(TopicPartition sinkPartition) {
    return runningTasks().stream().anyMatch(task -> task.context.paused.contains(sinkPartition));
  }

  /**
   * The timeout that the sink has set since the last call of this method, or {@code
   * Long.MAX_VALUE}.
   */
  public long takeRequestedTimeoutMs() {
    return runningTasks().stream()
        .mapToLong(task -> task.context.takeTimeoutMs())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  @Override
  public Prepared<SinkRecord> convertAndTransform(RawRecord record) {
    return conversionChain.convertAndTransform(record);
  }

  @Override
  public Placement placementOf(RawRecord record) {
    return conversionChain.placementOf(record);
  }

  @Override
  public String sinkTopicOf(SinkRecord record) {
    return conversionChain.sinkTopicOf(record);
  }

  @Override
  public Operation operationOf(SinkRecord record) {
    return conversionChain.operationOf(record);
  }

  /** How many of the sink's tasks have been replaced. Any thread may call this. */
  public long restarts() {
    return restarts.get();
  }

  /** How many keys and values each format of a fallback converter has read. */
  public Map<String, Long> formatsRead() {
    return conversionChain.formatsRead();
  }

  public void close() {
    stop();
    stopScout();
    conversionChain.close();
  }
}
