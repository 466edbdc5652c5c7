package io.sidetrack.connect.delivery.batch;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.EarlierPuts;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one batch that a subtask has in the sink. The batch stays here until the sink has confirmed
 * or failed it, or has left it unconfirmed for {@code sidetrack.confirm.timeout}. Time that the
 * sink spends inside a long call does not count, because such a call may still write.
 *
 * <p>Any call to the sink may write, and a task that has stalled may no longer own its partitions.
 * So this class checks for a stall before and after each call.
 */
final class InFlightBatch<R> {
  private static final Logger log = LoggerFactory.getLogger(InFlightBatch.class);

  private final DeliveryContext context;
  private final SinkSubtask<R> sink;
  private final StallDetector stalls;
  private final Listener listener;

  private @Nullable Put<R> current;
  private long nextCheckAt;

  /** Is told of each answer from the sink, and of a batch that is given up. */
  interface Listener {
    void onAnswer(boolean handedOver);
  }

  /** A call that has lasted so long that an operator must be told. */
  record BlockedCall(ClassifiedError reason, long beganAt) {}

  private static final class Put<R> {
    final List<PendingRecord<R>> batch;
    final Consumer<BatchResult> onResult;

    /** When the sink last answered that the batch is unconfirmed; null during a long call. */
    @Nullable Long unconfirmedAt;

    long unconfirmedMs;

    boolean inCall;
    long callBeganAt;
    @Nullable ClassifiedError blocked;

    /** Whether the result will be ignored, so that only the end of the call is awaited. */
    boolean abandoned;

    /** Whether another task now owns a partition of the batch. */
    boolean lost;

    Put(List<PendingRecord<R>> batch, Consumer<BatchResult> onResult) {
      this.batch = batch;
      this.onResult = onResult;
    }

    boolean hasRecordsOf(TopicPartition source) {
      return batch.stream().anyMatch(pending -> pending.partition().source().equals(source));
    }
  }

  InFlightBatch(
      DeliveryContext context, SinkSubtask<R> sink, StallDetector stalls, Listener listener) {
    this.context = context;
    this.sink = sink;
    this.stalls = stalls;
    this.listener = listener;
  }

  boolean isInSink() {
    return current != null;
  }

  boolean isInCall() {
    return current != null && current.inCall && !current.lost;
  }

  @Nullable BlockedCall blockedCall() {
    return current == null || current.blocked == null
        ? null
        : new BlockedCall(current.blocked, current.callBeganAt);
  }

  /**
   * Puts the batch, and passes the result to {@code onResult} once there is one. It does nothing if
   * the task stalled while it built the batch; the records stay with their supplier.
   */
  void deliver(List<PendingRecord<R>> batch, Consumer<BatchResult> onResult) {
    if (!stalls.mayWrite()) {
      return;
    }
    List<R> records = PendingRecord.preparedOf(batch);
    ask(new Put<>(batch, onResult), () -> sink.deliver(records));
  }

  /** Puts one record as a probe, in the way that {@link #deliver} puts a batch. */
  void probe(PendingRecord<R> probe, Consumer<BatchResult> onResult) {
    if (stalls.mayWrite()) {
      ask(new Put<>(List.of(probe), onResult), () -> sink.probe(requireNonNull(probe.prepared())));
    }
  }

  /**
   * Makes sure that no batch that has failed or was given up can still be written, and returns
   * whether that is so by now. Until then the subtask counts as having an empty batch in the sink.
   */
  boolean stopUnconfirmedWrites() {
    if (!stalls.mayWrite()) {
      return false;
    }
    ask(new Put<>(List.of(), result -> {}), sink::stopUnconfirmedWrites);
    return current == null;
  }

  /**
   * Tries again to get a result for a pending batch. If the sink's task was still starting, this
   * puts the batch. Otherwise it looks at the call that is under way, or asks again whether the
   * sink's {@code preCommit} covers the batch. While the connector is paused, it only takes the
   * result of a call that is under way.
   */
  void pollResult() {
    Put<R> put = current;
    if (put == null || put.lost) {
      return;
    }
    if (context.isPaused() && !put.inCall) {
      giveUpUnlessPut();
    } else if (context.isDueElseWakeAt(nextCheckAt) && stalls.mayWrite()) {
      if (put.batch.isEmpty()) {
        ask(put, sink::stopUnconfirmedWrites);
      } else {
        ask(put, context.isPaused() ? sink::pollWithoutPutting : sink::putOrPollConfirmation);
      }
    }
  }

  /** A batch that only waits for a start must not keep operators' requests waiting in a pause. */
  private void giveUpUnlessPut() {
    if (!sink.wasLastBatchPut()) {
      log.debug(
          "The connector is paused, so the batch that waits for the sink's start is given up");
      current = null;
      listener.onAnswer(false);
    }
  }

