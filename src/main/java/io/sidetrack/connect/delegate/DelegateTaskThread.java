package io.sidetrack.connect.delegate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.util.LogContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that makes every call into one instance of the sink's task, from its constructor to
 * its {@code stop}. The worker also gives each task a single thread, and sinks rely on that. It is
 * not the poll thread, because any call may block for longer than the consumer may go unpolled.
 *
 * <p>If a call with a deadline passes it, the thread is <em>abandoned</em>: it is interrupted, and
 * every job ends at once with a {@link CallTimeoutException}. Java cannot end a thread, so it lives
 * on until the call returns. The queued jobs then run, which stops the task.
 */
final class DelegateTaskThread {
  private static final Logger log = LoggerFactory.getLogger(DelegateTaskThread.class);

  /** A call that lasts this long is blocked, and an operator is told where. */
  private static final Duration BLOCKED_AFTER = Duration.ofSeconds(20);

  private static final class Call {
    final String method;
    final Thread thread = Thread.currentThread();
    final long sinceNanos = System.nanoTime();

    /** Taken once, so that the text of a hold does not change while the call lasts. */
    volatile @Nullable BlockedCall blocked;

    Call(String method) {
      this.method = method;
    }
  }

  private final String taskClassName;
  private final Runnable onJobEnded;
  private final LogContext logContext = LogContext.ofCurrentThread();
  private final ExecutorService executor;
  private volatile @Nullable Call current;

  // This object's monitor guards the next two fields.
  private final List<PendingJob<?>> unfinished = new ArrayList<>();
  private @Nullable CallTimeoutException abandonedFor;

  DelegateTaskThread(String name, String taskClassName, Runnable onJobEnded) {
    this.taskClassName = taskClassName;
    this.onJobEnded = onJobEnded;
    executor = Executors.newSingleThreadExecutor(logContext.daemonThreads(name));
  }

  /** Runs the job on this thread, after the jobs that were submitted before it. */
  synchronized <T> PendingJob<T> submit(Supplier<T> job) {
    CompletableFuture<JobResult<T>> result = new CompletableFuture<>();
    executor.execute(
        () -> {
          result.complete(resultOf(job));
          onJobEnded.run();
        });
    PendingJob<T> pending = new PendingJob<>(this, result);
    if (abandonedFor != null) {
      pending.endWith(abandonedFor);
    }
    unfinished.removeIf(earlier -> earlier.future().isDone());
    unfinished.add(pending);
    return pending;
  }

  /** Like {@link #submit}, for a job that returns nothing. */
  PendingJob<Boolean> run(Runnable job) {
    return submit(
        () -> {
          job.run();
          return true;
        });
  }

  private static <T> JobResult<T> resultOf(Supplier<T> job) {
    try {
      return new JobResult<>(job.get(), null);
    } catch (Throwable e) {
      return new JobResult<>(null, e);
    }
  }

  /** Makes one call into the sink from a job, and waits for it however long it takes. */
  void call(String method, Runnable call) {
    current = new Call(method);
    try {
      call.run();
    } finally {
      current = null;
    }
  }

  /**
   * Makes one call into the sink from a job. If the call returns after its deadline, this throws,
   * so that the job does not go on to put records into a task that already has a successor.
   */
  void callWithDeadline(String method, CallDeadline deadline, Runnable call) {
    Duration timeout = deadline.timeout();
    Call started = new Call(method);
    CompletableFuture<Boolean> inTime = new CompletableFuture<>();
    CompletableFuture<Void> handled =
        inTime
            .completeOnTimeout(false, timeout.toMillis(), MILLISECONDS)
            .thenAccept(
                returned -> {
                  if (!returned) {
                    deadline.onMissed();
                    logContext.run(() -> abandon(started, timeout));
                  }
                });
    current = started;
    try {
      call.run();
    } finally {
      current = null;
      if (!inTime.complete(true)) {
        // The interrupt was meant for this call, and must not reach the task's stop.
        handled.join();
        Thread.interrupted();
      }
    }
    if (!inTime.join()) {
      throw new CallTimeoutException(describe(started, timeout));
    }
    deadline.onReturnedAfter(Duration.ofNanos(System.nanoTime() - started.sinceNanos));
  }

  private void abandon(Call call, Duration timeout) {
    BlockedCall blocked = describe(call, timeout);
    call.blocked = blocked;
    log.warn(
        "{}. Sidetrack interrupts the call and gives up this instance of the task. Its thread {} is"
            + " left behind until the call returns.{}",
        blocked.summary(),
        call.thread.getName(),
        blocked.stackTrace());
    CallTimeoutException reason = new CallTimeoutException(blocked);
    List<PendingJob<?>> waiting;
    synchronized (this) {
      abandonedFor = reason;
      waiting = List.copyOf(unfinished);
    }
    waiting.forEach(job -> job.endWith(reason));
    call.thread.interrupt();
  }

  synchronized boolean isAbandoned() {
    return abandonedFor != null;
  }

  /** The call that is under way, if it has lasted so long that an operator must be told. */
  Optional<BlockedCall> blockedCall() {
    warnIfBlocked();
    return Optional.ofNullable(current).map(call -> call.blocked);
  }

  /** Logs the thread's stack, once for each call that is blocked. */
  void warnIfBlocked() {
    Call call = current;
    if (call != null
        && call.blocked == null
        && System.nanoTime() - call.sinceNanos >= BLOCKED_AFTER.toNanos()) {
      BlockedCall blocked = describe(call, BLOCKED_AFTER);
      call.blocked = blocked;
      log.warn("{}.{}", blocked.summary(), blocked.stackTrace());
    }
  }

  private BlockedCall describe(Call call, Duration waited) {
    return new BlockedCall(
        taskClassName, call.method, waited, List.of(call.thread.getStackTrace()));
  }

  /** Lets the thread end after the jobs that have been submitted. */
  void shutdown() {
    executor.shutdown();
  }

  boolean hasEnded() {
    return executor.isTerminated();
  }
}
