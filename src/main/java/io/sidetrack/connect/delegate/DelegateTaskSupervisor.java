package io.sidetrack.connect.delegate;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which instance of the sink's task is in use, and makes the calls into it that put no
 * record. An error in such a call is an outage, since no record can be at fault, and the instance
 * is replaced. Only delivery's thread may call this class, except for {@link #restarts}.
 */
final class DelegateTaskSupervisor {
  private static final Logger log = LoggerFactory.getLogger(DelegateTaskSupervisor.class);

  /** How long after a failure a spare task is kept: see {@link SinkProfile#keepsSpareTask}. */
  private static final long SPARE_NANOS = MINUTES.toNanos(1);

  private static final ClassifiedError STILL_STARTING =
      new ClassifiedError(
          Verdict.HOLD,
          ClassifiedError.Trait.WHOLE_SINK,
          ClassifiedError.Ambiguity.NONE,
          Failure.of(HoldEvents.STARTING, "The sink's task has not finished starting"),
          "Check that the sink's target is running and that this worker can reach it.");

  private final DelegateTaskLauncher launcher;
  private final boolean keepsSpare;
  private final JobWaiter waiter;
  private final ErrorClassifier classifier;
  private final String taskClassName;
  private final SinkReports reports;
  private final TaskHealthTracker health;
  private final AtomicLong restarts = new AtomicLong();

  /** The tasks that were once in use, until their threads have ended. */
  private final List<DelegateTask> discarded = new ArrayList<>();

  /** The partitions that the worker has opened. The set is immutable, so a job may keep it. */
  private Set<TopicPartition> assigned = Set.of();

  /** Null until the first task has started, and while a discarded task has no successor yet. */
  private @Nullable DelegateTask task;

  /** The job of {@link #putEmpty} whose result has not been taken yet, or null. */
  private @Nullable PendingJob<Boolean> emptyPut;

  /** Why the last task failed outside a batch, or null if a task has started since. */
  private @Nullable ClassifiedError startFailure;

  /** Whether any instance of the task has opened partitions and passed an empty put. */
  private boolean hasStarted;

  /** The fingerprint of the failure that was last logged, unless an instance has worked since. */
  private @Nullable String warnedOf;

  private @Nullable OwnOffsetsException ownOffsets;
  private long spareUntilNanos = System.nanoTime();

  DelegateTaskSupervisor(
      DelegateTaskLauncher launcher,
      boolean keepsSpare,
      JobWaiter waiter,
      ErrorClassifier classifier,
      String taskClassName,
      SinkReports reports,
      TaskHealthTracker health) {
    this.launcher = launcher;
    this.keepsSpare = keepsSpare;
    this.waiter = waiter;
    this.classifier = classifier;
    this.taskClassName = taskClassName;
    this.reports = reports;
    this.health = health;
  }

  @Nullable DelegateTask task() {
    return task;
  }

  Set<TopicPartition> assigned() {
    return assigned;
  }

  /** The evidence that the sink keeps its own offsets, or null if there has been none. */
  @Nullable OwnOffsetsException ownOffsets() {
    return ownOffsets;
  }

  long restarts() {
    return restarts.get();
  }

  void open(Collection<TopicPartition> partitions) {
    Set<TopicPartition> all = new HashSet<>(assigned);
    all.addAll(partitions);
    assigned = Set.copyOf(all);
  }

  /** Has the task close the partitions. Returns that job, or null if there is no task. */
  @Nullable PendingJob<Boolean> beginClose(Collection<TopicPartition> partitions) {
    Set<TopicPartition> kept = new HashSet<>(assigned);
    partitions.forEach(kept::remove);
    assigned = Set.copyOf(kept);
    if (emptyPut != null) {
      finishEmptyPut(emptyPut.awaitEnd());
    }
    DelegateTask current = task;
    return current == null ? null : current.thread.run(() -> current.closeAllBut(kept));
  }

