package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends records to the sink one batch at a time, and splits a failed batch until one record fails
 * alone. The subclass decides what happens to that record: {@code SourceDispatcher} for source
 * records, and {@code RetryDispatcher} for cases.
 *
 * <p>A record is treated as bad only if it failed alone or the sink reported it. A record that is
 * neither confirmed nor set aside stays with its supplier. Each batch is built anew from the
 * supplier, so the ordering rules are applied again after every failure.
 */
public abstract class BatchDispatcher<R> {
  private static final Logger log = LoggerFactory.getLogger(BatchDispatcher.class);

  /**
   * If the sink has confirmed a record within this time, a failed batch is split without beginning
   * a hold, unless its error says that the whole sink is down.
   */
  private static final long RECENT_MS = 2_000;

  protected final TopicContext<R> topic;
  protected final DeliveryContext context;
  protected final FailureRouter<R> router;
  protected final BatchBisector bisector = new BatchBisector();
  private long notBefore;

  protected BatchDispatcher(TopicContext<R> topic, FailureRouter<R> router) {
    this.topic = topic;
    this.context = topic.task();
    this.router = router;
  }

  /** Sends at most one batch to the sink, and returns whether there was any record to handle. */
  public abstract boolean deliverNextBatch(long deadline);

  /**
   * Handles a record that failed alone or that the sink reported. It is not called for a record
   * that an operator has asked to skip.
   */
  protected abstract void handleFailure(PendingRecord<R> pending, ClassifiedError classifiedError);

  /** Begins a hold, because a batch of several records failed with what may be an outage. */
  protected abstract void holdForBatch(ClassifiedError classifiedError);

  /**
   * Whether a record that no other record of its partition may pass, such as a truncate, may join
   * the batch being built. The subclass may also hold the record's partition, or send the record to
   * the DLQ.
   *
   * @param alone whether the batch has no other record
   */
  protected abstract boolean admitsInPlace(PendingRecord<R> pending, boolean alone);

  /**
   * Whether this error could lead to a hold or a blocking retry, in place of setting the record
   * aside.
   */
  protected abstract boolean mayStopDelivery(
      PendingRecord<R> pending, ClassifiedError classifiedError);

  /** Takes note of a record that the sink has confirmed, before its case is closed. */
  protected abstract void onConfirmed(PendingRecord<R> pending);

  /**
   * Ends the hold that {@link #holdForBatch} began. The hold stays if a single record has since
   * failed alone and is now its cause.
   */
  protected abstract void endBatchHold();

  /**
   * Whether the sink is free, no other dispatcher is waiting out an outage, and the back-off is
   * over.
   */
  protected final boolean mayCallSink() {
    return !topic.inFlight().isInSink()
        && topic.breaker().admits(this)
        && context.isDueElseWakeAt(notBefore);
  }

  protected final void pauseFor(long millis) {
    notBefore = context.now() + millis;
    context.wakeAt(notBefore);
  }

  protected final void endPause() {
    notBefore = 0;
  }

  /** The result of building a batch. */
  protected enum Dispatch {
    /** The supplier offered no record. */
    NOTHING_OFFERED,
    /**
     * Records were offered, but each was dropped by a transform, left for later, or set aside
     * untried.
     */
    NOTHING_TRIED,
    /** The sink got a batch, or a converter or transform refused a record. */
    TRIED
  }

  /** Makes a batch of the records that {@code supplier} offers, and delivers it. */
  protected final Dispatch dispatchBatch(RecordSupplier<R> supplier, long deadline) {
    Batch batch = new Batch(deadline);
    supplier.fill(batch::offer);
    if (!batch.records.isEmpty()) {
      topic.inFlight().deliver(batch.records, result -> handleBatchResult(batch.records, result));
      return Dispatch.TRIED;
    }
    return batch.dispatch;
  }

