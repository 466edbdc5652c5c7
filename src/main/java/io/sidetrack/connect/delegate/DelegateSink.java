package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.DebeziumChangeEvents;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
 * Runs the user's converters, transforms and sink task for delivery. Only the poll thread may call
 * it, except for {@link #restarts} and {@link #formatsRead}. It has at most one batch at a time,
 * and what the sink throws comes back as a classified result.
 *
 * <p>The sink's task is replaced whenever it may be broken or may still buffer records: after an
 * outage, after a batch that it never confirmed, and after a failure that it does not survive (see
 * {@link TaskHealthTracker}). During a long hold, a task that still seems to work is kept after a
 * failed probe. That is safe even if the task is broken, because a failed probe sets no record
 * aside. Each replacement is logged at debug level with its reason.
 *
 * <p>Tasks start and stop on another thread. A batch stays unconfirmed while it waits for a task to
 * start.
 */
public final class DelegateSink implements SinkAdapter<SinkRecord> {
  private static final Logger log = LoggerFactory.getLogger(DelegateSink.class);

  /**
   * How long the poll thread waits for a task to start. Most starts take less, so the batch need
   * not wait for the worker's next poll.
   */
  private static final long START_WAIT_MS = 200;

  /**
   * The most times in a row that the task is replaced just because a failed probe may have broken
   * it. This is enough for the first round of probes in a hold, and each later round begins on a
   * fresh task anyway.
   */
  private static final int PROBES_ON_FRESH_TASKS = 16;

  /** How long after a failure a spare task is kept: see {@link SinkProfile#keepsSpareTask}. */
  private static final long SPARE_NANOS = MINUTES.toNanos(1);

  private static final String AFTER_OUTAGE =
      "the error may be an outage, so the task's connection may be dead or its view of the target out of date";

  private static final ClassifiedError STILL_STARTING =
      new ClassifiedError(
          Verdict.HOLD,
          ClassifiedError.Trait.WHOLE_SINK,
          ClassifiedError.Ambiguity.NONE,
          Failure.of("starting", "The sink's task has not finished starting"),
          "Check that the sink's target is running and that this worker can reach it.");

  private final String taskClassName;
  private final SinkProfile profile;
  private final long startTimeoutNanos;
  private final ErrorClassifier classifier;
  private final RecordConversionChain conversionChain;
  private final DelegateTaskLauncher launcher;
  private final TaskHealthTracker taskHealth = new TaskHealthTracker();
  private final Set<TopicPartition> assigned = new HashSet<>();
  private final AtomicLong restarts = new AtomicLong();

  /**
   * The sink's running task. It is null until the first task has started, and while a discarded
   * task has no successor yet.
   */
  private @Nullable DelegateTask task;

  /** Why the last task failed outside a batch, or null if a task has started since. */
  private @Nullable ClassifiedError startFailure;

  private long spareUntilNanos = System.nanoTime();

  /** The batch that has no result yet, or null. */
  private @Nullable SinkBatch batch;

  /** The attempt to deliver {@link #batch}, or null if the batch has not been put into a task. */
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
    profile = SinkProfiles.forTask(taskClassName, new UnwrappedConfig(config.unwrappedConfig()));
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

  /** Adds the partitions to the assignment. The sink's task opens them before its next put. */
  public void open(Collection<TopicPartition> partitions) {
    assigned.addAll(partitions);
  }

  public void close(Collection<TopicPartition> partitions) {
    partitions.forEach(assigned::remove);
    if (batch != null && partitions.stream().anyMatch(batch.offsetRanges::containsKey)) {
      abandonBatch("one of its partitions was revoked");
    }
    // While the sink has a batch, an error from its close could really be that batch's failure. So
    // the task closes the partitions only once the batch has a result.
    if (batch == null) {
      callTaskWithoutRecords(current -> current.updateAssignment(assigned));
    }
  }

  /** Gives the sink the empty put that it would get from the worker, unless it has a batch. */
  public void putEmptyIfIdle() {
    if (batch != null) {
      return;
    }
    adoptStartedTaskOrStopSpare();
    callTaskWithoutRecords(
        current -> {
          current.updateAssignment(assigned);
          current.putEmpty();
          PutAttempt.logLateReports(current, classifier, taskClassName);
        });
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
    abandonBatch("delivery went on to another batch");
    batchIsProbe = probe;
    batch = new SinkBatch(records);
    batchSinceNanos = System.nanoTime();
    adoptStartedTaskOrStopSpare();
    if (task == null) {
      log.debug("Waiting for the sink's task to start, in order to put {}", batch);
    }
    return putOrPollConfirmation();
  }

  @Override
  public BatchResult putOrPollConfirmation() {
    SinkBatch pending = requireNonNull(batch, "no batch is waiting for confirmation");
    BatchResult result =
        attempt == null
            ? startAttempt(pending)
            : keepOrReplaceTask(attempt.putAndConfirm(), pending);
    if (!(result instanceof BatchResult.Unconfirmed)) {
      batch = null;
      attempt = null;
      taskHealth.endRetest();
    }
    return result;
  }

  /** Puts the batch, if a task is running or starts soon enough. */
  private BatchResult startAttempt(SinkBatch pending) {
    ClassifiedError failure = task == null ? awaitAndAdoptTask(START_WAIT_MS) : null;
    if (failure == null) {
      failure =
          callTaskWithoutRecords(
              current -> {
                current.updateAssignment(assigned);
                current.reopenPartitionsForOlderOffsets(pending);
              });
    }
    if (failure == null
        && task == null
        && System.nanoTime() - batchSinceNanos >= startTimeoutNanos) {
      log.debug("Holding {}, because the sink's task did not start within the timeout", pending);
      failure = requireNonNullElse(startFailure, STILL_STARTING);
    }
    if (failure != null) {
      return new BatchResult.Failed(failure, BatchResult.Failed.NO_HINT);
    } else if (task == null) {
      return BatchResult.UNCONFIRMED;
    }
    attempt = new PutAttempt(task, pending, classifier, taskClassName);
    return keepOrReplaceTask(attempt.putAndConfirm(), pending);
  }

  /**
   * Decides from a batch's result whether to keep the sink's task or replace it, and returns the
   * result. But if a single record failed on a task that an earlier failure may have broken, this
   * puts the record into a fresh task and returns the result of that second attempt.
   */
  private BatchResult keepOrReplaceTask(BatchResult result, SinkBatch pending) {
    if (result instanceof BatchResult.Failed failed) {
      if (needsFreshTask(failed.classifiedError())) {
        discardTask(AFTER_OUTAGE);
      } else if (pending.records.size() == 1 && !batchIsProbe && taskHealth.isTaskUnproven()) {
        log.debug("Retesting {} on a fresh task before it counts as a bad record", pending);
        taskHealth.beginRetestOnFreshTask();
        discardTask("it has confirmed nothing since an earlier failure, and so may be broken");
        return startAttempt(pending);
      } else {
        replaceTaskIfBroken(failed.classifiedError().failure().fingerprint());
      }
    } else if (result instanceof BatchResult.Reported reported) {
      if (reported.failures().values().stream().anyMatch(this::needsFreshTask)) {
        discardTask(AFTER_OUTAGE);
      }
    } else if (result instanceof BatchResult.Confirmed) {
      taskHealth.onBatchConfirmed();
      failedProbes = 0;
    }
    return result;
  }

  private void replaceTaskIfBroken(String fingerprint) {
    Optional<String> reason = findReasonToReplaceTask(fingerprint);
    if (reason.isPresent()) {
      spareUntilNanos = System.nanoTime() + SPARE_NANOS;
      discardTask(reason.get());
      launcher.startInBackground();
    } else {
      log.debug(
          "Keeping the sink's task after the failure with fingerprint {}: it still passes an empty preCommit and put",
          fingerprint);
      taskHealth.onTaskKeptAfterFailure(fingerprint);
    }
  }

  private Optional<String> findReasonToReplaceTask(String fingerprint) {
    if (taskHealth.isKnownToBreakTask(fingerprint)) {
      return Optional.of(
          "a failure with the fingerprint " + fingerprint + " broke an earlier task");
    } else if (mayBeBrokenByProbe(fingerprint)) {
      failedProbes++;
      return Optional.of("the failed probe may have broken it");
    } else if (!passesEmptyConfirmation()) {
      return Optional.of("that failure has left it broken, as it now throws even with no records");
    }
    return Optional.empty();
  }

  /**
   * Whether the error is an outage, after which the task's connection may be dead or its cached
   * table definitions out of date. A probe's error counts only if no single record can cause it.
   */
  private boolean needsFreshTask(ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        && (!batchIsProbe || classifiedError.ambiguity() == ClassifiedError.Ambiguity.NONE);
  }

  /**
   * Whether to replace the task in case the probe that has just failed broke it. A broken task
   * would fail the next probe too, even if that record is good.
   */
  private boolean mayBeBrokenByProbe(String fingerprint) {
    return batchIsProbe
        && !taskHealth.isKnownToBeSurvived(fingerprint)
        && failedProbes < PROBES_ON_FRESH_TASKS;
  }

  /**
   * Whether the task passes a {@code preCommit} and an empty {@code put} without throwing or
   * reporting a record. A task that stays broken, or that still buffers the bad record, fails this
   * test.
   */
  private boolean passesEmptyConfirmation() {
    DelegateTask current = requireNonNull(task);
    try {
      current.preCommitAndPutEmpty();
      boolean reportedNothing = current.context.reports.isEmpty();
      current.context.reports.clear();
      return reportedNothing;
    } catch (Throwable e) {
      PluginLoader.rethrowIfFatal(e);
      return false;
    }
  }

  /**
   * If there is no running task, puts to use the task that has started in the background, if any.
   * Otherwise, stops the spare task once it is no longer wanted. If the background start has
   * already failed, that does not fail the current batch, since the target may be back by now.
   */
  private void adoptStartedTaskOrStopSpare() {
    if (task == null && launcher.hasStartEnded()) {
      awaitAndAdoptTask(0);
    } else if (task != null && System.nanoTime() - spareUntilNanos > 0) {
      launcher.cancelStart();
    }
  }

  /**
   * Waits up to {@code waitMs} for a task to start in the background, and makes it the running
   * task. It begins a start if none is pending. Returns the error if the start failed, and
   * otherwise null.
   */
  private @Nullable ClassifiedError awaitAndAdoptTask(long waitMs) {
    try {
      task = launcher.takeStartedTask(waitMs);
    } catch (ExecutionException e) {
      return classifyAndRememberTaskFailure(requireNonNullElse(e.getCause(), e));
    }
    if (task != null) {
      log.debug("Switched to a new instance of the sink's task");
      startFailure = null;
      if (profile.keepsSpareTask() && spareUntilNanos - System.nanoTime() > 0) {
        log.debug(
            "Starting a spare task, because a {} task cannot be reused after a failure",
            profile.name());
        launcher.startInBackground();
      }
    }
    return null;
  }

  /**
   * Makes a call that puts no record, if there is a task. Returns the error if the call failed,
   * which is then an outage since no record can be at fault, and otherwise null.
   */
  private @Nullable ClassifiedError callTaskWithoutRecords(Consumer<DelegateTask> call) {
    try {
      if (task != null) {
        call.accept(task);
      }
      return null;
    } catch (Throwable e) {
      discardTask("it failed in a call with no records");
      return classifyAndRememberTaskFailure(e);
    }
  }

  private ClassifiedError classifyAndRememberTaskFailure(Throwable error) {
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

  private void abandonBatch(String reason) {
    if (batch != null) {
      log.debug("No longer waiting for the sink to confirm {}, because {}", batch, reason);
    }
    if (attempt != null) {
      discardTask("it may still buffer the records of a batch that it never confirmed");
    }
    batch = null;
    taskHealth.endRetest();
  }

  /** Stops the task in the background. Its successor is started when a batch needs one. */
  private void discardTask(String reason) {
    if (task != null) {
      log.debug("Replacing the sink's task{}: {}", batch == null ? "" : " after " + batch, reason);
      launcher.stopInBackground(task);
      restarts.incrementAndGet();
    }
    task = null;
    attempt = null;
    taskHealth.onTaskReplaced();
  }

  /** The partitions that the sink has paused. */
  public Set<TopicPartition> pausedPartitions() {
    if (task == null || task.context.paused.isEmpty()) {
      return Set.of();
    }
    Set<TopicPartition> paused = new HashSet<>(task.context.paused);
    paused.retainAll(assigned);
    return paused;
  }

  /**
   * The timeout that the sink has set on its context since the last call of this method, or {@code
   * Long.MAX_VALUE} if it has set none.
   */
  public long takeRequestedTimeoutMs() {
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
