package io.sidetrack.connect.delivery.source;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.batch.BatchDispatcher;
import io.sidetrack.connect.delivery.batch.FailureRouter;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers one topic's source records.
 *
 * <p>A record that fails alone is set aside if its error is certainly about that record. If the
 * error may be an outage, the topic holds and the record becomes the {@link SuspectRecord}. During
 * the hold the sink gets only the suspect and <em>probes</em>: later records, put one at a time to
 * see whether the sink still works. The hold ends when the sink confirms the suspect, when the
 * probes show that the suspect is a bad record, or when an operator skips it.
 */
public final class SourceDispatcher<R> extends BatchDispatcher<R> {
  private static final Logger log = LoggerFactory.getLogger(SourceDispatcher.class);

  private static final String ERROR_CHANGED =
      "the error has changed to one that is the record's own";

  private final PolledRecordSupplier<R> supplier;
  private final InPlaceRecords<R> inPlace;
  private final BooleanSupplier atCaseLimit;
  private final HoldPolicy<R> policy;
  private final Consumer<String> onErrorCleared;
  private @Nullable SuspectRecord<R> suspect;
  private @Nullable HoldScope heldScope;
  private int backOffs;

  /** The subtask whose batch began the hold. It makes the tries until there is a suspect. */
  private int heldSubtask;

  /**
   * Starts with nothing held.
   *
   * @param onErrorCleared is given an error's fingerprint when the sink confirms a suspect that had
   *     failed with that error
   */
  public SourceDispatcher(
      TopicContext<R> topic,
      FailureRouter<R> router,
      BooleanSupplier atCaseLimit,
      Consumer<String> onErrorCleared) {
    super(topic, router);
    this.atCaseLimit = atCaseLimit;
    this.onErrorCleared = onErrorCleared;
    inPlace = new InPlaceRecords<>(topic);
    supplier = new PolledRecordSupplier<>(topic, inPlace);
    policy = new HoldPolicy<>(topic);
  }

  public PolledRecordSupplier<R> supplier() {
    return supplier;
  }

  @Override
  public boolean deliverNextBatch(int subtask, long deadline) {
    endFinishedHolds();
    if (!supplier.hasRecords() || !isDue() || !mayCallSink(subtask)) {
      return false;
    }
    if (suspect != null) {
      return suspect.record.partition().mayDeliver() && trySuspectOrProbe(suspect, deadline);
    }
    // Stop at the limit on open cases, but not during a hold. Otherwise a hold of the whole sink
    // would deadlock: no record would be tried that could end the hold, the hold keeps retries from
    // the sink, and only retries close cases.
    if (heldScope == null && atCaseLimit.getAsBoolean()) {
      return false;
    }
    Dispatch dispatch = dispatchNextBatch(isHolding() ? heldSubtask : subtask, deadline);
    if (dispatch != Dispatch.TRIED
        && topic.partitions().stream().allMatch(PartitionState::mayDeliver)) {
      endHold("no record is left to try");
    }
    return dispatch != Dispatch.NOTHING_OFFERED;
  }

  private Dispatch dispatchNextBatch(int subtask, long deadline) {
    List<PendingRecord<R>> failedBatch = bisectorOf(subtask).batchBeingSplit();
    if (!failedBatch.isEmpty()) {
      Dispatch dispatch = dispatchBatch(supplier.supplierOfOnly(failedBatch), subtask, deadline);
      if (dispatch != Dispatch.NOTHING_OFFERED) {
        return dispatch;
      }
      bisectorOf(subtask).reset();
    }
    return dispatchBatch(supplier, subtask, deadline);
  }

  @Override
  protected boolean isHolding() {
    return heldScope != null || suspect != null;
  }

  private boolean trySuspectOrProbe(SuspectRecord<R> current, long deadline) {
    if (current.phase() != SuspectRecord.Phase.TRY_SUSPECT) {
      probe(current);
    } else if (dispatchBatch(
            supplier.supplierOfOnly(List.of(current.record)), subtaskOf(current.record), deadline)
        != Dispatch.TRIED) {
      endHold("the record no longer goes next");
    }
    return true;
  }

  private void probe(SuspectRecord<R> current) {
    PendingRecord<R> probe = current.nextProbe();
    if (probe != null) {
      ClassifiedError refusal = topic.preparer().convertAndTransform(probe);
      if (refusal != null) {
        current.onProbeFailed(probe, refusal);
      } else if (!probe.done()
          && (probe.mustKeepPlace()
              ? inPlace.mayBePut(probe) && mayPutAfterAllSubtasks(probe)
              : current.candidates.canFailLikeSuspect(probe))) {
        dispatchProbe(probe, result -> handleProbeResult(current, probe, result));
        return;
      }
    }
    actOnPhase(current);
  }

