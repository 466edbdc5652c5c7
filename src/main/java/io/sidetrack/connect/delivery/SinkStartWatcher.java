package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the whole sink until it has started for the first time, whether or not records wait. A
 * later start follows a failed batch, and the dispatcher of that batch holds for it.
 *
 * <p>The hold begins only once a partition's cases are loaded, so that it keeps the start time of a
 * hold that the journal shows.
 */
final class SinkStartWatcher {
  private static final Logger log = LoggerFactory.getLogger(SinkStartWatcher.class);
  private static final long CHECK_INTERVAL_MS = 50;

  private final DeliveryContext context;
  private final SinkAdapter<?> sink;
  private final HoldRegistry holds;
  private final Collection<? extends PartitionState<?>> partitions;
  private boolean started;
  private int failures;

  /** When a start that is still under way becomes a hold; null until a partition is loaded. */
  private @Nullable Long deadline;

  /** When the failed start is made again; null while a start is under way. */
  private @Nullable Long retryAt;

  SinkStartWatcher(
      DeliveryContext context,
      SinkAdapter<?> sink,
      HoldRegistry holds,
      Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.sink = sink;
    this.holds = holds;
    this.partitions = partitions;
  }

  boolean hasStarted() {
    return started;
  }

  /** Moves the start on, and begins or ends the hold. Do not call it while the task is paused. */
  void checkStart() {
    if (started || partitions.stream().noneMatch(PartitionState::loaded)) {
      return;
    }
    if (deadline == null) {
      deadline = context.now() + context.config().confirmTimeout().toMillis();
    }
    if (retryAt != null) {
      if (!context.isDueElseWakeAt(retryAt)) {
        return;
      }
      retryAt = null;
      sink.retryFirstStart();
    }
    SinkAdapter.FirstStart start = sink.pollFirstStart();
    if (start instanceof SinkAdapter.StartFailed failed) {
      long backoffMs = context.backoffMs(++failures);
      log.debug("The sink did not start, and is started again in {} ms", backoffMs);
      retryAt = context.now() + backoffMs;
      context.wakeAt(retryAt);
      holds.beginOrUpdate(HoldScope.SINK, HoldCause.of(failed.classifiedError()));
    } else if (start instanceof SinkAdapter.Starting starting) {
      context.wakeAt(context.now() + CHECK_INTERVAL_MS);
      if (context.now() >= deadline) {
        holds.beginOrUpdate(HoldScope.SINK, HoldCause.of(starting.reason()));
      }
    } else {
      log.debug("The sink has started, and has opened its partitions");
      started = true;
      holds.end(HoldScope.SINK, "the sink has started");
    }
  }
}
