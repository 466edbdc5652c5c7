package io.sidetrack.connect.delivery.hold;

import org.jspecify.annotations.Nullable;

/**
 * Stops every other dispatcher from calling the sink while the whole sink is down. Only the
 * dispatcher that met the outage tries again, so that a task with many topics makes one attempt for
 * each back-off.
 */
public final class OutageCircuitBreaker {
  private @Nullable Object holder;

  public boolean isOpen() {
    return holder != null;
  }

  public boolean admits(Object dispatcher) {
    return holder == null || holder.equals(dispatcher);
  }

  /** Notes whether this dispatcher's last try met an outage of the whole sink. */
  public void update(Object dispatcher, boolean sinkIsDown) {
    if (admits(dispatcher)) {
      holder = sinkIsDown ? dispatcher : null;
    }
  }
}
