package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.source.SuspectRecord.Reason;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a source record that has failed alone is set aside at once or becomes a suspect.
 */
final class HoldPolicy<R> {
  private final TopicContext<R> topic;
  private final DeliveryContext context;
  private final ProbeLimits limits;
  private long nextFloodProbe;

  HoldPolicy(TopicContext<R> topic) {
    this.topic = topic;
    this.context = topic.task();
    this.limits = context.config().probeLimits();
  }

  /** Whether an error that is about to be set aside may yet be an outage. */
  static boolean mayBeOutage(ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        || classifiedError.trait() == ClassifiedError.Trait.UNKNOWN;
  }

  /**
   * Why the record must not be set aside yet, or null if it can be.
   *
   * @param before why it is the suspect already, if it is. A probe that lands ends every run of
   *     failures, so the run alone would not keep it the suspect until its rounds are complete.
   */
  SuspectRecord.@Nullable Reason reasonToHold(
      PendingRecord<R> pending,
      ClassifiedError classifiedError,
      SuspectRecord.@Nullable Reason before) {
    FailureHistory history = topic.history();
    if (classifiedError.verdict() != Verdict.HOLD
        && topic.inheritsHoldBy(classifiedError.failure().fingerprint())) {
      history.resumeRunsOfFormerOwner(limits);
    }
    boolean doubtfulRun = history.possibleOutagesInARow() + 1 >= limits.possibleOutageRun();
    if (classifiedError.verdict() == Verdict.HOLD) {
      if (classifiedError.ambiguity() == Ambiguity.NONE) {
        return Reason.OUTAGE;
      }
      boolean proven =
          before != Reason.AMBIGUOUS_ERROR
              && !doubtfulRun
              && provenCause(pending, classifiedError) != null;
      return proven ? null : Reason.AMBIGUOUS_ERROR;
    }
    if (classifiedError.trait() == ClassifiedError.Trait.UNKNOWN) {
      return doubtfulRun || before == Reason.UNKNOWN_ERRORS ? Reason.UNKNOWN_ERRORS : null;
    }
    // A run that a converter or a transform refuses costs little, and says nothing about the
    // target.
    if (pending.prepared() == null || classifiedError.verdict() == Verdict.FAIL) {
      return null;
    }
    boolean flood = history.refusedInARow() >= limits.floodRun();
    if (classifiedError.verdict() == Verdict.DEAD_LETTER
        && (context.config().flood() == FloodAction.HOLD
            || classifiedError.ambiguity() != Ambiguity.NONE)) {
      return flood || before == Reason.HELD_FLOOD ? Reason.HELD_FLOOD : null;
    }
    return (flood && context.now() >= nextFloodProbe) || before == Reason.FLOOD
        ? Reason.FLOOD
        : null;
  }

  /** What probes have shown about the record's error before, if its verdict is {@code hold}. */
  OpenCase.@Nullable Probed provenCause(PendingRecord<R> pending, ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        ? topic
            .provenCauses()
            .find(classifiedError.failure().fingerprint(), topic.preparer().targetOf(pending))
        : null;
  }

  /** Lets a flood in which no probe landed go on for a while before it is probed again. */
  void floodWasProbed() {
    nextFloodProbe = context.now() + context.config().holdBackoffMax().toMillis();
  }
}