  /**
   * Waits until no instance of the task can write a record of the closed partitions any more,
   * however long that takes. Returns the error if the close failed.
   */
  @Nullable ClassifiedError awaitClose(@Nullable PendingJob<Boolean> closing) {
    Throwable error = closing == null ? null : closing.awaitEnd().error();
    ClassifiedError failure = error == null ? null : discardAfterCallWithoutRecords(error);
    launcher.awaitStops();
    return failure;
  }

  /** The stop of a replaced instance that can still write a record, or null if there is none. */
  @Nullable PendingJob<?> findUnfinishedStop() {
    return launcher.findUnfinishedStop();
  }

  SinkAdapter.FirstStart pollFirstStart() {
    if (!hasStarted) {
      putEmpty();
    }
    if (hasStarted) {
      return new SinkAdapter.Started();
    } else if (task != null) {
      return new SinkAdapter.Starting(
          task.thread.blockedCall().map(BlockedCall::toHoldError).orElse(STILL_STARTING));
    }
    // A sink that keeps its own offsets needs no hold, because it fails the task.
    return launcher.isStartPending() || ownOffsets != null
        ? new SinkAdapter.Starting(reasonForMissingTask())
        : new SinkAdapter.StartFailed(reasonForMissingTask());
  }

  /** Begins to start a task, unless one is running or starting. */
  void startInBackground() {
    if (task == null) {
      launcher.startInBackground();
    }
  }

  /** Gives the task an empty put, or goes on waiting for the last one. */
  void putEmpty() {
    adoptStartedTaskOrStopSpare();
    DelegateTask current = task;
    if (current != null && emptyPut == null) {
      Set<TopicPartition> partitions = assigned;
      emptyPut =
          current.thread.run(
              () -> {
                current.updateAssignment(partitions);
                current.putEmpty();
              });
    }
    awaitEmptyPut();
  }

  /** Waits a while for the last empty put, and returns its job if that is still under way. */
  @Nullable PendingJob<?> awaitEmptyPut() {
    JobResult<Boolean> result = emptyPut == null ? null : waiter.poll(emptyPut);
    if (result != null) {
      finishEmptyPut(result);
    }
    return emptyPut;
  }

  private void finishEmptyPut(JobResult<Boolean> result) {
    emptyPut = null;
    if (result.error() != null) {
      warnThatTaskIsDown(discardAfterCallWithoutRecords(result.error()));
    } else if (task != null && !task.context.assigned.isEmpty()) {
      hasStarted = true;
      warnedOf = null;
    }
  }

  /**
   * Sorts the rewinds that the task has asked for while it had no batch. A rewind to a record that
   * it was given concerns a confirmed record. A seek past all of those is to an offset of its own.
   */
  void sortRewindsBetweenBatches() {
    sortRewindsOfDiscardedTasks();
    DelegateTask current = task;
    if (current != null && !current.context.rewinds.isEmpty()) {
      current
          .context
          .takeRewinds(all -> true)
          .forEach(
              (partition, offset) -> {
                if (assigned.contains(partition) && offset > current.highestPosition(partition)) {
                  ownOffsets =
                      new OwnOffsetsException(partition, offset, "past the records that it got");
                } else {
                  keepRewindIfLate(current, partition, offset);
                }
              });
    }
  }

  /** A task may ask for a confirmed record again as it fails, closes or stops. */
  void sortRewindsOfDiscardedTasks() {
    for (DelegateTask old : List.copyOf(discarded)) {
      if (old.thread.hasEnded()) {
        discarded.remove(old);
      }
      old.context
          .takeRewinds(all -> true)
          .forEach((partition, offset) -> keepRewindIfLate(old, partition, offset));
    }
  }

  private void keepRewindIfLate(DelegateTask asker, TopicPartition partition, long offset) {
    SinkBatch failed = asker.unconfirmedBatch;
    if (failed == null || !failed.spans(partition, offset)) {
      reports.keepRewindIfLate(partition, offset);
    }
  }

