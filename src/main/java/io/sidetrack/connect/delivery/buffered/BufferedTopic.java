package io.sidetrack.connect.delivery.buffered;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.FailureRouter;
import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.retry.RetryRecordSupplier;
import io.sidetrack.connect.delivery.source.AssignedTopic;
import io.sidetrack.connect.delivery.source.HeldRecord;
import io.sidetrack.connect.delivery.source.HoldPolicy;
import io.sidetrack.connect.delivery.source.SkipRequestHandler;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what happens to a record of one topic that has failed alone: it is set aside, or it stays
 * and is tried again.
 *
 * <p>A buffered sink cannot be probed with later records, because it might commit them and so pass
 * the suspect. So a record whose error may be an outage is tried once more, on a fresh task, and is
 * then sent to a retry topic. The records behind it serve as probes. If they fail too, the topic
 * holds, and moves on by one record in each back-off. That reaches the end of any run of bad
 * records, and costs an outage no dead letter, because {@link FailureRouter} keeps such records in
 * the retry topics until the sink has committed another.
 */
public final class BufferedTopic<R>
    implements SourceTopic<R>, AssignedTopic<R>, SkipRequestHandler.FailingRecords<R> {
  private static final Logger log = LoggerFactory.getLogger(BufferedTopic.class);

  /** A hold with no suspect ends when the topic has had no record to try for this long. */
  private static final long IDLE_MS = 5_000;

  private static final String STAYS =
      "No later record is tried, because the sink could commit it and so pass this one.";
  private static final String MOVES_ON =
      "If it fails again it is set aside, and the next record is tried.";

  final FailureRouter<R> router;

  private final DeliveryContext context;
  private final String name;
  private final RecordPreparer<R> preparer;
  private final HoldRegistry holds;
  private final HoldScope scope;
  private final FailureHistory history = new FailureHistory();
  private final List<PartitionState<R>> partitions = new ArrayList<>();
  private final Map<TopicPartition, BufferedPartition<R>> allPartitions;
  private final SkipRequestHandler<R> skips;
  private final RetryRecordSupplier<R> dueCases;
  private boolean held;
  private long workingPuts;
  private int backOffs;
  private long notBefore;
  private long busyAt;

  /**
   * @param allPartitions a live view of the task's partitions
   */
  public BufferedTopic(
      DeliveryContext context,
      String name,
      RecordPreparer<R> preparer,
      HoldRegistry holds,
      Map<TopicPartition, BufferedPartition<R>> allPartitions) {
    this.context = context;
    this.name = name;
    this.preparer = preparer;
    this.holds = holds;
    this.allPartitions = allPartitions;
    scope = HoldScope.topic(name);
    router = new FailureRouter<>(this);
    skips = new SkipRequestHandler<>(this, this);
    dueCases = new RetryRecordSupplier<>(context, partitions);
  }

  /**
   * Sets the record aside, which marks it as done, or makes it its partition's suspect.
   *
   * @param named whether the error is certainly about this record. A sink that does not say so may
   *     have failed on a record of an earlier put.
   */
  void onFailedAlone(
      BufferedPartition<R> partition,
      PendingRecord<R> pending,
      ClassifiedError error,
      boolean named) {
    boolean failedBefore = partition.hasSuspectAt(pending.slot());
    boolean isOwnError = named || failedBefore;
    AcceptedSkip skip = partition.state.skips().find(pending.slot(), error.failure().fingerprint());
    if (skip != null && maySkip(skip, isOwnError)) {
      carryOutSkip(partition, new HeldRecord<>(pending, error), skip);
      return;
    }
    boolean stays = mustStay(partition, pending, error, failedBefore);
    // A record that is about to be skipped is tried again at once.
    boolean holdsTopic =
        skip == null
            && (stays || error.verdict() == Verdict.HOLD || continuesLongRun(pending, error));
    if (!stays && (failedBefore || (named && !holdsTopic && !HoldPolicy.mayBeOutage(error)))) {
      setAside(partition, pending, error);
      return;
    }
    partition.suspect = new HeldRecord<>(pending, error);
    partition.isSuspectsOwnError = isOwnError;
    partition.suspectFailures++;
    partition.workingPutsAtFailure = workingPuts;
    if (holdsTopic) {
      // Operators know no record by its address in the replay topic. They can skip it by its cause.
      holdAndBackOff(
          partition.replay == null
              ? HoldCause.at(pending.origin(), error, stays ? STAYS : MOVES_ON, !stays)
              : HoldCause.ofBatch(error));
    } else {
      log.debug(
          "{} failed with the error {}, and is tried once more before it counts as a bad record",
          pending.origin(),
          LogText.codeOf(error.failure()));
    }
  }

  /** Whether only a delivery or an operator's skip may move the partition past the record. */
  private boolean mustStay(
      BufferedPartition<R> partition,
      PendingRecord<R> pending,
      ClassifiedError error,
      boolean failedBefore) {
    boolean retried = error.verdict() == Verdict.HOLD || error.verdict() == Verdict.RETRY;
    boolean sinkWorks = failedBefore && workingPuts > partition.workingPutsAtFailure;
    if (retried
        && !sinkWorks
        && !context.buffered().commitsToGroup()
        && partition.state.earlierPuts().mayHaveBeenPut(pending.slot())) {
      // If the error is an outage, an earlier put may have written the record although the group
      // has not committed it. The sink would not recognise it at an offset of the replay topic.
      return true;
    }
    // A replay that the sink refuses goes back to its case, so that it cannot stop the other
    // replays.
    boolean returnsToCase = partition.replay != null && pending.prepared() != null;
    return error.verdict() == Verdict.HOLD && error.ambiguity() == Ambiguity.NONE && !returnsToCase;
  }

  private boolean continuesLongRun(PendingRecord<R> pending, ClassifiedError error) {
    ProbeLimits limits = context.config().probeLimits();
    if (inheritsHoldBy(error.failure().fingerprint())) {
      history.restoreCountsOfInheritedHold(limits);
    }
    if (HoldPolicy.mayBeOutage(error)) {
      return history.possibleOutagesInARow() + 1 >= limits.possibleOutageRun();
    }
    return pending.prepared() != null
        && HoldPolicy.holdsInFlood(error, context.config().flood())
        && history.refusedInARow() >= limits.floodRun();
  }

  /**
   * Sets aside a record that has failed or was reported, and has the sink wait until that is
   * durable.
   */
  void setAside(BufferedPartition<R> partition, PendingRecord<R> pending, ClassifiedError error) {
    if (partition.replay == null || error.verdict() == Verdict.FAIL) {
      route(pending, error);
      if (error.verdict() == Verdict.DROP) {
        partition.noteDropped(pending.slot());
      }
      partition.requireDurable();
    } else {
      partition.replay.fail(pending, error);
    }
    history.countSetAside(HoldPolicy.mayBeOutage(error), pending.prepared() != null);
  }

  /** Sends a source record or a case to a retry topic or the DLQ. */
  void route(PendingRecord<R> pending, ClassifiedError error) {
    OpenCase.Probed cause =
        new OpenCase.Probed(
            error.failure().fingerprint(), error.ambiguity() != Ambiguity.REPEATABLE);
    router.route(
        pending,
        error,
        error.verdict() == Verdict.HOLD ? new FailureRouter.Proof(cause, null) : null);
  }

  /** A skip by cause must not take a good record for the error of a record in an earlier put. */
  private static boolean maySkip(AcceptedSkip skip, boolean isOwnError) {
    return isOwnError || skip.cause() == null;
  }

  @Override
  public void deadLetterSkipped(HeldRecord<R> suspect, AcceptedSkip skip) {
    BufferedPartition<R> partition =
        requireNonNull(allPartitions.get(suspect.record().partition().source()));
    if (maySkip(skip, partition.isSuspectsOwnError)) {
      carryOutSkip(partition, suspect, skip);
    } else {
      log.debug("{} is tried once more before it is skipped", suspect.record().origin());
      notBefore = 0;
    }
  }

  private void carryOutSkip(
      BufferedPartition<R> partition, HeldRecord<R> skipped, AcceptedSkip skip) {
    PendingRecord<R> pending = skipped.record();
    ClassifiedError error = skipped.classifiedError();
    if (partition.replay == null) {
      router.deadLetterSkippedRecord(pending, error, skip);
      partition.requireDurable();
    } else {
      partition.replay.fail(
          pending,
          new ClassifiedError(
              Verdict.DEAD_LETTER,
              ClassifiedError.Trait.NONE,
              Ambiguity.NONE,
              error.failure(),
              error.advice()));
      partition.state.skips().onCarriedOut(skip);
    }
    notBefore = 0;
  }

  void holdAndBackOff(HoldCause cause) {
    holds.beginOrUpdate(scope, cause);
    held = true;
    long backOffMs = context.backoffMs(++backOffs);
    log.debug("The next record of {} is tried in {} ms", name, backOffMs);
    notBefore = context.now() + backOffMs;
    busyAt = notBefore;
  }

  /** Counts a put that shows that the sink works, and so that a suspect's error is its own. */
  void countWorkingPut() {
    workingPuts++;
  }

  boolean isHeld() {
    return held;
  }

  boolean isBackingOff() {
    return !context.isDueElseWakeAt(notBefore);
  }

  /** Notes that a new record has got past whatever refused the records before it. */
  void onRecordPassed() {
    history.resetRuns();
  }

  /**
   * Notes that the sink has taken records.
   *
   * @param rereading whether it had taken them before, so that they do not end a run of failures
   */
  void onRecordsTaken(boolean rereading) {
    if (rereading) {
      return;
    }
    history.resetRuns();
    if (held && heldRecords().isEmpty()) {
      endHold("the sink takes records again");
    }
  }

  @Override
  public List<HeldRecord<R>> heldRecords() {
    List<HeldRecord<R>> suspects = new ArrayList<>();
    for (PartitionState<R> state : partitions) {
      BufferedPartition<R> partition = requireNonNull(allPartitions.get(state.source()));
      partition.forgetSuspectIfPassed();
      if (partition.suspect != null) {
        suspects.add(partition.suspect);
      }
    }
    return suspects;
  }

  @Override
  public void endFinishedHolds() {
    if (!heldRecords().isEmpty()
        || partitions.stream().anyMatch(each -> !each.backlog().isEmpty())) {
      busyAt = Math.max(busyAt, context.now());
    } else if (held && partitions.isEmpty()) {
      endHold(HoldEvents.HANDED_OVER);
    } else if (held && context.now() - busyAt > IDLE_MS) {
      endHold("no record is left to try");
    }
  }

  private void endHold(String why) {
    holds.end(scope, why);
    held = false;
    backOffs = 0;
    notBefore = 0;
  }

  RetryRecordSupplier<R> dueCases() {
    return dueCases;
  }

  /** No case is postponed in this mode: each failure of a retry counts as an attempt. */
  @Override
  public @Nullable Failure lastFailureIfPostponed(Case c) {
    return null;
  }

  @Override
  public @Nullable StoreException storeError() {
    return Stream.concat(
            Stream.of(dueCases.storeError(), skips.storeError()),
            partitions.stream().map(PartitionState::storeError))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  public SourceTopic<R> topic() {
    return this;
  }

  @Override
  public SkipRequestHandler<R> skips() {
    return skips;
  }

  @Override
  public DeliveryContext task() {
    return context;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public List<PartitionState<R>> partitions() {
    return partitions;
  }

  @Override
  public RecordPreparer<R> preparer() {
    return preparer;
  }

  @Override
  public HoldRegistry holds() {
    return holds;
  }

  @Override
  public FailureHistory history() {
    return history;
  }
}
