package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.FailureHistory.Overlap;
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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each subtask one batch at a time, and splits a failed batch until one record fails alone.
 * The subclass decides what happens to that record: {@code SourceDispatcher} for source records,
 * and {@code RetryDispatcher} for cases.
 *
 * <p>A record is treated as bad only if it failed alone or the sink reported it. A record that is
 * neither confirmed nor set aside stays with its supplier. Each batch is built anew from the
 * supplier, so the ordering rules are applied again after every failure.
 *
 * <p>While the dispatcher {@linkplain #isHolding holds}, each of its batches is the only one in the
 * sink. So an outage gets one try in each back-off, whatever the concurrency. The batches that were
 * in the sink when the hold began <em>predate</em> it, and say nothing about it. Their confirmed
 * records are done, and their failed records are put again after the hold.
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

  /** Each subtask searches for its own bad records. */
  private final List<BatchBisector<R>> bisectors;

  private long notBefore;

  protected BatchDispatcher(TopicContext<R> topic, FailureRouter<R> router) {
    this.topic = topic;
    this.context = topic.task();
    this.router = router;
    bisectors =
        Stream.generate(BatchBisector<R>::new).limit(topic.inFlight().subtaskCount()).toList();
  }

  /**
   * Sends at most one batch to the sink, and returns whether there was any record to handle.
   *
   * @param subtask a subtask that has no batch. An exclusive batch may go to another one.
   */
  public abstract boolean deliverNextBatch(int subtask, long deadline);

  /** Whether the last try failed with what may be an outage. */
  protected abstract boolean isHolding();

  /**
   * Handles a record that failed alone or that the sink reported. It is not called for a record
   * that an operator has asked to skip.
   */
  protected abstract void handleFailure(PendingRecord<R> pending, ClassifiedError classifiedError);

  /** Begins a hold, because a batch of several records failed with what may be an outage. */
  protected abstract void holdForBatch(int subtask, ClassifiedError classifiedError);

  /**
   * Whether a record that no other record of its partition may pass, such as a truncate, may be put
   * once it goes next. The subclass may also hold the record's partition, or send the record to the
   * DLQ.
   */
  protected abstract boolean admitsInPlace(PendingRecord<R> pending);

  /**
   * Whether this error could lead to a hold or a blocking retry, in place of setting the record
   * aside.
   */
  protected abstract boolean mayStopDelivery(
      PendingRecord<R> pending, ClassifiedError classifiedError);

  /**
   * Takes note of a record that the sink has confirmed, before its case is closed. It is not called
   * for a batch that predates the hold.
   */
  protected abstract void onConfirmed(PendingRecord<R> pending);

  /**
   * Ends the hold that {@link #holdForBatch} began. The hold stays if a single record has since
   * failed alone and is now its cause.
   */
  protected abstract void endBatchHold();

  /** Whether no other dispatcher is waiting out an outage, and the back-off is over. */
  protected final boolean isDue() {
    return topic.breaker().admits(this) && context.isDueElseWakeAt(notBefore);
  }

  /** Whether the sink can take this dispatcher's next batch. Ask only if there are records. */
  protected final boolean mayCallSink(int subtask) {
    return isHolding()
        ? topic.inFlight().mayPutExclusively(this)
        : topic.inFlight().mayPut(subtask, this);
  }

  /** Whether a record that keeps its place can be put, with no other subtask writing. */
  protected final boolean mayPutAfterAllSubtasks(PendingRecord<R> pending) {
    return topic.inFlight().mayPutExclusively(this)
        && topic.inFlight().haveOthersStoppedWriting(pending);
  }

  protected final int subtaskOf(PendingRecord<R> pending) {
    return topic.inFlight().subtaskOf(pending);
  }

  protected final BatchBisector<R> bisectorOf(int subtask) {
    return bisectors.get(subtask);
  }

  protected final void noteBadRecordFound(PendingRecord<R> pending) {
    bisectorOf(subtaskOf(pending)).noteBadRecordFound();
  }

  protected final void endSearches() {
    bisectors.forEach(BatchBisector::reset);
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

  /** Makes a batch of the subtask's records that {@code supplier} offers, and delivers it. */
  protected final Dispatch dispatchBatch(RecordSupplier<R> supplier, int subtask, long deadline) {
    boolean holding = isHolding();
    BatchBuilder<R> builder =
        new BatchBuilder<>(this, subtask, bisectorOf(subtask).nextBatchSize(), deadline);
    supplier.fill(builder);
    List<PendingRecord<R>> batch = builder.records;
    if (batch.isEmpty()) {
      return builder.dispatch;
    }
    boolean concurrent = topic.inFlight().isConcurrent();
    boolean exclusive = !concurrent || holding || batch.get(0).mustKeepPlace();
    if (concurrent) {
      topic.history().noteConcurrentPut(batch);
    }
    long putAt = context.now();
    long failuresAtPut = topic.history().failures();
    topic
        .inFlight()
        .deliver(
            batch,
            exclusive,
            result -> {
              Overlap overlap = new Overlap(putAt, topic.history().failures() - failuresAtPut);
              boolean predatesHold = !exclusive && (isHolding() || !topic.breaker().admits(this));
              handleResult(new AnsweredBatch<>(batch, overlap, predatesHold), result);
            });
    return Dispatch.TRIED;
  }

  /** Puts one record to see whether the sink works. The dispatcher must be holding. */
  protected final void dispatchProbe(PendingRecord<R> probe, Consumer<BatchResult> onResult) {
    topic.inFlight().probe(probe, onResult);
  }

  /** A batch that has a result, and what happened while it was in the sink. */
  private record AnsweredBatch<R>(
      List<PendingRecord<R>> records, Overlap overlap, boolean predatesHold) {}

  private void handleResult(AnsweredBatch<R> batch, BatchResult result) {
    if (result instanceof BatchResult.Failed failed) {
      handleFailedBatch(batch, failed.classifiedError(), failed.hint());
    } else if (result instanceof BatchResult.Reported reported) {
      handleReportedRecords(batch, reported);
    } else {
      markConfirmed(batch.records(), batch);
      bisectorOf(batch).noteConfirmed(batch.records().size());
      endHoldAfter(batch);
    }
  }

  private BatchBisector<R> bisectorOf(AnsweredBatch<R> batch) {
    return bisectorOf(subtaskOf(batch.records().get(0)));
  }

  private void endHoldAfter(AnsweredBatch<R> batch) {
    if (!batch.predatesHold()) {
      endBatchHold();
    }
  }

  protected final void markProbeConfirmed(PendingRecord<R> probe) {
    markConfirmed(List.of(probe), new AnsweredBatch<>(List.of(probe), Overlap.NONE, false));
  }

  /** Takes note of those records of the batch that the sink has confirmed. */
  private void markConfirmed(List<PendingRecord<R>> records, AnsweredBatch<R> batch) {
    topic.provenCauses().dropLapsed();
    long now = context.now();
    String noted = null;
    for (PendingRecord<R> pending : records) {
      // Update the history only when the sink topic changes. The history needs only one
      // confirmation for each sink topic, and nearly every batch has just one.
      String sinkTopic = topic.preparer().sinkTopicOf(pending);
      if (!sinkTopic.equals(noted)
          && topic
              .history()
              .noteConfirmed(
                  now, batch.overlap(), sinkTopic, topic.preparer().operationOf(pending))) {
        noted = sinkTopic;
      }
      pending.markDone();
      pending.partition().noteDelivery(now);
      if (!batch.predatesHold()) {
        onConfirmed(pending);
      }
      pending.partition().caseManager().onConfirmed(pending);
    }
    topic.partitions().forEach(PartitionState::onSinkConfirmed);
    context.metrics().add(DeliveryMetrics.Counter.DELIVERED, records.size());
  }

  private void handleFailedBatch(
      AnsweredBatch<R> answered, ClassifiedError classifiedError, int hint) {
    List<PendingRecord<R>> batch = answered.records();
    BatchBisector<R> bisector = bisectorOf(answered);
    if (answered.predatesHold()) {
      logFailedBatch(
          batch, classifiedError, "It was put before the hold began, and waits for its end");
      bisector.reset();
    } else if (batch.size() == 1) {
      bisector.reset();
      skipOrHandleFailure(batch.get(0), classifiedError);
      endBatchHold();
    } else {
      if (sinkMayBeDown(classifiedError)) {
        // Try the first record alone next. In an outage it fails too, which saves a call to the
        // sink for each halving of the batch.
        logFailedBatch(
            batch,
            classifiedError,
            "The error may be an outage, so the first record is tried alone");
        bisector.noteFailed(batch, 0);
        holdForBatch(subtaskOf(batch.get(0)), classifiedError);
      } else {
        logFailedBatch(
            batch,
            classifiedError,
            hint >= 0 && hint < batch.size()
                ? "The sink's error gives the position of "
                    + batch.get(hint).origin()
                    + " in the batch, so the batch is split there"
                : "The batch is halved, to find a record that fails alone");
        bisector.noteFailed(batch, hint);
        endBatchHold();
      }
    }
  }

  private void logFailedBatch(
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
  private void handleReportedRecords(AnsweredBatch<R> answered, BatchResult.Reported reported) {
    List<PendingRecord<R>> batch = answered.records();

    Set<PartitionKey> unfinishedKeys = new HashSet<>();
    boolean ordered = context.config().ordering() != Ordering.NONE;
    boolean stopped = answered.predatesHold();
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
          markConfirmed(List.of(pending), answered);
          bisectorOf(answered).noteConfirmed(1);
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
      handleFailedBatch(answered, InternalHoldReasons.ONLY_SKIPPED, BatchResult.Failed.NO_HINT);
    } else {
      endHoldAfter(answered);
    }
  }

  private record PartitionKey(TopicPartition source, long keyHash) {}

  private PartitionKey keyOf(PendingRecord<R> pending) {
    return new PartitionKey(pending.partition().source(), pending.keyHash(context.keys()));
  }

  final void skipOrHandleFailure(PendingRecord<R> pending, ClassifiedError classifiedError) {
    AcceptedSkip skip =
        pending.partition().skips().find(pending.slot(), classifiedError.failure().fingerprint());
    if (skip == null) {
      handleFailure(pending, classifiedError);
    } else {
      router.deadLetterSkippedRecord(pending, classifiedError, skip);
    }
    if (pending.prepared() != null && pending.done()) {
      noteBadRecordFound(pending);
    }
  }
}