  private void handleProbeResult(
      SuspectRecord<R> current, PendingRecord<R> probe, BatchResult result) {
    ClassifiedError error = errorOf(result);
    if (error == null) {
      markProbeConfirmed(probe);
      // Tell the selector here and not in onConfirmed, because only a real probe shows where a run
      // of failing records ends. onConfirmed also sees the records of the suspect's own batch,
      // which may have been written just before an outage began.
      if (current.candidates.canFailLikeSuspect(probe)) {
        current.selector.noteConfirmed(probe);
      }
    } else {
      // A long hold probes thousands of records, so keeping each converted record would fill the
      // heap.
      probe.forgetPrepared();
      current.onProbeFailed(probe, error);
    }
    // The suspect's partition may have been revoked while the probe was in the sink.
    if (current.equals(suspect)) {
      actOnPhase(current);
    }
  }

  private static @Nullable ClassifiedError errorOf(BatchResult ofOneRecord) {
    if (ofOneRecord instanceof BatchResult.Failed failed) {
      return failed.classifiedError();
    } else if (ofOneRecord instanceof BatchResult.Reported reported) {
      return reported.failures().getOrDefault(0, InternalHoldReasons.ONLY_SKIPPED);
    }
    return null;
  }

  /** Does what the suspect's phase calls for, other than a call to the sink. */
  private void actOnPhase(SuspectRecord<R> current) {
    boolean holds = current.reason != SuspectRecord.Reason.FLOOD;
    if (current.phase() == SuspectRecord.Phase.PROVEN) {
      setAsideAndPark(current);
    } else if (current.phase() == SuspectRecord.Phase.BACK_OFF
        && !holds
        && current.hasFinishedSweep()) {
      log.debug(
          "Every probe failed too. This flood of failures is not taken for an outage, so the records of {} go on being set aside",
          topic.name());
      policy.delayNextFloodProbe();
      setAside(current.record, current.classifiedError(), null);
      endHold("no probe landed");
    } else {
      if (holds) {
        beginOrUpdateHold(current.classifiedError(), current.holdCause());
      }
      if (current.phase() == SuspectRecord.Phase.BACK_OFF) {
        long backOffMs = context.backoffMs(++backOffs);
        log.debug(
            "The suspect {} is tried again in {} ms. Tries during a hold do not count as attempts",
            current.record.origin(),
            backOffMs);
        pauseFor(backOffMs);
        current.onBackOffScheduled();
      }
    }
  }

  private void setAsideAndPark(SuspectRecord<R> proven) {
    OpenCase.Probed cause = proven.provenCause();
    List<PendingRecord<R>> ends = proven.selector.endsOfRuns();
    log.info(
        "The sink refuses {} and takes later records, so that record is set aside",
        proven.record.origin());
    endHold("the sink takes later records, so the record is set aside");
    router.route(
        proven.record,
        proven.classifiedError(),
        new FailureRouter.Proof(cause, proven.firstFailure));
    noteBadRecordFound(proven.record);
    if (proven.reason == SuspectRecord.Reason.AMBIGUOUS_ERROR) {
      topic.provenCauses().add(cause, topic.preparer().sinkTopicOf(proven.record));
    }
    for (PendingRecord<R> end : ends) {
      // Pass the suspect's first failure time only if a probe succeeded after this run of failing
      // records, in the same partition. Without such a probe, the run could be an outage that began
      // a moment ago.
      parkRecordsUpTo(
          end, cause, proven.selector.hasConfirmedProbe(end.partition()) ? proven.firstFailure : 0);
    }
  }

  private static <R> void parkRecordsUpTo(
      PendingRecord<R> end, OpenCase.Probed cause, long firstFailure) {
    log.info(
        "The undelivered records up to {} are likely to fail too. They are parked in the first retry topic and tried from there, so that later records can flow",
        end.origin());
    for (PendingRecord<R> pending : end.partition().backlog()) {
      if (pending.slot() <= end.slot() && !pending.done()) {
        end.partition().caseManager().park(pending, cause, firstFailure);
        pending.markDone();
      }
    }
  }

  @Override
  protected void handleFailure(PendingRecord<R> pending, ClassifiedError classifiedError) {
    SuspectRecord<R> before = suspect != null && suspect.record.equals(pending) ? suspect : null;
    SuspectRecord.Reason reason =
        policy.reasonToHold(pending, classifiedError, before == null ? null : before.reason);
    if (shouldHoldOnlyItsPartition(pending, classifiedError)) {
      inPlace.onFailed(pending, classifiedError, heldScope);
      endHold("only the record's partition is held");
    } else if (hasBlockingRetryLeft(pending, classifiedError)) {
      log.debug(
          "{} has a blocking retry left, so it is tried again before it is set aside",
          pending.origin());
      pending.countBlockingRetry();
      endHold(ERROR_CHANGED);
      pauseFor(context.config().blockingBackoff().toMillis());
    } else if (reason == null) {
      OpenCase.Probed proven = policy.provenCause(pending, classifiedError);
      setAside(
          pending, classifiedError, proven == null ? null : new FailureRouter.Proof(proven, null));
      endHold(ERROR_CHANGED);
    } else {
      long failedAt =
          topic.history().noteFailed(context.now(), topic.preparer().operationOf(pending));
      if (before != null && before.reason == reason) {
        before.onFailedAgain(classifiedError);
        actOnPhase(before);
      } else {
        if (reason == SuspectRecord.Reason.FLOOD) {
          endHold(ERROR_CHANGED);
        }
        suspect =
            new SuspectRecord<>(
                topic, inPlace, new HeldRecord<>(pending, classifiedError), reason, failedAt);
        actOnPhase(suspect);
      }
    }
  }

