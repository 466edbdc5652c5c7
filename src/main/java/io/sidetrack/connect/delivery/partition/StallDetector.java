package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.Collection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices that the task has stood still, in a freeze or a long call. Another task may then be ahead
 * of it in the same partitions.
 */
public final class StallDetector {
  private static final Logger log = LoggerFactory.getLogger(StallDetector.class);

  /** Half the shortest session timeout that a broker allows by default. */
  private static final long STALL_MS = 3_000;

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private long lastCheckAt;

  public StallDetector(
      DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
  }

  /** Has every partition check its ownership again if the last call was long ago. */
  public void checkForStall() {
    long now = context.now();
    if (now - lastCheckAt > STALL_MS) {
      log.debug("The task stood still, so it checks that it still owns its partitions");
      partitions.forEach(partition -> partition.ownership().requireRecheck());
      context.wakeAt(0);
    }
    lastCheckAt = now;
  }

  /** Whether a write may begin now. */
  public boolean mayWrite() {
    checkForStall();
    return partitions.stream().noneMatch(PartitionState::awaitsRecheck);
  }
}
