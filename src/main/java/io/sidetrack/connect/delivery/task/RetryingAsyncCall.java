package io.sidetrack.connect.delivery.task;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.port.StoreException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one asynchronous call to the store at a time, without blocking the task's thread. If the
 * call fails with a {@link StoreException}, it is made again after a back-off, for as long as the
 * caller keeps polling.
 */
public final class RetryingAsyncCall {
  private static final Logger log = LoggerFactory.getLogger(RetryingAsyncCall.class);
  private static final long SLOWEST_CHECK_MS = 100;

  private final DeliveryContext context;
  private @Nullable Future<?> inFlight;
  private long startedAt;
  private @Nullable StoreException storeError;
  private int failures;
  private long retryAt;

  public RetryingAsyncCall(DeliveryContext context) {
    this.context = context;
  }

  /**
   * Why the last try of the call failed. It is null if no try has failed since the last success or
   * reset.
   */
  public @Nullable StoreException storeError() {
    return storeError;
  }

  /**
   * Starts the call, or checks the call that is in flight. Returns empty until the call has
   * succeeded, so pass the same call each time until then.
   */
  @SuppressWarnings("unchecked")
  public <T> Optional<T> startOrPoll(Supplier<Future<? extends T>> call) {
    try {
      if (inFlight == null) {
        if (!context.isDueElseWakeAt(retryAt)) {
          return Optional.empty();
        }
        startedAt = context.now();
        inFlight = call.get();
      }
      if (!inFlight.isDone()) {
        long now = context.now();
        context.wakeAt(now + Math.min(SLOWEST_CHECK_MS, 1 + (now - startedAt) / 4));
        return Optional.empty();
      }
      Object result = resultOf(inFlight);
      reset();
      return Optional.of((T) requireNonNullElse(result, true));
    } catch (StoreException e) {
      inFlight = null;
      storeError = e;
      retryAt = context.now() + context.backoffMs(++failures);
      log.debug("A call to Kafka failed, and is made again after a pause: {}", e.getMessage());
      context.wakeAt(retryAt);
      return Optional.empty();
    }
  }

  /** Like {@link #startOrPoll}, for a call that returns its result directly. */
  public <T> Optional<T> run(Supplier<T> call) {
    return startOrPoll(() -> CompletableFuture.completedFuture(call.get()));
  }

  /**
   * Waits for the call in flight, and returns whether it has finished, so that {@link #startOrPoll}
   * has a result or a failure to handle.
   */
  boolean await(long deadline) {
    if (inFlight == null) {
      return false;
    }
    try {
      inFlight.get(Math.max(0, deadline - context.now()), TimeUnit.MILLISECONDS);
      return true;
    } catch (ExecutionException e) {
      return true;
    } catch (TimeoutException e) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Forgets the call in flight and any earlier failure. */
  public void reset() {
    inFlight = null;
    storeError = null;
    failures = 0;
    retryAt = 0;
  }

  private static @Nullable Object resultOf(Future<?> done) {
    try {
      return done.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new ConnectException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoreException("Interrupted while waiting for Kafka", "", e);
    }
  }
}