  /**
   * If there is no running task, puts to use the task that has started in the background, if any.
   * Otherwise, stops the spare task once it is no longer wanted. If the background start has
   * already failed, that does not fail the next batch, since the target may be back by now.
   */
  void adoptStartedTaskOrStopSpare() {
    if (task == null && launcher.hasStartEnded()) {
      ClassifiedError failure = awaitAndAdoptTask(0);
      if (failure != null) {
        warnThatTaskIsDown(failure);
      }
    } else if (task != null && System.nanoTime() - spareUntilNanos > 0) {
      launcher.cancelStart();
    }
  }

  /**
   * Waits up to {@code waitMs} for a task to start in the background, and makes it the running
   * task. It begins a start if none is pending. Returns the error if the start failed, and
   * otherwise null.
   */
  @Nullable ClassifiedError awaitAndAdoptTask(long waitMs) {
    JobResult<DelegateTask> started = launcher.takeStartedTask(waitMs);
    if (started == null) {
      return null;
    } else if (started.error() != null) {
      return classifyAndRemember(started.error());
    }
    log.debug("Switched to a new instance of the sink's task");
    task = started.value();
    startFailure = null;
    if (keepsSpare && spareUntilNanos - System.nanoTime() > 0) {
      log.debug("Starting a spare task, because this sink's task cannot be reused after a failure");
      launcher.startInBackground();
    }
    return null;
  }

  /** The best explanation of why there is no running task. */
  ClassifiedError reasonForMissingTask() {
    boolean atLimit = launcher.isAtThreadLimit();
    return launcher
        .findBlockedPredecessor()
        .map(call -> atLimit ? call.toThreadLimitError() : call.toHoldError())
        .or(() -> Optional.ofNullable(startFailure))
        .or(() -> launcher.findBlockedStart().map(BlockedCall::toHoldError))
        .orElse(STILL_STARTING);
  }

  ClassifiedError discardAfterCallWithoutRecords(Throwable error) {
    discard("it failed in a call with no records");
    return classifyAndRemember(error);
  }

  private ClassifiedError classifyAndRemember(Throwable error) {
    PluginLoader.rethrowIfFatal(error);
    if (error instanceof OwnOffsetsException evidence) {
      ownOffsets = evidence;
    }
    startFailure =
        error instanceof CallTimeoutException timeout
            ? timeout.call.toHoldError()
            : classifier.classifyTaskFailure(error, taskClassName);
    return startFailure;
  }

  private void warnThatTaskIsDown(ClassifiedError error) {
    // A task that hangs has had its own warning, and a sink that keeps offsets fails the task.
    Failure failure = error.failure();
    if (ownOffsets == null
        && !failure.stackTrace().isEmpty()
        && !failure.fingerprint().equals(warnedOf)) {
      warnedOf = failure.fingerprint();
      log.warn(
          "The sink's task is down, and is started again {}: {}",
          hasStarted ? "when there are records" : "after a back-off",
          failure.stackTrace());
    }
  }

  /** Stops the task in the background. Its successor is started when a batch needs one. */
  void discard(String reason) {
    if (task != null) {
      log.debug("Replacing the sink's task: {}", reason);
      launcher.stopInBackground(task);
      discarded.add(task);
      restarts.incrementAndGet();
    }
    task = null;
    emptyPut = null;
    health.onTaskReplaced();
  }

  /** Discards a task that a bad record has broken, and starts its successor at once. */
  void replace(String reason) {
    spareUntilNanos = System.nanoTime() + SPARE_NANOS;
    discard(reason);
    launcher.startInBackground();
  }

  /**
   * Discards a task that may still write. A spare task is stopped too, because it has started
   * without waiting for this one to stop.
   */
  void discardWithSpare(String reason) {
    discard(reason);
    launcher.cancelStart();
  }

  void beginStop() {
    if (task != null) {
      launcher.stopInBackground(task);
      discarded.add(task);
      task = null;
    }
    launcher.cancelStart();
  }

  /** See {@link DelegateTaskLauncher#awaitAllStops}. */
  void awaitStop(long deadlineNanos) {
    launcher.awaitAllStops(deadlineNanos);
  }
}
