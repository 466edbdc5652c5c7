package io.sidetrack.connect.delivery.batch;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one batch that a task has in the sink. The batch stays here until the sink has confirmed or
 * failed it, or until {@code sidetrack.confirm.timeout} has passed.
 *
 * <p>Any call to the sink may write, and a task that has stalled may no longer own its partitions.
 * So this class checks for a stall before and after each call.
 */
public final class InFlightBatch<R> {
  private final DeliveryContext context;
  private final SinkAdapter<R> sink;
  private final StallDetector stalls;
  private @Nullable Put<R> current;
  private long nextCheckAt;

  private record Put<R>(List<PendingRecord<R>> batch, Consumer<BatchResult> onResult, long since) {}

  public InFlightBatch(DeliveryContext context, SinkAdapter<R> sink, StallDetector stalls) {
    this.context = context;
    this.sink = sink;
    this.stalls = stalls;
  }

  /**
   * Whether a batch is in the sink. The batch was built from the current cases, so no case may be
   * changed in a way that affects ordering until the batch has a result.
   */
  public boolean isInSink() {
    return current != null;
  }

  /**
   * Puts the batch, and passes the result to {@code onResult} once there is one. It does nothing if
   * the task stalled while it built the batch; the records stay with their supplier.
   */
  void deliver(List<PendingRecord<R>> batch, Consumer<BatchResult> onResult) {
    if (!stalls.mayWrite()) {
      return;
    }
    List<R> records = new ArrayList<>(batch.size());
    for (PendingRecord<R> pending : batch) {
      records.add(requireNonNull(pending.prepared()));
    }
    BatchResult result = sink.deliver(records);
    handleResult(new Put<>(batch, onResult, context.now()), result);
  }

  /** Puts one record as a probe, in the way that {@link #deliver} puts a batch. */
  public void probe(PendingRecord<R> probe, Consumer<BatchResult> onResult) {
    if (stalls.mayWrite()) {
      BatchResult result = sink.probe(requireNonNull(probe.prepared()));
      handleResult(new Put<>(List.of(probe), onResult, context.now()), result);
    }
  }

  /**
   * Tries again to get a result for an unconfirmed batch. If the sink's task was still starting,
   * this puts the batch. Otherwise it asks again whether the sink's {@code preCommit} covers the
   * batch.
   */
  public void putOrPollConfirmation() {
    if (current != null && context.isDueElseWakeAt(nextCheckAt) && stalls.mayWrite()) {
      handleResult(current, sink.putOrPollConfirmation());
    }
  }

  /**
   * Forgets the batch if it has records of a partition that is revoked or lost. Its records from
   * other partitions are put again.
   */
  public void abandon(PartitionState<R> partition) {
    if (current != null
        && current.batch().stream().anyMatch(pending -> pending.partition() == partition)) {
      current.batch().forEach(pending -> pending.markMaybeApplied());
      noteIfStalled(current.batch());
      current = null;
    }
  }

  private void noteIfStalled(List<PendingRecord<R>> batch) {
    stalls.checkForStall();
    for (PendingRecord<R> pending : batch) {
      if (!pending.partition().ownership().hasPassedRecheck()) {
        pending.partition().noteStalledPut(pending.record().origin());
      }
    }
  }

  private void handleResult(Put<R> put, BatchResult result) {
    current = null;
    noteIfStalled(put.batch());
    long now = context.now();
    long waited = now - put.since();
    if (!(result instanceof BatchResult.Unconfirmed)) {
      put.onResult().accept(result);
    } else if (waited >= context.config().confirmTimeout().toMillis()) {
      put.onResult()
          .accept(
              new BatchResult.Failed(
                  InternalHoldReasons.NEVER_CONFIRMED, BatchResult.Failed.NO_HINT));
    } else {
      current = put;
      nextCheckAt = now + 1 + waited / 4;
      context.wakeAt(nextCheckAt);
    }
  }
}
