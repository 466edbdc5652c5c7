package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The source record at which a topic is held, and the state machine that finds out whether that
 * record or the target is at fault. It only decides what to try next: {@link SourceDispatcher} puts
 * the records and reports each result here.
 *
 * <pre>
 *             fails             a probe lands              fails again, and that is proof
 * BACK_OFF ─► TRY_SUSPECT ─► PROBE ─► TRY_SUSPECT ─► FIND_END_OF_RUN ─► PROVEN
 *    ▲                        │ ▲          │ fails again, and more rounds are needed
 *    └──── no probe lands ────┘ └──────────┘
 * </pre>
 *
 * If the suspect itself lands at any try, it was the target, and the dispatcher drops this object.
 */
final class SuspectRecord<R> {
  private static final Logger log = LoggerFactory.getLogger(SuspectRecord.class);

  /** Why the record was not simply set aside. */
  enum Reason {
    /** Its error is never one record's, so no probe is made. */
    OUTAGE,
    /** Its verdict is {@code hold}, for an error that can also be one record's. */
    AMBIGUOUS_ERROR,
    /** It ends a run of errors that no rule knows. */
    UNKNOWN_ERRORS,
    /** It follows a long run of dead letters, which is taken for an outage. */
    HELD_FLOOD,
    /** It follows a long run of failures. Nothing is held: it is set aside if no probe lands. */
    FLOOD
  }

  /** What the dispatcher does next. */
  enum Phase {
    /** Pause, and then try the suspect. The worker polls for records to probe meanwhile. */
    BACK_OFF,
    TRY_SUSPECT,
    PROBE,
    /** The suspect is at fault. More probes find how far the records behind it fail too. */
    FIND_END_OF_RUN,
    /** Set the suspect aside, and park the runs. */
    PROVEN
  }

  final PendingRecord<R> record;
  final Reason reason;
  final long firstFailure;
  final ProbeCandidates<R> candidates;
  final ProbeSelector<R> selector;
  private final ProbeRounds rounds = new ProbeRounds();
  private ClassifiedError classifiedError;
  private Phase phase = Phase.BACK_OFF;
  private boolean hasFinishedSweep;
  private boolean mayBeLoad;
  private int failedProbesReported;

  SuspectRecord(
      TopicContext<R> topic,
      InPlaceRecords<R> inPlace,
      HeldRecord<R> held,
      Reason reason,
      long firstFailure) {
    this.record = held.record();
    this.classifiedError = held.classifiedError();
    this.reason = reason;
    this.firstFailure = firstFailure;
    candidates = new ProbeCandidates<>(topic, inPlace, record);
    selector = new ProbeSelector<>(topic, candidates, record.partition());
    log.debug(
        "{} failed alone with {} ({}), and is the suspect for the reason {}",
        record.origin(),
        classifiedError.failure().fingerprint(),
        classifiedError.failure().code(),
        reason);
  }

  Phase phase() {
    return phase;
  }

  ClassifiedError classifiedError() {
    return classifiedError;
  }

  /** Whether a whole sweep has ended with no proof. */
  boolean hasFinishedSweep() {
    return hasFinishedSweep;
  }

  void backedOff() {
    enter(Phase.TRY_SUSPECT);
  }

  void failedAgain(ClassifiedError latest) {
    classifiedError = latest;
    if (reason == Reason.OUTAGE) {
      enter(Phase.BACK_OFF);
    } else if (!rounds.suspectFailed()) {
      selector.beginSweep();
      enter(Phase.PROBE);
    } else {
      boolean oneRoundWillDo =
          switch (reason) {
            case AMBIGUOUS_ERROR ->
                latest.ambiguity() == Ambiguity.REPEATABLE && rounds.provesRepeatable();
            case HELD_FLOOD -> rounds.provesRepeatable();
            case FLOOD -> true;
            case OUTAGE, UNKNOWN_ERRORS -> false;
          };
      mayBeLoad = reason == Reason.AMBIGUOUS_ERROR && !oneRoundWillDo;
      log.debug(
          "{} failed again after a probe had landed, which is round {}",
          record.origin(),
          rounds.rounds());
      enter(oneRoundWillDo || rounds.provesLoad() ? Phase.FIND_END_OF_RUN : Phase.PROBE);
    }
  }

  /** The record to probe now. If there is none, the phase moves on. */
  @Nullable PendingRecord<R> nextProbe() {
    PendingRecord<R> next = phase == Phase.PROBE ? selector.next() : selector.nextInAnyRun();
    if (next == null) {
      endProbes();
    }
    return next;
  }

  /**
   * Notes a later record that the sink has confirmed: a probe, or one of the suspect's own batch.
   */
  void probeConfirmed(PendingRecord<R> probe) {
    if (reason == Reason.OUTAGE || !candidates.canFailLikeSuspect(probe)) {
      return;
    }
    log.debug("{} landed while {} fails", probe.origin(), record.origin());

    if (phase != Phase.FIND_END_OF_RUN) {
      rounds.probeConfirmed(candidates.tookSamePath(probe, classifiedError));
      enter(Phase.TRY_SUSPECT);
    }
  }

  void probeFailed(PendingRecord<R> probe, ClassifiedError error) {
    log.debug(
        "The probe {} failed with {}, and stays where it is",
        probe.origin(),
        error.failure().fingerprint());
    if (selector.noteFailed(probe) && phase == Phase.PROBE) {
      rounds.probeFailed();
    }
    if (error.trait() == ClassifiedError.Trait.WHOLE_SINK) {
      endProbes();
    }
  }

  private void endProbes() {
    hasFinishedSweep = true;
    enter(phase == Phase.PROBE ? Phase.BACK_OFF : Phase.PROVEN);
  }

  private void enter(Phase next) {
    log.debug("The suspect {} goes from {} to {}", record.origin(), phase, next);
    phase = next;
  }

  /** What was proven, in the phase {@link Phase#PROVEN}. */
  OpenCase.Probed provenCause() {
    return new OpenCase.Probed(classifiedError.failure().fingerprint(), mayBeLoad);
  }

  /** The hold as operators see it. */
  HoldCause holdCause() {
    boolean undecided =
        reason == Reason.OUTAGE
            ? classifiedError.trait() != ClassifiedError.Trait.WHOLE_SINK
            : !hasFinishedSweep;
    return HoldCause.at(record.origin(), classifiedError, describeProbes(), undecided);
  }

  private String describeProbes() {
    if (reason == Reason.OUTAGE) {
      return "No later record is tried, because this error is taken to be the target's and not one record's.";
    }
    // Each change of this text is written to the journal, so the count moves only when it doubles.
    if (rounds.failedProbes() >= 2 * failedProbesReported) {
      failedProbesReported = rounds.failedProbes();
    }
    String run =
        reason == Reason.HELD_FLOOD
            ? "It follows a long run of dead letters, which may be an outage. "
            : "";
    if (rounds.rounds() > 0) {
      return run
          + "The sink takes later records and refuses this one. The error may be load, so it is set aside only when more later records have landed.";
    } else if (failedProbesReported > 0) {
      return run
          + "Later records were tried alone, %d or more of them, and each failed too."
              .formatted(failedProbesReported);
    } else if (!hasFinishedSweep) {
      return run + "No later record has been tried yet.";
    }
    return run
        + (candidates.hasOtherPendingRecords()
            ? "No later record can be tried. Each of those in hand waits for an earlier record of its key, lies behind a record that keeps its place, or is a delete, which proves nothing."
            : "No later record has arrived in this task's partitions that could be tried.");
  }
}
