package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter.LateReport;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers batches through one of the sink's tasks. It has at most one batch at a time, and what
 * the sink throws comes back as a classified result. Only delivery's thread may call it.
 *
 * <p>The sink's task is replaced whenever it may be broken or may still buffer records: after an
 * outage, after a batch that it never confirmed, and after a failure that it does not survive (see
 * {@link TaskHealthTracker}). During a long hold, a task that still seems to work is kept after a
 * failed probe. That is safe even if the task is broken, because a failed probe sets no record
 * aside. Each replacement is logged at debug level with its reason.
 *
 * <p>Each instance of the task has a {@link DelegateTaskThread}, and the poll thread waits for it
 * only for a while. So a batch is delivered in steps, and has a pending result until the last one.
 */
final class DelegateSubtask implements SinkSubtask<SinkRecord> {
  private static final Logger log = LoggerFactory.getLogger(DelegateSubtask.class);

  /**
   * The most times in a row that the task is replaced just because a failed probe may have broken
   * it. This is enough for the first round of probes in a hold, and each later round begins on a
   * fresh task anyway.
   */
  private static final int PROBES_ON_FRESH_TASKS = 16;

  private static final String AFTER_OUTAGE =
      "the error may be an outage, so the task's connection may be dead or its view of the target out of date";

  final DelegateTaskSupervisor supervisor;

  private final BiFunction<DelegateTask, SinkBatch, PutAttempt> newAttempt;
  private final SinkReports reports;
  private final TaskHealthTracker taskHealth;
  private final JobWaiter waiter;
  private final long startTimeoutNanos;
  private final Runnable onWholeSinkDown;

  /** The batch that has no result yet, or null. */
  private @Nullable SinkBatch batch;

  /** The attempt to deliver {@link #batch}, or null if no task has been given the batch. */
  private @Nullable PutAttempt attempt;

  /** What to do when delivery next asks for the result of {@link #batch}. */
  private @Nullable Supplier<BatchResult> nextStep;

  private long waitingForTaskSinceNanos;
  private boolean batchIsProbe;
  private boolean batchWasPut;
  private boolean mayPut;
  private boolean checkedForOwnOffsets;
  private int failedProbes;

  DelegateSubtask(
      DelegateTaskSupervisor supervisor,
      BiFunction<DelegateTask, SinkBatch, PutAttempt> newAttempt,
      SinkReports reports,
      TaskHealthTracker taskHealth,
      JobWaiter waiter,
      Duration startTimeout,
      Runnable onWholeSinkDown) {
    this.supervisor = supervisor;
    this.newAttempt = newAttempt;
    this.reports = reports;
    this.taskHealth = taskHealth;
    this.waiter = waiter;
    this.startTimeoutNanos = startTimeout.toNanos();
    this.onWholeSinkDown = onWholeSinkDown;
  }

  void open(Collection<TopicPartition> partitions) {
    reports.confirmed.noteAssigned(partitions);
    supervisor.open(partitions);
  }

  /** Begins to close the partitions, and returns the step that waits until they are closed. */
  Runnable beginClose(Collection<TopicPartition> partitions) {
    if (batch != null && partitions.stream().anyMatch(batch.offsetRanges::containsKey)) {
      abandonBatch("one of its partitions was revoked");
    }
    PendingJob<Boolean> closing = supervisor.beginClose(partitions);
    return () -> {
      ClassifiedError failure = supervisor.awaitClose(closing);
      if (failure != null && attempt != null) {
        // The error may really be the failure of the batch, which the discarded task had.
        endAttempt();
        nextStep = () -> new BatchResult.Failed(failure, BatchResult.Failed.NO_HINT);
      }
    };
  }

  boolean hasBatch() {
    return batch != null;
  }

  void discardIfIdle() {
    if (batch == null) {
      supervisor.discard("the whole sink is down, so the task's connection may be dead");
    }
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
    batchWasPut = false;
    waitingForTaskSinceNanos = System.nanoTime();
    supervisor.adoptStartedTaskOrStopSpare();
    if (supervisor.task() == null) {
      log.debug("Waiting for the sink's task to start, in order to put {}", batch);
    }
    nextStep = this::startAttempt;
    return putOrPollConfirmation();
  }

