package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/**
 * Starts and stops the sink's tasks off the poll thread, since against a dead target either can
 * block for a long time. It does one thing at a time, so a task has stopped, and can write no more,
 * before the one that was asked for after it starts.
 */
final class DelegateTaskLauncher {
  private static final long STOP_WAIT_MS = 2_000;

  private final Supplier<DelegateTask> factory;
  private final ExecutorService executor;
  private @Nullable CompletableFuture<DelegateTask> pendingStart;

  DelegateTaskLauncher(String name, Supplier<DelegateTask> factory) {
    this.factory = factory;
    Map<String, String> logContext = MDC.getCopyOfContextMap();
    executor =
        new ThreadPoolExecutor(
            0,
            1,
            10,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> newThread(name, logContext, work));
  }

  private static Thread newThread(
      String name, @Nullable Map<String, String> logContext, Runnable work) {
    Runnable inContext =
        () -> {
          if (logContext != null) {
            MDC.setContextMap(logContext);
          }
          work.run();
        };
    Thread thread = new Thread(inContext, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Begins to start a task, unless one is starting or waits to be taken. */
  void startInBackground() {
    if (pendingStart == null) {
      CompletableFuture<DelegateTask> started = new CompletableFuture<>();
      executor.execute(() -> createAndStartTask(started));
      pendingStart = started;
    }
  }

  private void createAndStartTask(CompletableFuture<DelegateTask> started) {
    if (started.isDone()) {
      return;
    }
    DelegateTask task = null;
    try {
      task = factory.get();
      task.start();
      if (!started.complete(task)) {
        task.stop();
      }
    } catch (Throwable e) {
      started.completeExceptionally(e);
      if (task != null) {
        task.stop();
      }
    }
  }

  /** Whether a start has ended, well or badly, and {@link #takeStartedTask} will not wait. */
  boolean hasStartEnded() {
    return pendingStart != null && pendingStart.isDone();
  }

  /**
   * A started task, or null if none has started within the wait.
   *
   * @throws ExecutionException around what the task's start threw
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

  /** Gives up the task that is starting or waits to be taken. */
  void cancelStart() {
    if (pendingStart != null
        && !pendingStart.cancel(false)
        && !pendingStart.isCompletedExceptionally()) {
      stopInBackground(pendingStart.join());
    }
    pendingStart = null;
  }

  /** A start that outlasts the wait is left to end by itself, and its task is then stopped. */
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
