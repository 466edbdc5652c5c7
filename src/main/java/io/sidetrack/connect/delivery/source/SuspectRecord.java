package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The source record at which a topic is held, and the state machine that finds out whether that
 * record is bad or the target is down. This class only decides what to try next. {@link
 * SourceDispatcher} puts the records and reports each result here.
 *
 * <pre>
 *             fails           a probe succeeds          fails again, and that is proof
 * BACK_OFF ─► TRY_SUSPECT ─► PROBE ─► TRY_SUSPECT ─► FIND_END_OF_RUN ─► PROVEN
 *    ▲                        │ ▲          │ fails again, and more rounds are needed
 *    └─── every probe fails ──┘ └──────────┘
 * </pre>
 *
 * <p>If the sink confirms the suspect itself at any try, the error was an outage, and the
 * dispatcher discards this object.
 */
final class SuspectRecord<R> {
  private static final Logger log = LoggerFactory.getLogger(SuspectRecord.class);

  /** Why the record was not simply set aside. */
  enum Reason {
    OUTAGE("this error is always an outage, so no later record is probed"),
    AMBIGUOUS_ERROR("this error can come from an outage or from one record"),
    UNKNOWN_ERRORS("many records in a row have failed with errors that no rule knows"),
    HELD_FLOOD("it follows a long run of dead letters, which is taken for an outage"),

    /**
     * Many records in a row have failed, so later records are probed. This reason begins no hold:
     * the record is set aside even if every probe fails.
     */
    FLOOD("it follows a long run of failures, and probes may find where the run ends");

    final String explanation;

    Reason(String explanation) {
      this.explanation = explanation;
    }
  }

  /** What the dispatcher does next. */
  enum Phase {
    /**
     * Wait before the suspect is tried again. During the wait, the worker fetches later records
     * that can serve as probes.
     */
    BACK_OFF,
    TRY_SUSPECT,
    PROBE,
    /** The suspect is a bad record. More probes find how many of the records after it fail too. */
    FIND_END_OF_RUN,
    /** Set the suspect aside, and park the records that are likely to fail too. */
    PROVEN
  }

  final PendingRecord<R> record;
  final Reason reason;
  final long firstFailure;
  final ProbeCandidates<R> candidates;
  final ProbeSelector<R> selector;
  private final ProbeRounds rounds;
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
    rounds = new ProbeRounds(classifiedError.failure().fingerprint());
    this.firstFailure = firstFailure;
    candidates = new ProbeCandidates<>(topic, inPlace, record);
    selector = new ProbeSelector<>(topic, candidates, record.partition());
    log.debug(
        "{} failed alone with the error {}. It is not set aside yet and becomes the suspect, because {}",
        record.origin(),
        LogText.codeOf(classifiedError.failure()),
        reason.explanation);
  }

  Phase phase() {
    return phase;
  }

  ClassifiedError classifiedError() {
    return classifiedError;
  }

  /**
   * Whether at least one sweep has run to its end. A sweep is the series of probes between two
   * back-offs.
   */
  boolean hasFinishedSweep() {
    return hasFinishedSweep;
  }

  void onBackOffScheduled() {
    enterPhase(Phase.TRY_SUSPECT);
  }

  void onFailedAgain(ClassifiedError latest) {
    classifiedError = latest;
    if (reason == Reason.OUTAGE) {
      enterPhase(Phase.BACK_OFF);
    } else if (!rounds.noteSuspectFailed(latest.failure().fingerprint())) {
      selector.beginSweep();
      enterPhase(Phase.PROBE);
    } else {
      boolean oneRoundWillDo =
          switch (reason) {
            case AMBIGUOUS_ERROR ->
                latest.ambiguity() == Ambiguity.REPEATABLE && rounds.isEnoughForRepeatableError();
            case HELD_FLOOD -> rounds.isEnoughForRepeatableError();
            case FLOOD -> true;
            case OUTAGE, UNKNOWN_ERRORS -> false;
          };
      mayBeLoad = reason == Reason.AMBIGUOUS_ERROR && !oneRoundWillDo;
      boolean proven = oneRoundWillDo || rounds.isEnoughForLoadError();
      log.debug(
          "The suspect {} failed again after the sink had confirmed a probe (round {}). {}",
          record.origin(),
          rounds.rounds(),
          proven
              ? "That shows that the record is bad and the target works"
              : "The error may come from load, so more rounds are needed");
      enterPhase(proven ? Phase.FIND_END_OF_RUN : Phase.PROBE);
    }
  }

  /** The record to probe now. If there is none, the phase moves on. */
  @Nullable PendingRecord<R> nextProbe() {
    PendingRecord<R> next =
        phase == Phase.PROBE ? selector.next() : selector.nextToFindEndOfAnyRun();
    if (next == null) {
      endProbes();
    }
    return next;
  }

  /**
   * Notes a later record that the sink has confirmed: a probe, or one of the suspect's own batch.
   */
  void onProbeConfirmed(PendingRecord<R> probe) {
    if (reason == Reason.OUTAGE || !candidates.canFailLikeSuspect(probe)) {
      return;
    }
    log.debug(
        "The sink confirmed the probe {} while the suspect {} fails",
        probe.origin(),
        record.origin());

    if (phase != Phase.FIND_END_OF_RUN) {
      rounds.noteProbeConfirmed(candidates.tookSamePath(probe, classifiedError));
      enterPhase(Phase.TRY_SUSPECT);
    }
  }

  void onProbeFailed(PendingRecord<R> probe, ClassifiedError error) {
    log.debug(
        "The probe {} failed with the error {}. It stays buffered, and the failure does not count as an attempt",
        probe.origin(),
        LogText.codeOf(error.failure()));
    if (selector.noteFailed(probe) && phase == Phase.PROBE) {
      rounds.noteProbeFailed();
    }
    if (error.trait() == ClassifiedError.Trait.WHOLE_SINK) {
      endProbes();
    }
  }

  private void endProbes() {
    hasFinishedSweep = true;
    enterPhase(phase == Phase.PROBE ? Phase.BACK_OFF : Phase.PROVEN);
  }

  private void enterPhase(Phase next) {
    log.trace("The suspect {} goes from {} to {}", record.origin(), phase, next);
    phase = next;
  }

  /**
   * The probes' finding that the suspect's error is not an outage. Call it only in the phase {@link
   * Phase#PROVEN}.
   */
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
    // Each change of this text is written to the journal, so the count that it shows is updated
    // only when the real count has doubled.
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
            ? "No later record can be tried. Each one that has been polled waits for an earlier record of its key, lies behind a record that keeps its place, or is a delete, which proves nothing."
            : "No later record has arrived in this task's partitions that could be tried.");
  }
}