  @Override
  public BatchResult putOrPollConfirmation() {
    return takeNextStep(true);
  }

  @Override
  public BatchResult pollWithoutPutting() {
    return takeNextStep(false);
  }

  private BatchResult takeNextStep(boolean mayPutNow) {
    mayPut = mayPutNow;
    Supplier<BatchResult> step = requireNonNull(nextStep, "no batch is waiting for confirmation");
    BatchResult result = supervisor.ownOffsets() == null ? step.get() : BatchResult.UNCONFIRMED;
    if (supervisor.ownOffsets() != null) {
      return BatchResult.UNCONFIRMED;
    } else if (!result.isPending()) {
      if (meansWholeSinkIsDown(result)) {
        onWholeSinkDown.run();
      }
      endBatch();
    }
    return result;
  }

  private static boolean meansWholeSinkIsDown(BatchResult result) {
    Stream<ClassifiedError> errors = Stream.empty();
    if (result instanceof BatchResult.Failed failed) {
      errors = Stream.of(failed.classifiedError());
    } else if (result instanceof BatchResult.Reported reported) {
      errors = reported.failures().values().stream();
    }
    return errors.anyMatch(error -> error.trait() == ClassifiedError.Trait.WHOLE_SINK);
  }

  @Override
  public BatchResult stopUnconfirmedWrites() {
    abandonBatch("a record that keeps its place goes next");
    PendingJob<?> stop = supervisor.findUnfinishedStop();
    return stop == null ? BatchResult.CONFIRMED : stop.toPendingResult();
  }

  @Override
  public boolean wasLastBatchPut() {
    // An attempt that is still opening partitions goes on to put the batch, even if it is
    // abandoned.
    return batchWasPut || attempt != null;
  }

  List<LateReport> takeLateReports() {
    if (attempt != null) {
      reports.sort(attempt::takeIfAboutBatch);
      supervisor.sortRewindsOfDiscardedTasks();
    } else {
      sortWhatCameBetweenBatches();
    }
    return reports.takeLate();
  }

  private void sortWhatCameBetweenBatches() {
    reports.sort();
    supervisor.sortRewindsBetweenBatches();
  }

  /** Puts the batch, if a task is running and free, or starts soon enough. */
  private BatchResult startAttempt() {
    nextStep = this::startAttempt;
    if (!mayPut) {
      return BatchResult.UNCONFIRMED;
    }
    PendingJob<?> emptyPut = supervisor.awaitEmptyPut();
    if (emptyPut != null) {
      waitingForTaskSinceNanos = System.nanoTime();
      return emptyPut.toPendingResult();
    }
    ClassifiedError failure =
        supervisor.task() == null ? supervisor.awaitAndAdoptTask(waiter.startWaitMs()) : null;
    DelegateTask task = supervisor.task();
    if (task != null) {
      sortWhatCameBetweenBatches();
      PutAttempt started = newAttempt.apply(task, requireNonNull(batch));
      attempt = started;
      return whenDone(started.put(supervisor.assigned()), answer -> judge(started, answer));
    }
    if (failure == null && System.nanoTime() - waitingForTaskSinceNanos >= startTimeoutNanos) {
      log.debug("Holding {}, because the sink's task did not start within the timeout", batch);
      failure = supervisor.reasonForMissingTask();
    }
    return failure == null
        ? BatchResult.UNCONFIRMED
        : new BatchResult.Failed(failure, BatchResult.Failed.NO_HINT);
  }

  /** Goes on with {@code next} when the job has ended, now or when delivery asks again. */
  private <T> BatchResult whenDone(PendingJob<T> job, Function<JobResult<T>, BatchResult> next) {
    nextStep =
        () -> {
          JobResult<T> result = waiter.poll(job);
          return result == null ? job.toPendingResult() : next.apply(result);
        };
    return nextStep.get();
  }

