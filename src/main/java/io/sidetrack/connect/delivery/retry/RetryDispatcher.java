package io.sidetrack.connect.delivery.retry;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.BatchDispatcher;
import io.sidetrack.connect.delivery.batch.FailureRouter;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.CaseManager;
import io.sidetrack.connect.delivery.partition.Confirmations;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.RecordConversion.Operation;
import io.sidetrack.connect.delivery.source.ProbeRounds;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers the cases of one topic when they are due. A failing case never stops the source records
 * or the cases of other keys.
 *
 * <p>A case that fails with what may be an outage is <em>postponed</em>: the failure does not count
 * as an attempt, nothing is written to Kafka, and the case is tried again after a back-off. The
 * records that the sink confirms between those tries serve as probes. Once they show that the error
 * belongs to the case's record, the failure counts, and the record moves to the next retry topic or
 * the DLQ.
 */
public final class RetryDispatcher<R> extends BatchDispatcher<R> {
  private static final Logger log = LoggerFactory.getLogger(RetryDispatcher.class);

  /**
   * After this many cases in a row are postponed, the dispatcher pauses before it tries another.
   */
  private static final int FAILURES_BEFORE_BACK_OFF = 8;

  private static final Failure OUT_OF_PLACE =
      Failure.of(
          "in-place",
          "The record should have kept its place in the partition, and later records may have passed it");

  /**
   * The failures of a postponed case. {@code rounds} counts how often the sink has confirmed
   * another record between two failures of this case.
   */
  private static final class Postponed {
    final PartitionState<?> partition;

    ClassifiedError classifiedError;
    long lastFailure;
    int failures;
    int rounds;

    Postponed(PartitionState<?> partition, ClassifiedError classifiedError, long failedAt) {
      this.partition = partition;
      this.classifiedError = classifiedError;
      this.lastFailure = failedAt;
    }
  }

  private final RetryRecordSupplier<R> supplier;
  private final HoldScope scope;
  private final Map<Case, Postponed> postponed = new LinkedHashMap<>();
  private final Set<String> toBringForward = new LinkedHashSet<>();
  private long nextBringForward;
  private boolean batchHeld;
  private int failuresInARow;
  private int backOffs;
  private long failedAt;

  public RetryDispatcher(TopicContext<R> topic, FailureRouter<R> router) {
    super(topic, router);
    supplier = new RetryRecordSupplier<>(context, topic.partitions());
    scope = HoldScope.retries(topic.name());
  }

  public RetryRecordSupplier<R> supplier() {
    return supplier;
  }

  @Override
  public boolean deliverNextBatch(int subtask, long deadline) {
    if (failuresInARow > 0 && topic.history().sinkWorkedSince(failedAt)) {
      failuresInARow = 0;
      backOffs = 0;
      endPause();
    }
    if (!isDue()) {
      return false;
    }
    makeClearedCasesDue();
    supplier.refill();
    return supplier.hasRecords()
        && mayCallSink(subtask)
        && dispatchBatch(supplier, subtask, deadline) != Dispatch.NOTHING_OFFERED;
  }

  @Override
  protected boolean isHolding() {
    return batchHeld || (failuresInARow > 0 && !topic.history().sinkWorkedSince(failedAt));
  }

  /**
   * Notes that a record which had failed with this error has been delivered. The target may have
   * recovered, so the cases with that error are tried early, provided that the error may come from
   * load.
   */
  public void onErrorCleared(String fingerprint) {
    topic.provenCauses().forgetClearedError(fingerprint);
    toBringForward.add(fingerprint);
  }

  /**
   * Makes cases due at once if their error may come from load and another record with that error
   * has since been delivered. This happens at most once per maximum back-off interval, because a
   * target that fails at random would otherwise have every case tried after every success.
   */
  private void makeClearedCasesDue() {
    if (!toBringForward.isEmpty() && context.isDueElseWakeAt(nextBringForward)) {
      log.debug(
          "The cases of {} that failed with {} are due at once", topic.name(), toBringForward);
      nextBringForward = context.now() + context.config().holdBackoffMax().toMillis();
      for (PartitionState<R> partition : topic.partitions()) {
        partition
            .cases()
            .retryQueue()
            .makeDueNow(
                c -> c.mayBeLoad() && toBringForward.contains(c.fingerprint()), context.now());
      }
      toBringForward.clear();
    }
  }