  /**
   * Gives up the batch if it has records of a partition that is lost or that the consumer reads
   * again. Its records from other partitions are put again, but only once a call that is under way
   * has returned.
   *
   * <p>The sink is not asked again about a lost partition, because that could put its records. The
   * batch then stays until the worker revokes the partition.
   */
  void abandon(PartitionState<R> partition) {
    Put<R> put = current;
    if (put == null || !put.hasRecordsOf(partition.source())) {
      return;
    }
    if (!put.inCall) {
      forget(partition);
    } else if (!put.abandoned || (partition.lost() && !put.lost)) {
      log.debug(
          "The batch in the sink has records of {}, so its result will be ignored. Its call is still awaited",
          partition.source());
      put.abandoned = true;
      put.batch.forEach(PendingRecord::markPut);
    }
    if (put.inCall && partition.lost()) {
      put.lost = true;
      // The call outlasts this task's ownership, so it may write behind the next owner.
      put.batch.stream()
          .map(PendingRecord::origin)
          .filter(origin -> origin.topicPartition().equals(partition.source()))
          .forEach(partition::noteStalledPut);
    }
  }

  /**
   * Forgets the batch if it has records of this partition. Call it for a revoked partition, once
   * the sink has closed that partition and so has no call under way.
   */
  void forget(PartitionState<R> partition) {
    if (current != null && current.hasRecordsOf(partition.source())) {
      if (sink.wasLastBatchPut()) {
        current.batch.forEach(PendingRecord::markPut);
      }
      noteIfStalled(current.batch);
      current = null;
      listener.onAnswer(true);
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

  private void ask(Put<R> put, Supplier<BatchResult> call) {
    long askedAt = context.now();
    context.metrics().enterSink(askedAt);
    BatchResult result = call.get();
    current = null;
    noteIfStalled(put.batch);
    boolean inCall = result instanceof BatchResult.InCall || result instanceof BatchResult.Blocked;
    if (inCall) {
      awaitCall(put, result, askedAt);
    } else {
      put.inCall = false;
      put.blocked = null;
    }
    listener.onAnswer(false);
    if (inCall || put.abandoned) {
      return;
    }
    if (result.isPending()) {
      awaitConfirmation(put);
    } else {
      finish(put, result);
    }
  }

  private void awaitCall(Put<R> put, BatchResult result, long askedAt) {
    if (put.unconfirmedAt != null) {
      put.unconfirmedMs += askedAt - put.unconfirmedAt;
      put.unconfirmedAt = null;
    }
    ClassifiedError blocked =
        result instanceof BatchResult.Blocked call ? call.classifiedError() : null;
    // If a call was blocked and none is now, it has returned and the batch's next call has begun.
    if (!put.inCall || (put.blocked != null && blocked == null)) {
      put.callBeganAt = askedAt;
    }
    put.blocked = blocked;
    put.inCall = true;
    // The adapter does the waiting, so any pause here would leave the sink idle.
    keepUntil(put, 0);
  }

  private void awaitConfirmation(Put<R> put) {
    long now = context.now();
    if (put.unconfirmedAt != null) {
      put.unconfirmedMs += now - put.unconfirmedAt;
    }
    put.unconfirmedAt = now;
    if (put.unconfirmedMs >= context.config().confirmTimeout().toMillis()) {
      finish(
          put,
          new BatchResult.Failed(InternalHoldReasons.NEVER_CONFIRMED, BatchResult.Failed.NO_HINT));
    } else {
      keepUntil(put, now + 1 + put.unconfirmedMs / 4);
    }
  }

  private void keepUntil(Put<R> put, long nextCheck) {
    current = put;
    context.metrics().enterSink(context.now());
    nextCheckAt = nextCheck;
    context.wakeAt(nextCheck);
  }

  private void finish(Put<R> put, BatchResult result) {
    if (!(result instanceof BatchResult.Failed) || sink.wasLastBatchPut()) {
      for (int i = 0; i < put.batch.size(); i++) {
        if (mayHaveWritten(result, i, put.batch.size())) {
          put.batch.get(i).markPut();
        }
      }
    }
    put.onResult.accept(result);
  }

  /** Whether a put with this result may have written the record at that index of its batch. */
  private static boolean mayHaveWritten(BatchResult result, int index, int batchSize) {
    ClassifiedError ownError = null;
    if (result instanceof BatchResult.Reported reported) {
      if (reported.skipped().contains(index)) {
        return false;
      }
      ownError = reported.failures().get(index);
    } else if (result instanceof BatchResult.Failed failed && batchSize == 1) {
      ownError = failed.classifiedError();
    }
    return ownError == null || !EarlierPuts.rulesOutWrite(ownError);
  }
}
