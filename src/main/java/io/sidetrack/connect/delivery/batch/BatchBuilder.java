package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.batch.BatchDispatcher.Dispatch;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.DeliveryConfig;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;

/**
 * Collects the records for one {@code put} into one subtask, and converts them as they are offered.
 *
 * <p>It converts the records of other subtasks too, because only the converted record shows whether
 * it keeps its place, and so whether the batch may pass it. No batch passes a record that is
 * neither converted nor done. So whichever batch first meets a record that cannot be converted may
 * set it aside: no later record of its key can be in the sink.
 */
final class BatchBuilder<R> implements RecordSupplier.Batch<R> {
  final List<PendingRecord<R>> records = new ArrayList<>();
  Dispatch dispatch = Dispatch.NOTHING_OFFERED;

  private final BatchDispatcher<R> dispatcher;
  private final TopicContext<R> topic;
  private final int subtask;
  private final int maxRecords;
  private final long maxBytes;
  private final long deadline;
  private long bytes;
  private int offered;
  private boolean hasPassedRecords;

  BatchBuilder(BatchDispatcher<R> dispatcher, int subtask, int wantedSize, long deadline) {
    this.dispatcher = dispatcher;
    this.topic = dispatcher.topic;
    this.subtask = subtask;
    this.deadline = deadline;
    // Concurrent batches together take half of the window. The other half lets a subtask that has
    // finished go on, while the slowest still keeps the source position from moving.
    int share = topic.inFlight().isConcurrent() ? 2 * topic.inFlight().subtaskCount() : 1;
    DeliveryConfig config = topic.task().config();
    maxRecords = Math.min(wantedSize, config.maxBatchRecords() / share);
    maxBytes = config.maxBatchBytes() / share;
  }

  @Override
  public boolean passes(PendingRecord<R> pending) {
    boolean passes = pending.prepared() != null && !pending.mustKeepPlace() && !isOwn(pending);
    hasPassedRecords |= passes;
    return passes;
  }

  private boolean isOwn(PendingRecord<R> pending) {
    return topic.inFlight().subtaskOf(pending) == subtask;
  }

  @Override
  public boolean offer(PendingRecord<R> pending) {
    if (pending.isLeftToItsSubtask() && !isOwn(pending)) {
      return false;
    }
    boolean knownInPlace = pending.mustKeepPlace();
    ClassifiedError refusal = topic.preparer().convertAndTransform(pending);
    if (refusal == null && !pending.done() && passes(pending)) {
      return !isLate();
    }
    if (!pending.done() && pending.mustKeepPlace() && !admitsInPlace(pending)) {
      noteOffered(pending.done() || !knownInPlace);
      return false;
    } else if (refusal != null) {
      return handleConversionFailure(pending, refusal);
    }
    noteOffered(true);
    if (!pending.done()) {
      records.add(pending);
      bytes += pending.record().bytes().size();
    }
    return records.size() < maxRecords && bytes < maxBytes && !isLate() && !pending.mustKeepPlace();
  }

  private boolean admitsInPlace(PendingRecord<R> pending) {
    return dispatcher.admitsInPlace(pending)
        && records.isEmpty()
        && !hasPassedRecords
        && dispatcher.mayPutAfterAllSubtasks(pending);
  }

  private void noteOffered(boolean handled) {
    if (handled && dispatch == Dispatch.NOTHING_OFFERED) {
      dispatch = Dispatch.NOTHING_TRIED;
    }
  }

  private boolean isLate() {
    if (++offered % 16 != 0 || topic.task().now() <= deadline) {
      return false;
    }
    noteOffered(true);
    return true;
  }

  private boolean handleConversionFailure(PendingRecord<R> pending, ClassifiedError error) {
    boolean goesNext = records.isEmpty() && (isOwn(pending) || pending.mustKeepPlace());
    if (!goesNext
        && (error.verdict() == Verdict.FAIL || dispatcher.mayStopDelivery(pending, error))) {
      // This record may stop delivery, so its subtask's earlier records are sent first. It stays
      // with the supplier, and is converted again for that subtask's next batch.
      pending.leaveToItsSubtask();
      return false;
    }
    if (!records.isEmpty() || hasPassedRecords) {
      // Reset the count of dead letters in a row, so that no false flood is reported. Conversion
      // failures are dead-lettered before the rest of their batch is put, so they can look
      // consecutive although good records lie between them.
      topic.history().resetDeadLetterRun();
    }
    dispatch = Dispatch.TRIED;
    dispatcher.skipOrHandleFailure(pending, error);
    return pending.done();
  }
}
