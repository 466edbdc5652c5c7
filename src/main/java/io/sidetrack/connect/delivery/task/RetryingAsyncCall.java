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
 * One call to the store at a time, never waited for, and made again after a back-off if it fails.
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

  /** Why the last try failed; null once one has succeeded. */
  public @Nullable StoreException storeError() {
    return storeError;
  }

  /** Starts the call or looks in on it. Pass the same call until its result comes back. */
  @SuppressWarnings("unchecked")
  public <T> Optional<T> poll(Supplier<Future<? extends T>> call) {
    try {
      if (inFlight == null) {
        if (!context.isTime(retryAt)) {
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
      retryAt = context.now() + context.backoff(++failures);
      log.debug("A call to Kafka failed, and is made again after a pause: {}", e.getMessage());
      context.wakeAt(retryAt);
      return Optional.empty();
    }
  }

  /** The same, for a call that answers at once. */
  public <T> Optional<T> run(Supplier<T> call) {
    return poll(() -> CompletableFuture.completedFuture(call.get()));
  }

  /** Waits for the call in flight, and says whether there is news to {@link #poll} for. */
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

  /** Forgets the call and its trouble. */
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
