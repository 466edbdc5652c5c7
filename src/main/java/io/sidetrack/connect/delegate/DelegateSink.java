package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The user's converters, transforms and sink task, behind delivery's port. Only the poll thread may
 * call it, but for {@link #restarts} and {@link #formatsRead}.
 *
 * <p>The sink's task is replaced whenever it may be broken or may still hold records: after an
 * outage, after a window that it never confirmed, and after a failure that it does not survive. A
 * failed probe blames nobody, so during a long hold the task is kept if it still answers.
 */
public final class DelegateSink implements SinkAdapter<SinkRecord> {
  private static final Logger log = LoggerFactory.getLogger(DelegateSink.class);

  /** Most starts take less, and waiting here spares the worker a round of polling. */
  private static final long START_WAIT_MS = 200;

  /**
   * Tasks that survive no failure, and of which two can run side by side. Another sink's second
   * task might take the first one's lock, port or transactional id.
   */
  private static final Set<String> WORTH_A_SPARE =
      Set.of("io.debezium.connector.jdbc.JdbcSinkConnectorTask");

  /**
   * After this many failed probes in a row, a task that only seems sound is no longer ruled out by
   * replacing it. It covers the first sweep of a hold, and each later sweep starts on a fresh task.
   */
  private static final int PROBES_ON_FRESH_TASKS = 16;

  private static final long SPARE_NANOS = MINUTES.toNanos(1);

  private static final ClassifiedError STILL_STARTING =
      new ClassifiedError(
          Verdict.HOLD,
          ClassifiedError.Trait.WHOLE_SINK,
          ClassifiedError.Ambiguity.NONE,
          Failure.of("starting", "The sink's task has not finished starting"),
          "Check that the sink's target is running and that this worker can reach it.");

  private final String taskClassName;
  private final long startTimeoutNanos;
  private final ErrorClassifier classifier;
  private final RecordConversionChain conversionChain;
  private final DelegateTaskLauncher launcher;
  private final TaskHealthTracker taskHealth = new TaskHealthTracker();
  private final Set<TopicPartition> assigned = new HashSet<>();
  private final AtomicLong restarts = new AtomicLong();

  private @Nullable DelegateTask task;
  private @Nullable ClassifiedError startFailure;
  private long spareUntilNanos = System.nanoTime();

  /** The window that has no outcome yet, and its attempt once there is a task to put it in. */
  private @Nullable SinkBatch batch;

  private @Nullable PutAttempt attempt;
  private long batchSinceNanos;
  private boolean batchIsProbe;
  private int failedProbes;

  /**
   * Loads the converters and transforms, and begins to start the sink's task.
   *
   * @throws org.apache.kafka.common.config.ConfigException if a plugin is missing or misconfigured
   */
  public DelegateSink(DelegateSinkSettings settings, SinkTaskContext context) {
    DelegateConfig config = settings.config();
    PluginLoader pluginLoader = config.pluginLoader();
    Map<String, String> taskConfig = TaskConfigs.unpack(config);
    String taskClass = config.wrapperConfig().get(TaskConfigs.DELEGATE_TASK_CLASS);
    taskClassName =
        pluginLoader
            .findClass(TaskConfigs.DELEGATE_TASK_CLASS, taskClass, SinkTask.class)
            .getName();
    startTimeoutNanos = settings.startTimeout().toNanos();
    classifier =
        new ErrorClassifier(settings.rules(), config.newSecretRedactor(), settings.includeValues());
    conversionChain = new RecordConversionChain(config, classifier, settings.inPlace());
    launcher =
        new DelegateTaskLauncher(
            "sidetrack-%s-%d-launcher"
                .formatted(
                    config.wrapperConfig().get("name"), TaskConfigs.taskId(config.wrapperConfig())),
            () ->
                new DelegateTask(
                    pluginLoader.newInstance(
                        TaskConfigs.DELEGATE_TASK_CLASS, taskClass, SinkTask.class),
                    new DelegateTaskContext(taskConfig, context)));
    launcher.startInBackground();
  }

  public void open(Collection<TopicPartition> partitions) {
    assigned.addAll(partitions);
  }

  public void close(Collection<TopicPartition> partitions) {
    partitions.forEach(assigned::remove);
    if (batch != null && partitions.stream().anyMatch(batch.offsetRanges::containsKey)) {
      abandonBatch();
    }
    // With a window in the sink, an error from close could be that window's. It waits its turn.
    if (batch == null) {
      callTaskWithoutRecords(current -> current.updateAssignment(assigned));
    }
  }

  /** Gives the sink the empty put that it would get from the worker, unless it has a window. */
  public void idle() {
    if (batch != null) {
      return;
    }
    checkBackgroundStart();
    callTaskWithoutRecords(
        current -> {
          current.updateAssignment(assigned);
          current.putEmpty();
          PutAttempt.logLateReports(current, classifier, taskClassName);
        });
  }

  @Override
  public Prepared<SinkRecord> prepare(RawRecord record) {
    return conversionChain.prepare(record);
  }

  @Override
  public Placement placementOf(RawRecord record) {
    return conversionChain.placementOf(record);
  }

  @Override
  public String targetOf(SinkRecord record) {
    return requireNonNullElse(record.topic(), "");
  }

  @Override
  public Operation operationOf(SinkRecord record) {
    if (record.value() == null) {
      return Operation.TOMBSTONE;
    }
    return DebeziumChangeEvents.isDelete(record) ? Operation.DELETE : Operation.WRITE;
  }

  @Override
  public BatchResult deliver(List<SinkRecord> records) {
    return deliver(records, false);
  }

  @Override
  public BatchResult probe(SinkRecord record) {
    return deliver(List.of(record), true);
  }

  private BatchResult deliver(List<SinkRecord> records, boolean probe) {
    abandonBatch();
    batchIsProbe = probe;
    batch = new SinkBatch(records);
    batchSinceNanos = System.nanoTime();
    checkBackgroundStart();
    return checkConfirmation();
  }

  @Override
  public BatchResult checkConfirmation() {
    SinkBatch asked = requireNonNull(batch, "no window is waiting");
    BatchResult outcome =
        attempt == null ? startAttempt(asked) : keepOrReplaceTask(attempt.putAndConfirm(), asked);
    if (!(outcome instanceof BatchResult.Unconfirmed)) {
      batch = null;
      attempt = null;
      taskHealth.endRetest();
    }
    return outcome;
  }

  private BatchResult startAttempt(SinkBatch asked) {
    ClassifiedError failure = task == null ? takeStartedTask(START_WAIT_MS) : null;
    if (failure == null) {
      failure =
          callTaskWithoutRecords(
              current -> {
                current.updateAssignment(assigned);
                current.reopenPartitionsForOlderOffsets(asked);
              });
    }
    if (failure == null
        && task == null
        && System.nanoTime() - batchSinceNanos >= startTimeoutNanos) {
      failure = requireNonNullElse(startFailure, STILL_STARTING);
    }
    if (failure != null) {
      return new BatchResult.Failed(failure, BatchResult.Failed.NO_HINT);
    } else if (task == null) {
      return BatchResult.UNCONFIRMED;
    }
    attempt = new PutAttempt(task, asked, classifier, taskClassName);
    return keepOrReplaceTask(attempt.putAndConfirm(), asked);
  }

  /** Decides what an outcome means for the task, and whether to believe it. */
  private BatchResult keepOrReplaceTask(BatchResult outcome, SinkBatch asked) {
    if (outcome instanceof BatchResult.Failed failed) {
      String kind = failed.classifiedError().failure().fingerprint();
      if (needsFreshTask(failed.classifiedError())) {
        discardTask();
      } else if (asked.records.size() == 1 && !batchIsProbe && taskHealth.isTaskUnproven()) {
        taskHealth.beginRetestOnFreshTask();
        discardTask();
        return startAttempt(asked);
      } else if (taskHealth.isKnownToBreakTask(kind)
          || mayBeBrokenByProbe(kind)
          || !passesEmptyConfirmation()) {
        spareUntilNanos = System.nanoTime() + SPARE_NANOS;
        discardTask();
        launcher.startInBackground();
      } else {
        taskHealth.onTaskKeptAfterFailure(kind);
      }
    } else if (outcome instanceof BatchResult.Reported reported) {
      if (reported.failures().values().stream().anyMatch(this::needsFreshTask)) {
        discardTask();
      }
    } else if (outcome instanceof BatchResult.Confirmed) {
      taskHealth.onBatchConfirmed();
      failedProbes = 0;
    }
    return outcome;
  }

  /** After an outage the task's connection may be dead, or what it knows of a table out of date. */
  private boolean needsFreshTask(ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        && (!batchIsProbe || classifiedError.ambiguity() == ClassifiedError.Ambiguity.NONE);
  }

  /** A broken task would fail the next probe too, and so hide a record that could land. */
  private boolean mayBeBrokenByProbe(String fingerprint) {
    if (!batchIsProbe
        || taskHealth.isKnownToBeSurvived(fingerprint)
        || failedProbes == PROBES_ON_FRESH_TASKS) {
      return false;
    }
    failedProbes++;
    return true;
  }

  /** An empty barrier fails on a task that stays broken, or that kept the bad record. */
  private boolean passesEmptyConfirmation() {
    DelegateTask current = requireNonNull(task);
    try {
      current.preCommitAndPutEmpty();
      boolean quiet = current.context.reports.isEmpty();
      current.context.reports.clear();
      return quiet;
    } catch (Throwable e) {
      PluginLoader.rethrowIfFatal(e);
      return false;
    }
  }

  /**
   * Takes a task that has started meanwhile, or gives up a spare that is no longer wanted. A start
   * that failed before the window came says nothing about now, so it fails no window.
   */
  private void checkBackgroundStart() {
    if (task == null && launcher.hasStartEnded()) {
      takeStartedTask(0);
    } else if (task != null && System.nanoTime() - spareUntilNanos > 0) {
      launcher.cancelStart();
    }
  }

  /** Takes the task that has been starting, and returns the failure if it could not. */
  private @Nullable ClassifiedError takeStartedTask(long waitMs) {
    try {
      task = launcher.takeStartedTask(waitMs);
    } catch (ExecutionException e) {
      return recordTaskFailure(requireNonNullElse(e.getCause(), e));
    }
    if (task != null) {
      startFailure = null;
      if (WORTH_A_SPARE.contains(taskClassName) && spareUntilNanos - System.nanoTime() > 0) {
        launcher.startInBackground();
      }
    }
    return null;
  }

  /** Makes a call that puts no record, if there is a task. No record is to blame if it fails. */
  private @Nullable ClassifiedError callTaskWithoutRecords(Consumer<DelegateTask> call) {
    try {
      if (task != null) {
        call.accept(task);
      }
      return null;
    } catch (Throwable e) {
      discardTask();
      return recordTaskFailure(e);
    }
  }

  private ClassifiedError recordTaskFailure(Throwable error) {
    PluginLoader.rethrowIfFatal(error);
    ClassifiedError classifiedError = classifier.classifyTaskFailure(error, taskClassName);
    if (batch == null) {
      log.warn(
          "The sink's task is down, and is started again when there are records: {}",
          classifiedError.failure().stackTrace());
    }
    startFailure = classifiedError;
    return classifiedError;
  }

  private void abandonBatch() {
    if (attempt != null) {
      discardTask();
    }
    batch = null;
    taskHealth.endRetest();
  }

  private void discardTask() {
    if (task != null) {
      launcher.stopInBackground(task);
      restarts.incrementAndGet();
    }
    task = null;
    attempt = null;
    taskHealth.onTaskReplaced();
  }

  /** The partitions that the sink has paused. */
  public Set<TopicPartition> paused() {
    if (task == null || task.context.paused.isEmpty()) {
      return Set.of();
    }
    Set<TopicPartition> paused = new HashSet<>(task.context.paused);
    paused.retainAll(assigned);
    return paused;
  }

  /** How soon the sink has asked to be called again since the last call, or {@code MAX_VALUE}. */
  public long timeoutMs() {
    return task == null ? Long.MAX_VALUE : task.context.takeTimeoutMs();
  }

  /** How many of the sink's tasks have been replaced. */
  public long restarts() {
    return restarts.get();
  }

  /** How many keys and values each format of a fallback converter has read. */
  public Map<String, Long> formatsRead() {
    return conversionChain.formatsRead();
  }

  public void stop() {
    if (task != null) {
      task.stop();
      task = null;
    }
    launcher.close();
    conversionChain.close();
  }
}
