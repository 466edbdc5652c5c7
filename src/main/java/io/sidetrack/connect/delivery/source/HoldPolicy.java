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
 * Decides whether a source record that has failed alone is set aside at once, or becomes the
 * suspect of a possible outage.
 */
public final class HoldPolicy<R> {
  private final TopicContext<R> topic;
  private final DeliveryContext context;
  private final ProbeLimits limits;
  private long nextFloodProbe;

  HoldPolicy(TopicContext<R> topic) {
    this.topic = topic;
    this.context = topic.task();
    this.limits = context.config().probeLimits();
  }

  /** Whether the error of a record that is being set aside may still be an outage. */
  public static boolean mayBeOutage(ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        || classifiedError.trait() == ClassifiedError.Trait.UNKNOWN;
  }

  /**
   * Why the record must not be set aside yet, or null if it can be.
   *
   * @param before the reason for which the record is already the suspect, or null. A confirmed
   *     probe resets the counts of failures in a row, so without this parameter the record would be
   *     set aside before enough rounds of probes were done.
   */
  SuspectRecord.@Nullable Reason reasonToHold(
      PendingRecord<R> pending,
      ClassifiedError classifiedError,
      SuspectRecord.@Nullable Reason before) {
    FailureHistory history = topic.history();
    if (classifiedError.verdict() != Verdict.HOLD
        && topic.inheritsHoldBy(classifiedError.failure().fingerprint())) {
      history.restoreCountsOfInheritedHold(limits);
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
    // Never probe because of records that a converter or a transform refuses, however many come in
    // a row. They are cheap to set aside, and say nothing about the target.
    if (pending.prepared() == null || classifiedError.verdict() == Verdict.FAIL) {
      return null;
    }
    boolean flood = history.refusedInARow() >= limits.floodRun();
    if (holdsInFlood(classifiedError, context.config().flood())) {
      return flood || before == Reason.HELD_FLOOD ? Reason.HELD_FLOOD : null;
    }
    return (flood && context.now() >= nextFloodProbe) || before == Reason.FLOOD
        ? Reason.FLOOD
        : null;
  }

  /** Whether a flood of records with this error holds the topic, and does not go to the DLQ. */
  public static boolean holdsInFlood(ClassifiedError error, FloodAction configured) {
    return error.verdict() == Verdict.DEAD_LETTER
        && (configured == FloodAction.HOLD || error.ambiguity() != Ambiguity.NONE);
  }

  /**
   * The finding of earlier probes that this error comes from single records and not from an outage,
   * or null. It is always null unless the verdict is {@code hold}, because no other verdict needs
   * such a finding.
   */
  OpenCase.@Nullable Probed provenCause(PendingRecord<R> pending, ClassifiedError classifiedError) {
    return classifiedError.verdict() == Verdict.HOLD
        ? topic
            .provenCauses()
            .find(classifiedError.failure().fingerprint(), topic.preparer().sinkTopicOf(pending))
        : null;
  }

  /**
   * Notes that every probe failed during a flood. Probing starts again only after the maximum
   * back-off interval.
   */
  void delayNextFloodProbe() {
    nextFloodProbe = context.now() + context.config().holdBackoffMax().toMillis();
  }
}
