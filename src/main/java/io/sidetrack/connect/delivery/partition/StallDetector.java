package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.Collection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices that the task's thread has stalled, in a pause of the JVM or in a long call to the sink.
 * The group may have rebalanced meanwhile, and another task may be writing newer records of the
 * same partitions.
 */
public final class StallDetector {
  private static final Logger log = LoggerFactory.getLogger(StallDetector.class);

  /**
   * A longer time than this between two checks is a stall. It is half the shortest session timeout
   * that a broker allows by default.
   */
  private static final long STALL_MS = 3_000;

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private long lastCheckAt;

  public StallDetector(
      DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
  }

  /**
   * Makes every partition check its ownership again if more than {@link #STALL_MS} has passed since
   * this method was last called.
   */
  public void checkForStall() {
    long now = context.now();
    if (now - lastCheckAt > STALL_MS) {
      if (lastCheckAt > 0) {
        log.debug(
            "The task stalled for {} ms, so it checks that it still owns its partitions before it calls the sink",
            now - lastCheckAt);
      }
      partitions.forEach(partition -> partition.ownership().requireRecheck());
      context.wakeAt(0);
    }
    lastCheckAt = now;
  }

  /**
   * Whether the sink may be called now, which it may not while a partition's ownership is in doubt.
   */
  public boolean mayWrite() {
    checkForStall();
    return partitions.stream().noneMatch(PartitionState::awaitsRecheck);
  }
}
