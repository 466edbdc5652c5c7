package io.sidetrack.connect.delegate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts and stops instances of the sink's task in the background. When the sink's target is down,
 * a start or a stop can block for longer than the poll thread may.
 *
 * <p>A start waits for every stop that was asked for before it, so an old task can write no more by
 * the time that its successor starts. A start or stop that passes its deadline is given up, and its
 * thread is left behind. Only delivery's thread may call this class.
 */
final class DelegateTaskLauncher {
  /** No task is started while this many threads are left behind. */
  static final int MAX_THREADS_LEFT_BEHIND = 10;

  private static final Logger log = LoggerFactory.getLogger(DelegateTaskLauncher.class);

  private record Start(DelegateTask task, PendingJob<Boolean> job) {}

  private final Supplier<DelegateTask> factory;

  /** The tasks that were asked to stop, and whose threads have not been seen to end. */
  private final List<DelegateTask> stopping = new ArrayList<>();

  /** The start that is under way, or whose result has not been taken yet. Null if there is none. */
  private @Nullable Start pendingStart;

  DelegateTaskLauncher(Supplier<DelegateTask> factory) {
    this.factory = factory;
  }

  /**
   * Begins to start a task, unless a start is under way, its result has not been taken yet, or too
   * many threads are left behind.
   */
  void startInBackground() {
    if (pendingStart != null || isAtThreadLimit()) {
      return;
    }
    List<DelegateTask> predecessors = List.copyOf(stopping);
    DelegateTask task = factory.get();
    PendingJob<Boolean> job =
        task.thread.run(
            () -> {
              predecessors.forEach(DelegateTaskLauncher::awaitStop);
              task.start();
            });
    job.whenDone(result -> stopIfStartFailed(task, result.error()));
    pendingStart = new Start(task, job);
  }

  /** An abandoned task has not removed its metrics, and its successor adds the same names. */
  private static void awaitStop(DelegateTask predecessor) {
    predecessor.stopInBackground().future().join();
    predecessor.context.removeMetrics();
  }

  /** A failed start may have left connections or threads, which only the task's stop releases. */
  private static void stopIfStartFailed(DelegateTask task, @Nullable Throwable error) {
    if (error != null) {
      log.debug("The sink's task failed to start, with {}", error.getClass().getName());
      task.stopInBackground();
    }
  }

  /** Whether so many threads are left behind that no task is started until one of them ends. */
  boolean isAtThreadLimit() {
    stopping.removeIf(task -> task.thread.hasEnded());
    return stopping.stream().filter(task -> task.thread.isAbandoned()).count()
        >= MAX_THREADS_LEFT_BEHIND;
  }

  /** Whether a start is under way, or its result has not been taken yet. */
  boolean isStartPending() {
    return pendingStart != null;
  }

  /** Whether a start has succeeded or failed, so that {@link #takeStartedTask} will not wait. */
  boolean hasStartEnded() {
    return pendingStart != null && pendingStart.job().future().isDone();
  }

  /**
   * Returns a started task or the error of its start, or null if there is neither after {@code
   * waitMs}. It begins a start if none is pending.
   */
  @Nullable JobResult<DelegateTask> takeStartedTask(long waitMs) {
    startInBackground();
    Start start = pendingStart;
    JobResult<Boolean> result = start == null ? null : start.job().await(waitMs);
    if (start == null || result == null) {
      return null;
    }
    pendingStart = null;
    if (result.error() == null) {
      return new JobResult<>(start.task(), null);
    }
    stopInBackground(start.task());
    return new JobResult<>(null, result.error());
  }

  /** The blocked call of an earlier task that keeps the next one from starting, if any. */
  Optional<BlockedCall> findBlockedPredecessor() {
    boolean atLimit = isAtThreadLimit();
    return stopping.stream()
        .filter(task -> atLimit || !task.thread.isAbandoned())
        .flatMap(task -> task.thread.blockedCall().stream())
        .findFirst();
  }

  Optional<BlockedCall> findBlockedStart() {
    return Optional.ofNullable(pendingStart).flatMap(start -> start.task().thread.blockedCall());
  }

  void stopInBackground(DelegateTask task) {
    task.stopInBackground();
    stopping.add(task);
  }

  /** Waits until no task that was asked to stop can still write a record. */
  void awaitStops() {
    stopsOfTasksWithRecords().forEach(PendingJob::awaitEnd);
  }

  @Nullable PendingJob<Boolean> findUnfinishedStop() {
    return stopsOfTasksWithRecords()
        .filter(stop -> !stop.future().isDone())
        .findFirst()
        .orElse(null);
  }

  private Stream<PendingJob<Boolean>> stopsOfTasksWithRecords() {
    return stopping.stream()
        .filter(DelegateTask::mayHaveRecords)
        .map(DelegateTask::stopInBackground);
  }

  /** Cancels the pending start. If its task has started, or starts later, that task is stopped. */
  void cancelStart() {
    if (pendingStart != null) {
      stopInBackground(pendingStart.task());
      pendingStart = null;
    }
  }

  /**
   * Waits for every stop. A task that never had records is awaited only until the deadline, and its
   * start or stop then runs on in the background.
   */
  void awaitAllStops(long deadlineNanos) {
    awaitStops();
    for (DelegateTask task : stopping) {
      task.stopInBackground().await(NANOSECONDS.toMillis(deadlineNanos - System.nanoTime()));
    }
  }
}
