package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.Collection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks for a commit soon after the task has made progress. The tools see progress only in the
 * checkpoints and the committed offsets, and with the worker's own commits, which are a minute
 * apart by default, a busy task would look stalled.
 *
 * <p>The first progress after a quiet interval is committed at once, and further progress once in
 * each interval. A task that makes no progress asks for nothing.
 */
final class ProgressCommitter {
  private static final Logger log = LoggerFactory.getLogger(ProgressCommitter.class);
  private static final long INTERVAL_MS = 15_000;

  private final DeliveryContext context;
  private final Collection<? extends PartitionState<?>> partitions;
  private boolean uncommitted;
  private long progressedAt;
  private long nextRequest;

  ProgressCommitter(DeliveryContext context, Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.partitions = partitions;
  }

  void requestCommitIfDue() {
    long now = context.now();
    boolean progressed = false;
    for (PartitionState<?> partition : partitions) {
      progressed |= partition.takeProgress();
    }
    if (progressed) {
      nextRequest = now - progressedAt >= INTERVAL_MS ? now : nextRequest;
      progressedAt = now;
      uncommitted = true;
    }
    if (uncommitted && context.isDueElseWakeAt(nextRequest)) {
      log.debug("Asking for a commit, so that the task's progress shows in Kafka");
      context.setCommitWanted(true);
      uncommitted = false;
      nextRequest = now + INTERVAL_MS;
    }
  }
}
