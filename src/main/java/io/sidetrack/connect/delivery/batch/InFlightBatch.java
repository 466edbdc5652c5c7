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
 * Lets one batch at a time into the sink, and stays with it until there is an outcome. Any call to
 * the sink may write, so it looks for a stall before and after each.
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

  /** Whether a batch is in the sink. While one is, no case may change whom it blocks. */
  public boolean busy() {
    return current != null;
  }

  /** Does nothing if the task has stalled while it made the batch, which is then made again. */
  void deliver(List<PendingRecord<R>> batch, Consumer<BatchResult> settle) {
    if (!stalls.mayWrite()) {
      return;
    }
    List<R> records = new ArrayList<>(batch.size());
    for (PendingRecord<R> pending : batch) {
      records.add(requireNonNull(pending.prepared()));
    }
    BatchResult result = sink.deliver(records);
    handleResult(new Put<>(batch, settle, context.now()), result);
  }

  /** The same, for a probe. */
  public void probe(PendingRecord<R> probe, Consumer<BatchResult> settle) {
    if (stalls.mayWrite()) {
      BatchResult result = sink.probe(requireNonNull(probe.prepared()));
      handleResult(new Put<>(List.of(probe), settle, context.now()), result);
    }
  }

  public void checkConfirmation() {
    if (current != null && context.isTime(nextCheckAt) && stalls.mayWrite()) {
      handleResult(current, sink.checkConfirmation());
    }
  }

  /** Forgets a batch that holds records of a partition which is gone. The others are put again. */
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

  private void handleResult(Put<R> asked, BatchResult result) {
    current = null;
    noteIfStalled(asked.batch());
    long now = context.now();
    long waited = now - asked.since();
    if (!(result instanceof BatchResult.Unconfirmed)) {
      asked.onResult().accept(result);
    } else if (waited >= context.config().confirmTimeout().toMillis()) {
      asked
          .onResult()
          .accept(
              new BatchResult.Failed(
                  InternalHoldReasons.NEVER_CONFIRMED, BatchResult.Failed.NO_HINT));
    } else {
      current = asked;
      nextCheckAt = now + 1 + waited / 4;
      context.wakeAt(nextCheckAt);
    }
  }
}