  private BatchResult judge(
      PutAttempt current, JobResult<Map<TopicPartition, OffsetAndMetadata>> answer) {
    if (!current.wasPut()) {
      return failWithoutBlame(requireNonNull(answer.error()));
    }
    BatchResult result;
    try {
      result = current.judge(answer);
    } catch (OwnOffsetsException e) {
      return failWithoutBlame(e);
    }
    if (result instanceof BatchResult.Failed failed) {
      return keepOrReplaceTask(current, failed);
    } else if (result.isPending()) {
      nextStep = () -> whenDone(current.askAgain(), again -> judge(current, again));
      return result;
    } else if (!checkedForOwnOffsets) {
      // A sink that keeps its own offsets may have had none to seek to when it was first opened.
      // Now it has one, so a second open shows the habit before anything is committed.
      log.debug("Reopening the partitions of {}, to see whether the sink keeps offsets", batch);
      checkedForOwnOffsets = true;
      return whenDone(
          current.reopen(),
          reopened ->
              reopened.error() == null
                  ? judge(current, answer)
                  : failWithoutBlame(reopened.error()));
    }
    current.markConfirmed();
    if (!(result instanceof BatchResult.Reported reported)) {
      taskHealth.onBatchConfirmed();
      failedProbes = 0;
    } else if (reported.failures().values().stream().anyMatch(this::needsFreshTask)) {
      supervisor.discard(afterBatch(AFTER_OUTAGE));
    }
    return result;
  }

  /** Ends the batch with an error that none of its records can have caused. */
  private BatchResult failWithoutBlame(Throwable error) {
    endAttempt();
    return new BatchResult.Failed(
        supervisor.discardAfterCallWithoutRecords(error), BatchResult.Failed.NO_HINT);
  }

  /**
   * Decides from a batch's failure whether to keep the sink's task or replace it, and returns the
   * failure. But if a single record failed on a task that an earlier failure may have broken, this
   * puts the record into a fresh task and returns the result of that second attempt.
   */
  private BatchResult keepOrReplaceTask(PutAttempt failedAttempt, BatchResult.Failed failed) {
    String fingerprint = failed.classifiedError().failure().fingerprint();
    if (needsFreshTask(failed.classifiedError())) {
      supervisor.discard(afterBatch(AFTER_OUTAGE));
      return failed;
    } else if (requireNonNull(batch).records.size() == 1
        && !batchIsProbe
        && taskHealth.isTaskUnproven()) {
      log.debug("Retesting {} on a fresh task before it counts as a bad record", batch);
      taskHealth.beginRetestOnFreshTask();
      endAttempt();
      supervisor.discard(
          afterBatch("it has confirmed nothing since an earlier failure, and so may be broken"));
      waitingForTaskSinceNanos = System.nanoTime();
      return startAttempt();
    }
    Optional<String> reason = findReasonToReplaceTask(fingerprint);
    if (reason.isPresent()) {
      supervisor.replace(afterBatch(reason.get()));
      return failed;
    }
    return whenDone(
        failedAttempt.checkAfterFailure(),
        answer -> {
          if (failedAttempt.failedAgain(answer)) {
            supervisor.replace(
                afterBatch(
                    "that failure has left it broken, as it now fails even with no records"));
          } else {
            log.debug(
                "Keeping the sink's task after the failure with fingerprint {}: it still passes an empty preCommit and put",
                fingerprint);
            taskHealth.onTaskKeptAfterFailure(fingerprint);
          }
          return failed;
        });
  }

  private Optional<String> findReasonToReplaceTask(String fingerprint) {
    if (taskHealth.isKnownToBreakTask(fingerprint)) {
      return Optional.of(
          "a failure with the fingerprint " + fingerprint + " broke an earlier task");
    } else if (mayBeBrokenByProbe(fingerprint)) {
      failedProbes++;
      return Optional.of("the failed probe may have broken it");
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

  private void abandonBatch(String reason) {
    if (batch != null) {
      log.debug("No longer waiting for the sink to confirm {}, because {}", batch, reason);
    }
    if (attempt != null) {
      batchWasPut = true;
      supervisor.discardWithSpare(
          afterBatch("it may still buffer the records of a batch that it never confirmed"));
    }
    endBatch();
  }

  private String afterBatch(String reason) {
    return log.isDebugEnabled() ? "after " + batch + ", " + reason : reason;
  }

  private void endAttempt() {
    batchWasPut |= attempt != null && attempt.wasPut();
    attempt = null;
  }

  private void endBatch() {
    endAttempt();
    batch = null;
    nextStep = null;
    taskHealth.endRetest();
  }
}
