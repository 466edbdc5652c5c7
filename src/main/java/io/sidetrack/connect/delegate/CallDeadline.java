package io.sidetrack.connect.delegate;

import java.time.Duration;

/**
 * The time that one of the sink's methods is given, across all instances of its task. A call that
 * misses it may only have been slow, so the next call gets twice the time.
 */
final class CallDeadline {
  private static final int MAX_FACTOR = 8;

  /** The deadlines of the three methods that have one. */
  record OfLifecycle(CallDeadline start, CallDeadline open, CallDeadline stop) {
    OfLifecycle(Duration timeout) {
      this(new CallDeadline(timeout), new CallDeadline(timeout), new CallDeadline(timeout));
    }
  }

  private final Duration configured;
  private int factor = 1;

  private CallDeadline(Duration configured) {
    this.configured = configured;
  }

  synchronized Duration timeout() {
    return configured.multipliedBy(factor);
  }

  synchronized void onMissed() {
    factor = Math.min(2 * factor, MAX_FACTOR);
  }

  /** A call that needed the extra time leaves it in place for the next call. */
  synchronized void onReturnedAfter(Duration elapsed) {
    if (elapsed.compareTo(configured) < 0) {
      factor = 1;
    }
  }
}