  private static boolean shouldHoldOnlyItsPartition(
      PendingRecord<?> pending, ClassifiedError classifiedError) {
    boolean userDecides =
        classifiedError.verdict() == Verdict.DROP || classifiedError.verdict() == Verdict.FAIL;
    return pending.mustKeepPlace()
        && !userDecides
        && classifiedError.trait() != ClassifiedError.Trait.WHOLE_SINK;
  }

  private boolean hasBlockingRetryLeft(PendingRecord<R> pending, ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.RETRY
        && pending.blockingRetries() < context.config().blockingRetries();
  }

  private void setAside(
      PendingRecord<R> pending,
      ClassifiedError classifiedError,
      FailureRouter.@Nullable Proof proof) {
    router.route(pending, classifiedError, proof);
    topic
        .history()
        .countSetAside(HoldPolicy.mayBeOutage(classifiedError), pending.prepared() != null);
  }

  @Override
  protected boolean mayStopDelivery(PendingRecord<R> pending, ClassifiedError classifiedError) {
    return hasBlockingRetryLeft(pending, classifiedError)
        || policy.reasonToHold(pending, classifiedError, null) != null;
  }

  @Override
  protected boolean admitsInPlace(PendingRecord<R> pending) {
    return inPlace.mayBePut(pending);
  }

  @Override
  protected void holdForBatch(int subtask, ClassifiedError classifiedError) {
    heldSubtask = subtask;
    beginOrUpdateHold(classifiedError, HoldCause.ofBatch(classifiedError));
    if (classifiedError.trait() == ClassifiedError.Trait.WHOLE_SINK) {
      pauseFor(context.backoffMs(++backOffs));
    }
  }

  @Override
  protected void onConfirmed(PendingRecord<R> pending) {
    if (pending.mustKeepPlace()) {
      inPlace.onConfirmed(pending);
    }
    if (suspect == null) {
      return;
    }
    if (!suspect.record.equals(pending)) {
      suspect.onProbeConfirmed(pending);
      return;
    }
    if (suspect.reason == SuspectRecord.Reason.AMBIGUOUS_ERROR) {
      onErrorCleared.accept(suspect.classifiedError().failure().fingerprint());
    }
    endHold("the sink answers again");
  }

  @Override
  protected void endBatchHold() {
    if (suspect == null) {
      endHold("the sink answers again");
    }
  }

  private void beginOrUpdateHold(ClassifiedError classifiedError, HoldCause cause) {
    boolean wholeSink = classifiedError.trait() == ClassifiedError.Trait.WHOLE_SINK;
    HoldScope scope = wholeSink ? HoldScope.SINK : HoldScope.topic(topic.name());
    topic.holds().changeScope(requireNonNullElse(heldScope, scope), scope, cause);
    topic.breaker().update(this, wholeSink);
    heldScope = scope;
  }

  private void endHold(String why) {
    if (!isHolding()) {
      return;
    }
    if (heldScope != null) {
      topic.holds().end(heldScope, why);
    }
    topic.breaker().update(this, false);
    heldScope = null;
    suspect = null;
    backOffs = 0;
    endPause();
  }

  /** Ends each hold whose record has been delivered, set aside or revoked. */
  public void endFinishedHolds() {
    String why =
        topic.partitions().isEmpty() || (suspect != null && suspect.record.partition().closed())
            ? HoldEvents.HANDED_OVER
            : "no record is left to try";
    inPlace.updateHolds(why);
    if (suspect != null && (suspect.record.done() || suspect.record.partition().closed())) {
      endHold(suspect.record.done() ? "the record is set aside" : why);
    } else if (!supplier.hasRecords()) {
      endSearches();
      endHold(why);
      endPause();
    }
  }

  /** The records that an operator may skip. */
  public List<HeldRecord<R>> heldRecords() {
    Stream<HeldRecord<R>> held =
        suspect == null
            ? Stream.empty()
            : Stream.of(new HeldRecord<>(suspect.record, suspect.classifiedError()));
    return Stream.concat(held, inPlace.heldRecords())
        .filter(each -> !each.record().done())
        .toList();
  }

  /** Whether the topic is held, and no probes are made. */
  public boolean isHeldWithoutProbes() {
    return heldScope != null && !hasSuspectToProbeFor();
  }

  /** Whether there is a suspect, and its error is of a kind that probes can test. */
  public boolean hasSuspectToProbeFor() {
    return suspect != null && suspect.reason != SuspectRecord.Reason.OUTAGE;
  }

  public boolean hasSuspectIn(PartitionState<R> partition) {
    return suspect != null && suspect.record.partition().equals(partition);
  }

  /** Whether polling this partition could supply more records to use as probes. */
  public boolean wantsProbesFrom(PartitionState<R> partition) {
    return hasSuspectToProbeFor() && !inPlace.isHolding(partition);
  }
}