  /** The records for one {@code put}, converted as they are offered. */
  private final class Batch {
    final List<PendingRecord<R>> records = new ArrayList<>();
    Dispatch dispatch = Dispatch.NOTHING_OFFERED;
    private final int limit =
        Math.min(bisector.nextBatchSize(), context.config().maxBatchRecords());
    private final long deadline;
    private long bytes;
    private int offered;

    Batch(long deadline) {
      this.deadline = deadline;
    }

    /**
     * Converts the record and adds it to the batch, or handles its failure to convert. Returns
     * whether the batch can take another record.
     */
    boolean offer(PendingRecord<R> pending) {
      if (dispatch == Dispatch.NOTHING_OFFERED) {
        dispatch = Dispatch.NOTHING_TRIED;
      }
      ClassifiedError refusal = topic.preparer().convertAndTransform(pending);
      if (!pending.done()
          && pending.mustKeepPlace()
          && !admitsInPlace(pending, records.isEmpty())) {
        return false;
      }
      if (refusal != null) {
        return handleConversionFailure(pending, refusal);
      }
      if (!pending.done()) {
        records.add(pending);
        bytes += pending.record().bytes().size();
      }
      boolean late = ++offered % 16 == 0 && context.now() > deadline;
      return records.size() < limit
          && bytes < context.config().maxBatchBytes()
          && !late
          && !pending.mustKeepPlace();
    }

    private boolean handleConversionFailure(
        PendingRecord<R> pending, ClassifiedError classifiedError) {
      if (!records.isEmpty()) {
        // This record may stop delivery, so the records before it are sent first. It stays with the
        // supplier, and is converted again for the next batch.
        if (classifiedError.verdict() == Verdict.FAIL
            || mayStopDelivery(pending, classifiedError)) {
          return false;
        }
        // Reset the count of dead letters in a row, so that no false flood is reported. Conversion
        // failures are dead-lettered before the rest of their batch is put, so they can look
        // consecutive although good records lie between them.
        topic.history().resetDeadLetterRun();
      }
      dispatch = Dispatch.TRIED;
      skipOrHandleFailure(pending, classifiedError);
      return pending.done();
    }
  }

  private void handleBatchResult(List<PendingRecord<R>> batch, BatchResult result) {
    if (result instanceof BatchResult.Failed failed) {
      handleFailedBatch(batch, failed.classifiedError(), failed.hint());
    } else if (result instanceof BatchResult.Reported reported) {
      handleReportedRecords(batch, reported);
    } else {

      markConfirmed(batch);
      bisector.noteConfirmed(batch.size());
      endBatchHold();
    }
  }

  /** Takes note of records that the sink has confirmed. */
  protected final void markConfirmed(List<PendingRecord<R>> records) {
    topic.provenCauses().dropLapsed();
    long now = context.now();
    String noted = null;
    for (PendingRecord<R> pending : records) {
      // Update the history only when the sink topic changes. The history needs only one
      // confirmation for each sink topic, and nearly every batch has just one.
      String sinkTopic = topic.preparer().sinkTopicOf(pending);
      if (!sinkTopic.equals(noted)
          && topic.history().noteConfirmed(now, sinkTopic, topic.preparer().operationOf(pending))) {
        noted = sinkTopic;
      }
      pending.markDone();
      pending.partition().noteDelivery(now);
      onConfirmed(pending);
      pending.partition().caseManager().onConfirmed(pending);
    }
    topic.partitions().forEach(PartitionState::onSinkConfirmed);
    context.metrics().add(DeliveryMetrics.Counter.DELIVERED, records.size());
  }