  @Override
  protected void handleFailure(PendingRecord<R> pending, ClassifiedError classifiedError) {
    Case c = requireNonNull(pending.openCase());
    if (classifiedError.verdict() != Verdict.HOLD) {
      router.route(pending, classifiedError, null);
      return;
    }
    OpenCase.Probed proven = provenCause(pending, classifiedError);
    long due = requireNonNull(pending.failedRecord()).due();
    if (proven == null) {
      postponeOrSetAside(pending, c, classifiedError);
    } else if (due > context.now()) {
      log.debug(
          "{} was tried before it was due and failed, which does not count as an attempt",
          pending.origin());
      postponed.remove(c);
      requeue(pending, due);
      noteBadRecordFound(pending);
    } else {
      router.route(pending, classifiedError, new FailureRouter.Proof(proven, null));
    }
  }

  private OpenCase.@Nullable Probed provenCause(
      PendingRecord<R> pending, ClassifiedError classifiedError) {
    if (classifiedError.ambiguity() == Ambiguity.NONE) {
      return null;
    }
    Case c = requireNonNull(pending.openCase());
    String fingerprint = classifiedError.failure().fingerprint();
    OpenCase.Probed own = c.probeFindingFor(fingerprint);
    // Use what probes found about another record only if this case has never failed. If the case
    // failed earlier, the sink may have confirmed other records since then. FailureRouter would
    // take those confirmations as evidence against the case, and could send it straight to the DLQ
    // during a new outage.
    boolean neverFailed = requireNonNull(pending.failedRecord()).firstFailure() == 0;
    return own == null && neverFailed
        ? topic.provenCauses().find(fingerprint, topic.preparer().sinkTopicOf(pending))
        : own;
  }

  private void postponeOrSetAside(
      PendingRecord<R> pending, Case c, ClassifiedError classifiedError) {
    FailureHistory history = topic.history();
    boolean ambiguous = classifiedError.ambiguity() != Ambiguity.NONE;
    Operation operation = topic.preparer().operationOf(pending);
    long now = history.noteFailed(context.now(), operation);
    Postponed entry =
        postponed.computeIfAbsent(
            c, same -> new Postponed(pending.partition(), classifiedError, now));
    long failedBefore = entry.lastFailure;
    Confirmations confirmed = history.confirmationsBefore(pending);
    boolean round =
        ambiguous
            && entry.classifiedError.ambiguity() != Ambiguity.NONE
            && confirmed.last() > failedBefore;
    entry.classifiedError = classifiedError;
    entry.lastFailure = now;
    if (round) {
      boolean oneRoundWillDo =
          classifiedError.ambiguity() == Ambiguity.REPEATABLE
              && operation == Operation.WRITE
              && pending.prepared() != null
              && confirmed.last(topic.preparer().sinkTopicOf(pending)) > failedBefore;
      if (++entry.rounds >= ProbeRounds.ROUNDS_FOR_LOAD || oneRoundWillDo) {
        log.debug(
            "{} fails while the sink confirms other records, so its error is not an outage",
            pending.origin());
        OpenCase.Probed cause =
            new OpenCase.Probed(classifiedError.failure().fingerprint(), !oneRoundWillDo);
        router.route(pending, classifiedError, new FailureRouter.Proof(cause, failedBefore));
        return;
      }
    }
    log.debug(
        "{} failed with the error {}, which may be an outage. It is postponed, and the failure does not count as an attempt",
        pending.origin(),
        LogText.codeOf(classifiedError.failure()));
    requeue(pending, context.now() + context.backoffMs(++entry.failures));
    noteBadRecordFound(pending);
    countFailureAndBackOff(!ambiguous);
  }

  private static void requeue(PendingRecord<?> pending, long due) {
    pending.markDone();
    pending.partition().cases().retryQueue().requeue(requireNonNull(pending.openCase()), due);
  }

