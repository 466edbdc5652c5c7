package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.sidetrack.connect.util.LogContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts and stops the sink's tasks on a background thread. When the sink's target is down, a start
 * or a stop can block for longer than the poll thread may.
 *
 * <p>The thread does one thing at a time, in the order asked. So if a stop is asked for before a
 * start, the old task can write no more by the time that the new task starts. Only the poll thread
 * may call this class.
 */
final class DelegateTaskLauncher {
  private static final Logger log = LoggerFactory.getLogger(DelegateTaskLauncher.class);
  private static final long STOP_WAIT_MS = 2_000;

  private final Supplier<DelegateTask> factory;
  private final ExecutorService executor;

  /** The start that is under way, or whose result has not been taken yet. Null if there is none. */
  private @Nullable CompletableFuture<DelegateTask> pendingStart;

  DelegateTaskLauncher(String threadName, Supplier<DelegateTask> factory) {
    this.factory = factory;
    LogContext logContext = LogContext.ofCurrentThread();
    executor =
        new ThreadPoolExecutor(
            0,
            1,
            10,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> newThread(threadName, logContext, work));
  }

  private static Thread newThread(String threadName, LogContext logContext, Runnable work) {
    Thread thread = new Thread(() -> logContext.run(work), threadName);
    thread.setDaemon(true);
    return thread;
  }

  /** Begins to start a task, unless a start is under way or its result has not been taken yet. */
  void startInBackground() {
    if (pendingStart == null) {
      CompletableFuture<DelegateTask> started = new CompletableFuture<>();
      executor.execute(() -> createAndStartTask(started));
      pendingStart = started;
    }
  }

  private void createAndStartTask(CompletableFuture<DelegateTask> started) {
    if (started.isDone()) {
      // The start was cancelled while it waited for the thread.
      return;
    }
    DelegateTask task = null;
    try {
      task = factory.get();
      task.start();
      if (started.complete(task)) {
        log.trace("The sink's task has started");
      } else {
        log.debug("The sink's task has started, but is no longer wanted");
        task.stop();
      }
    } catch (Throwable e) {
      log.debug("The sink's task failed to start, with {}", e.getClass().getName());
      started.completeExceptionally(e);
      if (task != null) {
        task.stop();
      }
    }
  }

  /** Whether a start has succeeded or failed, so that {@link #takeStartedTask} will not wait. */
  boolean hasStartEnded() {
    return pendingStart != null && pendingStart.isDone();
  }

  /**
   * Returns a started task, or null if the start takes longer than {@code waitMs}. It begins a
   * start if none is pending.
   *
   * @throws ExecutionException if the start failed, with the task's exception as its cause
   */
  @Nullable DelegateTask takeStartedTask(long waitMs) throws ExecutionException {
    startInBackground();
    try {
      DelegateTask task = requireNonNull(pendingStart).get(waitMs, MILLISECONDS);
      pendingStart = null;
      return task;
    } catch (ExecutionException e) {
      pendingStart = null;
      throw e;
    } catch (TimeoutException e) {
      return null;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return null;
    }
  }

  void stopInBackground(DelegateTask task) {
    executor.execute(task::stop);
  }

  /** Cancels the pending start. If its task has started, or starts later, that task is stopped. */
  void cancelStart() {
    if (pendingStart != null
        && !pendingStart.cancel(false)
        && !pendingStart.isCompletedExceptionally()) {
      stopInBackground(pendingStart.join());
    }
    pendingStart = null;
  }

  /**
   * Cancels the pending start, and waits briefly for the thread to finish. A start that takes
   * longer runs on in the background, and its task is then stopped.
   */
  void close() {
    cancelStart();
    executor.shutdown();
    try {
      executor.awaitTermination(STOP_WAIT_MS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
