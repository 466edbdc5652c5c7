package io.sidetrack.connect.delegate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.delivery.port.BatchResult;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** A job on a {@link DelegateTaskThread}, as the poll thread waits for it. */
final class PendingJob<T> {
  /**
   * The first wait is long, so that most jobs end before the worker polls again. A poll may bring a
   * rebalance, and a batch that has no result by then is put again by the partition's next owner.
   */
  private static final long FIRST_WAIT_MS = 5_000;

  private static final long LATER_WAIT_MS = 200;

  private final DelegateTaskThread thread;
  private final CompletableFuture<JobResult<T>> future;
  private long nextWaitMs = FIRST_WAIT_MS;

  PendingJob(DelegateTaskThread thread, CompletableFuture<JobResult<T>> future) {
    this.thread = thread;
    this.future = future;
  }

  CompletableFuture<JobResult<T>> future() {
    return future;
  }

  /** Ends the wait for the job, which itself may go on. */
  void endWith(Throwable error) {
    future.complete(new JobResult<>(null, error));
  }

  /** Has the action run on whichever thread ends the job. */
  @SuppressWarnings("FutureReturnValueIgnored") // The actions throw nothing.
  void whenDone(Consumer<JobResult<T>> action) {
    future.thenAccept(action);
  }

  /** Waits for a time that keeps the consumer in its group. Null if the job is still under way. */
  @Nullable JobResult<T> await() {
    long waitMs = nextWaitMs;
    nextWaitMs = LATER_WAIT_MS;
    return await(waitMs);
  }

  /** Null if the job is still under way after {@code waitMs}. */
  @Nullable JobResult<T> await(long waitMs) {
    if (waitMs <= 0 && !future.isDone()) {
      thread.warnIfBlocked();
      return null;
    }
    try {
      return future.get(waitMs, MILLISECONDS);
    } catch (TimeoutException e) {
      thread.warnIfBlocked();
      return null;
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      throw new IllegalStateException("A job's exception belongs in its result", e);
    }
  }

  /** Waits for as long as the job takes, or until its thread is abandoned. */
  JobResult<T> awaitEnd() {
    JobResult<T> result = await();
    while (result == null) {
      result = await();
    }
    return result;
  }

  /** What to tell delivery about a batch that waits for this job. */
  BatchResult toPendingResult() {
    return thread
        .blockedCall()
        .<BatchResult>map(call -> new BatchResult.Blocked(call.toHoldError()))
        .orElse(BatchResult.IN_CALL);
  }
}