  private void countFailureAndBackOff(boolean backOffNow) {
    failedAt = Math.max(context.now(), topic.history().confirmedAt());
    if (++failuresInARow % FAILURES_BEFORE_BACK_OFF == 0 || backOffNow) {
      pauseFor(context.backoffMs(++backOffs));
    }
  }

  /**
   * Begins or updates the hold of the topic's retries. It names the case that has been postponed
   * for longest.
   */
  private void beginOrUpdateHold() {
    Map.Entry<Case, Postponed> first = postponed.entrySet().iterator().next();
    ClassifiedError classifiedError = first.getValue().classifiedError;
    String probes =
        classifiedError.ambiguity() == Ambiguity.NONE
            ? "This record was set aside earlier. Its error is taken to be the target's, so it is retried until it lands."
            : "This record was set aside earlier. Its error counts against it only once the sink takes other records between its tries.";
    RecordAddress record = first.getValue().partition.caseManager().origin(first.getKey());
    topic
        .holds()
        .beginOrUpdate(
            scope,
            HoldCause.at(
                record,
                classifiedError,
                probes,
                classifiedError.trait() != ClassifiedError.Trait.WHOLE_SINK));
  }

  @Override
  protected void holdForBatch(int subtask, ClassifiedError classifiedError) {
    batchHeld = true;
    if (postponed.isEmpty()) {
      topic.holds().beginOrUpdate(scope, HoldCause.ofBatch(classifiedError));
    }
    countFailureAndBackOff(classifiedError.trait() == ClassifiedError.Trait.WHOLE_SINK);
  }

  @Override
  protected boolean mayStopDelivery(PendingRecord<R> pending, ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD;
  }

  /**
   * Refuses a case whose record should have kept its place, such as a truncate, and sends it to the
   * DLQ as overtaken. Delivering a truncate late could erase newer rows. A case that is already
   * overtaken is admitted, which lets an operator replay it with {@code --allow-stale}.
   *
   * <p>Such a record became a case either because it could not be converted at the time, or under
   * release 0.1.0.
   */
  @Override
  protected boolean admitsInPlace(PendingRecord<R> pending) {
    Case c = requireNonNull(pending.openCase());
    if (!c.overtaken()) {
      log.warn("{} goes to the DLQ untried: {}", pending.origin(), LogText.of(OUT_OF_PLACE));
      FailedRecord failedRecord = requireNonNull(pending.failedRecord());
      pending.markDone();
      CaseManager cases = pending.partition().caseManager();
      cases.markOvertaken(
          cases.deadLetterUntried(c, failedRecord, OUT_OF_PLACE, failedRecord.requester()));
    }
    return !pending.done();
  }

  @Override
  protected void onConfirmed(PendingRecord<R> pending) {
    Case c = requireNonNull(pending.openCase());
    String fingerprint = c.fingerprint();
    if (c.mayBeLoad() && fingerprint != null) {
      onErrorCleared(fingerprint);
    }
  }

  @Override
  protected void endBatchHold() {
    batchHeld = false;
  }

  /** The error with which a postponed case last failed, or null if the case is not postponed. */
  public @Nullable Failure lastFailureIfPostponed(Case c) {
    Postponed entry = postponed.get(c);
    return entry == null ? null : entry.classifiedError.failure();
  }

  /**
   * Ends the hold of the topic's retries once no case is postponed. Until then it begins or updates
   * that hold.
   */
  public void endFinishedHolds() {
    if (!supplier.hasRecords()) {
      endSearches();
      batchHeld = false;
    }
    postponed
        .entrySet()
        .removeIf(
            each ->
                each.getKey().ended()
                    || !each.getKey().scheduled()
                    || each.getValue().partition.closed());
    if (!postponed.isEmpty()) {
      beginOrUpdateHold();
      topic.holds().restartTimeout(scope, topic.history().confirmedAt());
    } else if (!batchHeld && !topic.holds().isEmpty()) {
      topic
          .holds()
          .end(
              scope,
              topic.partitions().isEmpty()
                  ? HoldEvents.HANDED_OVER
                  : "no case meets the outage any more");
    }
  }
}