  private void handleFailedBatch(
      List<PendingRecord<R>> batch, ClassifiedError classifiedError, int hint) {
    if (batch.size() == 1) {
      bisector.reset();
      skipOrHandleFailure(batch.get(0), classifiedError);
      endBatchHold();
    } else {

      if (sinkMayBeDown(classifiedError)) {
        // Try the first record alone next. In an outage it fails too, which saves a call to the
        // sink for each halving of the batch.
        logSplit(
            batch,
            classifiedError,
            "The error may be an outage, so the first record is tried alone");
        bisector.noteFailed(batch.size(), 0);
        holdForBatch(classifiedError);
      } else {
        logSplit(
            batch,
            classifiedError,
            hint >= 0 && hint < batch.size()
                ? "The sink's error gives the position of "
                    + batch.get(hint).origin()
                    + " in the batch, so the batch is split there"
                : "The batch is halved, to find a record that fails alone");
        bisector.noteFailed(batch.size(), hint);
        endBatchHold();
      }
    }
  }

  private void logSplit(
      List<PendingRecord<R>> batch, ClassifiedError classifiedError, String nextStep) {
    log.debug(
        "A batch of {} records, from {} to {}, failed with the error {}. {}",
        batch.size(),
        batch.get(0).origin(),
        batch.get(batch.size() - 1).origin(),
        LogText.codeOf(classifiedError.failure()),
        nextStep);
  }

  private boolean sinkMayBeDown(ClassifiedError classifiedError) {
    return classifiedError.trait() == ClassifiedError.Trait.WHOLE_SINK
        || (classifiedError.verdict() == Verdict.HOLD
            && !topic.history().sinkWorkedSince(context.now() - RECENT_MS));
  }

  /**
   * Handles a batch from which the sink reported some records to its {@code ErrantRecordReporter}.
   *
   * <p>Each record counts as confirmed or failed, as the sink said. The exception is a record that
   * follows an unfinished record of the same key: it is sent again, in order. The sink either
   * applied that later record too early, or refused it because the earlier record is missing.
   */
  private void handleReportedRecords(List<PendingRecord<R>> batch, BatchResult.Reported reported) {

    Set<PartitionKey> unfinishedKeys = new HashSet<>();
    boolean ordered = context.config().ordering() != Ordering.NONE;
    boolean stopped = false;
    boolean moved = false;
    for (int i = 0; i < batch.size(); i++) {
      PendingRecord<R> pending = batch.get(i);
      ClassifiedError classifiedError = reported.failures().get(i);
      boolean behind =
          pending.isBlocked(context.keys())
              || (!unfinishedKeys.isEmpty() && unfinishedKeys.contains(keyOf(pending)));
      if (classifiedError == null && !reported.skipped().contains(i)) {
        if (behind) {
          log.debug(
              "{} is put again later, because the sink applied it ahead of an earlier record of its key",
              pending.origin());
        } else {
          markConfirmed(List.of(pending));
          bisector.noteConfirmed(1);
        }
      } else if (classifiedError != null && !behind && !stopped) {
        skipOrHandleFailure(pending, classifiedError);
        stopped = !pending.done();
      }
      moved |= pending.done();
      if (ordered && !pending.done() && pending.record().bytes().key() != null) {
        unfinishedKeys.add(keyOf(pending));
      }
    }
    if (!moved && !stopped) {
      handleFailedBatch(batch, InternalHoldReasons.ONLY_SKIPPED, BatchResult.Failed.NO_HINT);
    } else {
      endBatchHold();
    }
  }

  private record PartitionKey(TopicPartition source, long keyHash) {}

  private PartitionKey keyOf(PendingRecord<R> pending) {
    return new PartitionKey(pending.partition().source(), pending.keyHash(context.keys()));
  }

  private void skipOrHandleFailure(PendingRecord<R> pending, ClassifiedError classifiedError) {
    AcceptedSkip skip =
        pending.partition().skips().find(pending.slot(), classifiedError.failure().fingerprint());
    if (skip == null) {
      handleFailure(pending, classifiedError);
    } else {
      router.deadLetterSkippedRecord(pending, classifiedError, skip);
    }
    if (pending.prepared() != null && pending.done()) {
      bisector.noteBadRecordFound();
    }
  }
}
