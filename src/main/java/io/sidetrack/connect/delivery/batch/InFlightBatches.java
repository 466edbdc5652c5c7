package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.BlockedCallHold;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.partition.StallDetector;
import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.event.HoldEvents;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The batches that a task has in the sink, at most one in each subtask.
 *
 * <p><b>Key order:</b> all the records and cases of one key go to the same subtask. So a key is
 * never in two batches at once, and the result of a batch changes only cases whose keys no other
 * batch has.
 *
 * <p><b>Exclusive batches:</b> a try during a hold, and a record that keeps its place, must be the
 * only batch in the sink. A dispatcher that has such a batch joins a queue, and no other batch is
 * put until the sink is idle and that dispatcher has had its turn. The others then get one round
 * before the next exclusive batch, so that a held topic does not stop the other topics. A
 * <em>round</em> offers each free subtask to each dispatcher once.
 */
public final class InFlightBatches<R> {
  private static final Logger log = LoggerFactory.getLogger(InFlightBatches.class);

  private final DeliveryContext context;
  private final BlockedCallHold blockedHold;
  private final List<InFlightBatch<R>> subtasks;

  private final Set<Object> waitingForExclusiveUse = new LinkedHashSet<>();

  /** Whether the last batch that was put is an exclusive one, which may have its result by now. */
  private boolean lastBatchIsExclusive;

  private boolean sharedRoundIsDue;

  public InFlightBatches(
      DeliveryContext context,
      SinkAdapter<R> sink,
      StallDetector stalls,
      BlockedCallHold blockedHold) {
    this.context = context;
    this.blockedHold = blockedHold;
    subtasks =
        sink.subtasks().stream()
            .map(subtask -> new InFlightBatch<>(context, subtask, stalls, this::onAnswer))
            .toList();
  }

  public int subtaskCount() {
    return subtasks.size();
  }

  public boolean isConcurrent() {
    return subtasks.size() > 1;
  }

  int subtaskOf(PendingRecord<R> pending) {
    return isConcurrent() ? pending.subtask(context.keys(), subtasks.size()) : 0;
  }

  /**
   * Whether no batch is in the sink. A batch is built from the current cases, so an operator's
   * request may change a case only while this is so.
   */
  public boolean isIdle() {
    return subtasks.stream().noneMatch(InFlightBatch::isInSink);
  }

  public boolean isBusy(int subtask) {
    return subtasks.get(subtask).isInSink();
  }

  public boolean hasCallUnderWay() {
    return subtasks.stream().anyMatch(InFlightBatch::isInCall);
  }

  /** Whether the dispatcher may put a batch into this subtask, beside those of other subtasks. */
  boolean mayPut(int subtask, Object dispatcher) {
    return !isBusy(subtask)
        && !hasExclusiveBatch()
        && (waitingForExclusiveUse.isEmpty() || sharedRoundIsDue || hasTurn(dispatcher));
  }

  /** Whether the dispatcher may put an exclusive batch now. If not, it joins the queue for that. */
  boolean mayPutExclusively(Object dispatcher) {
    if (!isConcurrent()) {
      return isIdle();
    }
    if (waitingForExclusiveUse.add(dispatcher) && !isIdle()) {
      log.debug("The next batch must be alone in the sink, so it waits for every subtask");
    }
    return hasTurn(dispatcher);
  }

  private boolean hasTurn(Object dispatcher) {
    return !sharedRoundIsDue
        && isIdle()
        && waitingForExclusiveUse.iterator().next().equals(dispatcher);
  }

  private boolean hasExclusiveBatch() {
    return lastBatchIsExclusive && !isIdle();
  }

  /** Ends a round. A dispatcher that did not use its exclusive turn loses it. */
  public void endRound() {
    if (hasExclusiveBatch()) {
      return;
    }
    if (sharedRoundIsDue) {
      sharedRoundIsDue = false;
    } else if (isIdle()) {
      endTurn();
    }
    if (!waitingForExclusiveUse.isEmpty() && isIdle()) {
      context.wakeAt(0);
    }
  }

  private void endTurn() {
    waitingForExclusiveUse.stream().findFirst().ifPresent(waitingForExclusiveUse::remove);
  }

  /**
   * Whether no subtask but the record's own can still write a record of a batch that has failed or
   * was given up. The record's own subtask sees to that itself, before its next put.
   */
  boolean haveOthersStoppedWriting(PendingRecord<R> pending) {
    boolean stopped = true;
    for (int i = 0; i < subtasks.size(); i++) {
      stopped &= i == subtaskOf(pending) || subtasks.get(i).stopUnconfirmedWrites();
    }
    return stopped;
  }

  /** Puts a batch whose records belong to one subtask. */
  void deliver(List<PendingRecord<R>> batch, boolean exclusive, Consumer<BatchResult> onResult) {
    beginBatch(batch.get(0), exclusive).deliver(batch, onResult);
  }

  /** Puts one record as a probe, which is an exclusive batch. */
  void probe(PendingRecord<R> probe, Consumer<BatchResult> onResult) {
    beginBatch(probe, true).probe(probe, onResult);
  }

  private InFlightBatch<R> beginBatch(PendingRecord<R> first, boolean exclusive) {
    lastBatchIsExclusive = exclusive;
    if (exclusive && isConcurrent()) {
      endTurn();
      sharedRoundIsDue = true;
    }
    return subtasks.get(subtaskOf(first));
  }

  /** Asks each subtask about its batch, and handles the results that have come. */
  public void pollResults() {
    subtasks.forEach(InFlightBatch::pollResult);
  }

  /** See {@link InFlightBatch#abandon}. */
  public void abandon(PartitionState<R> partition) {
    subtasks.forEach(subtask -> subtask.abandon(partition));
  }

  /** See {@link InFlightBatch#forget}. */
  public void forget(PartitionState<R> partition) {
    subtasks.forEach(subtask -> subtask.forget(partition));
  }

  /**
   * Keeps the time in the sink, and the one hold for blocked calls, up to date. The hold is about
   * the call that has been blocked for longest.
   */
  private void onAnswer(boolean handedOver) {
    InFlightBatch.BlockedCall longest = null;
    for (InFlightBatch<R> subtask : subtasks) {
      InFlightBatch.BlockedCall call = subtask.blockedCall();
      if (call != null && (longest == null || call.beganAt() < longest.beganAt())) {
        longest = call;
      }
    }
    if (longest == null) {
      blockedHold.end(handedOver ? HoldEvents.HANDED_OVER : "the sink's call has returned");
    } else {
      blockedHold.beginOrUpdate(longest.reason(), longest.beganAt());
    }
    if (isIdle()) {
      context.metrics().leaveSink(context.now());
    }
  }
}
