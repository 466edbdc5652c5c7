package io.sidetrack.connect.delivery.hold;

import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.verdict.ClassifiedError;

/**
 * The hold of a task whose call into the sink does not return. It names no record and is never
 * probed, because nothing else can be put until the call has returned.
 *
 * <p>A sink that is merely slow begins such a hold in every put. So for five minutes after one hold
 * has raised an event, another raises one only if its call lasts twice as long as the last did.
 */
public final class BlockedCallHold {
  private static final long EVENT_INTERVAL_MS = 300_000;

  /** The place at which a busy sink is found keeps changing, and each change is a journal entry. */
  private static final long UPDATE_INTERVAL_MS = 10_000;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private long callBeganAt;
  private long updatedAt;
  private long publishFrom;
  private long lastCallMs;
  private long quietUntil;

  public BlockedCallHold(DeliveryContext context, HoldRegistry holds) {
    this.context = context;
    this.holds = holds;
  }

  /** Begins the hold, or keeps its cause up to date. */
  public void beginOrUpdate(ClassifiedError blocked, long beganAt) {
    long now = context.now();
    if (!isOpen()) {
      callBeganAt = beganAt;
      updatedAt = now;
      publishFrom = Math.max(now, Math.min(quietUntil, beganAt + 2 * lastCallMs));
      holds.begin(HoldScope.BLOCKED_CALL, HoldCause.of(blocked), beganAt, publishFrom);
    } else if (now - updatedAt >= UPDATE_INTERVAL_MS) {
      updatedAt = now;
      holds.beginOrUpdate(HoldScope.BLOCKED_CALL, HoldCause.of(blocked));
    }
  }

  public boolean isOpen() {
    return holds.has(HoldScope.BLOCKED_CALL);
  }

  /** Ends the hold if it is open. */
  public void end(String why) {
    if (isOpen()) {
      lastCallMs = context.now() - callBeganAt;
      if (holds.isPublished(HoldScope.BLOCKED_CALL)) {
        quietUntil = publishFrom + EVENT_INTERVAL_MS;
      }
      holds.end(HoldScope.BLOCKED_CALL, why);
    }
  }
}
