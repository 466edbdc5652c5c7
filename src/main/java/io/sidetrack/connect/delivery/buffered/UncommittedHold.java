package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.time.Duration;
import java.util.Collection;

/**
 * Shows a hold when a buffered sink takes records and does not commit them. Such a sink need not
 * throw in an outage: it may ask for the same records again, or wait for another of its tasks. The
 * hold stops nothing, because the sink needs its calls in order to recover.
 */
public final class UncommittedHold {
  /** The time that a sink gets on top of two of its commit intervals, or for asking again. */
  private static final long GRACE_MS = 30_000;

  private static final int REWINDS = 3;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final Collection<? extends BufferedPartition<?>> partitions;

  public UncommittedHold(
      DeliveryContext context,
      HoldRegistry holds,
      Collection<? extends BufferedPartition<?>> partitions) {
    this.context = context;
    this.holds = holds;
    this.partitions = partitions;
  }

  public void update() {
    boolean overdue = false;
    for (BufferedPartition<?> partition : partitions) {
      overdue |= isOverdue(partition);
    }
    if (overdue) {
      holds.beginOrUpdate(HoldScope.UNCOMMITTED, HoldCause.of(InternalHoldReasons.UNCOMMITTED));
    } else if (holds.has(HoldScope.UNCOMMITTED)) {
      holds.end(HoldScope.UNCOMMITTED, "no record is overdue for the sink's commit");
    }
  }

  private boolean isOverdue(BufferedPartition<?> partition) {
    partition.forgetFinishedWait();
    long waited =
        partition.waitingSince == 0 ? 0 : context.now() - partition.waitingSince - GRACE_MS;
    Duration interval = context.buffered().commitsWithin();
    return interval == null
        ? partition.rewinds >= REWINDS && waited > 0
        : waited > (partition.rewinds >= REWINDS ? 1 : 2) * interval.toMillis();
  }
}
