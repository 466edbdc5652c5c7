package io.sidetrack.connect.delivery.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.partition.CaseManager;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.LogText;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.text.SuggestedCommands;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides where a record goes once it has failed alone or the sink has reported it: to a retry
 * topic, to the DLQ, or nowhere if a user's rule drops it.
 *
 * <p>An outage must cause no dead letters. So a record whose error may be an outage stays in its
 * last retry topic, even after its delays are used up, until the sink has confirmed another record
 * since this record first failed. It also stays there while the same error holds the source topic.
 * If no rule knows the error, this protection ends after a day.
 */
public final class FailureRouter<R> {
  private static final Logger log = LoggerFactory.getLogger(FailureRouter.class);
  private static final long DAY_MS = Duration.ofDays(1).toMillis();

  /**
   * The finding, by probes, that an error with the verdict {@code hold} belongs to one record and
   * is not an outage.
   *
   * @param firstFailure when the record first failed, before the probes; null if it has just failed
   *     for the first time
   */
  public record Proof(OpenCase.Probed cause, @Nullable Long firstFailure) {}

  /** Whether a failed record is tried again, and the reason, as the debug log gives it. */
  private enum Decision {
    VERDICT_IS_FINAL(false, "It is not retried, because that verdict allows no retry"),
    KEEPS_ITS_PLACE(false, "It is not retried, because later records must not pass it"),
    DELAYS_USED_UP(
        false, "It is not retried, because it has used every delay in sidetrack.retry.delays"),
    NOT_AN_OUTAGE(
        false,
        "It is not retried, because it has used every delay in sidetrack.retry.delays, and the sink has confirmed another record since it first failed, which rules out an outage"),
    UNKNOWN_FOR_A_DAY(
        false,
        "It is not retried, because it has used every delay in sidetrack.retry.delays, and has failed with an unknown error for a day"),
    DELAY_LEFT(true, "It is retried, because sidetrack.retry.delays has a delay left"),
    MAY_BE_OUTAGE(
        true, "It has used every delay, but is retried because its error may still be an outage"),
    MAY_BE_LOAD(
        true,
        "It has used every delay, but is retried for up to a day because its error may come from load on the target");

    final boolean retried;
    final String explanation;

    Decision(boolean retried, String explanation) {
      this.retried = retried;
      this.explanation = explanation;
    }
  }

  private final SourceTopic<R> topic;
  private final DeliveryContext context;
  private final FailureHistory history;

  public FailureRouter(SourceTopic<R> topic) {
    this.topic = topic;
    this.context = topic.task();
    this.history = topic.history();
  }

  /**
   * Sends the record to a retry topic or the DLQ. If a user's rule gave the verdict {@code drop} or
   * {@code fail}, it drops the record or fails the task instead.
   *
   * @param proof the probes' finding that the error is not an outage; required if the verdict is
   *     {@code hold}
   */
  public void route(
      PendingRecord<R> pending, ClassifiedError classifiedError, @Nullable Proof proof) {
    Failure failure = classifiedError.failure();
    if (classifiedError.verdict() == Verdict.FAIL) {
      String reason = pending.origin() + " failed, and a rule in sidetrack.rules says to stop: ";
      throw new TaskFailureException(
          reason + LogText.of(failure) + ". The record is not committed.",
          reason + failure.summary(),
          pending.origin());
    }
    long now = history.noteFailed(context.now(), topic.preparer().operationOf(pending));
    FailedRecord before = previousFailedRecord(pending);
    int attempts = before.attempts() + 1;
    long firstFailure =
        firstFailureTime(
            pending, failure, proof == null ? now : requireNonNullElse(proof.firstFailure(), now));
    Decision decision =
        decideWhetherToRetry(pending, classifiedError, proof, attempts, firstFailure);
    logDecision(pending, classifiedError, attempts, decision);
    FailedRecord failedRecord =
        newFailedRecordForThisAttempt(
            pending,
            classifiedError,
            firstFailure,
            decision.retried ? context.now() + delayAfter(attempts) : 0,
            before.requester());
    OpenCase.Probed probed = proof == null ? null : proof.cause();
    CaseManager cases = pending.partition().caseManager();
    pending.markDone();
    if (decision.retried) {
      int retryTopic = context.config().retryChain().topicAfter(attempts);
      cases.sendToRetryTopic(pending, retryTopic, failedRecord, probed);
      log.debug(
          "{} goes to retry topic {}, and its next attempt is due at {}",
          pending.origin(),
          retryTopic,
          Instant.ofEpochMilli(failedRecord.due()));
      if (attempts == 1) {
        log.info(
            "{} failed, and is tried again at {}: {}",
            failedRecord.origin(),
            Instant.ofEpochMilli(failedRecord.due()),
            LogText.of(failure));
      }
    } else if (classifiedError.verdict() == Verdict.DROP) {
      cases.drop(pending, failedRecord);
      log.warn("Dropped {} by rule: {}", failedRecord.origin(), LogText.of(failure));
    } else {
      cases.deadLetter(pending, failedRecord, probed);
      logDeadLetter(failedRecord.origin(), failure);
    }
  }

  /** Makes the record a dead letter whatever its verdict, as an operator has asked. */
  public void deadLetterSkippedRecord(
      PendingRecord<R> pending, ClassifiedError classifiedError, AcceptedSkip request) {
    long now = history.noteFailed(context.now(), topic.preparer().operationOf(pending));
    long firstFailure = firstFailureTime(pending, classifiedError.failure(), now);
    pending.markDone();
    pending
        .partition()
        .caseManager()
        .deadLetter(
            pending,
            newFailedRecordForThisAttempt(
                pending, classifiedError, firstFailure, 0, request.asker()),
            null);
    pending.partition().skips().onCarriedOut(request);
    log.info(
        "{} goes to the DLQ, because an operator skipped it: {}",
        pending.origin(),
        LogText.of(classifiedError.failure()));
  }

  private static void logDecision(
      PendingRecord<?> pending, ClassifiedError classifiedError, int attempts, Decision decision) {
    if (log.isDebugEnabled()) {
      log.debug(
          "{} failed alone, which counts as attempt {}. The error is {}, and its verdict is {}{}. {}",
          pending.origin(),
          attempts,
          LogText.codeOf(classifiedError.failure()),
          classifiedError.verdict(),
          classifiedError.verdict() == Verdict.HOLD
              ? ", but probes have shown that the record and not the target is at fault"
              : "",
          decision.explanation);
    }
  }

  private Decision decideWhetherToRetry(
      PendingRecord<R> pending,
      ClassifiedError classifiedError,
      @Nullable Proof proof,
      int attempts,
      long firstFailure) {
    boolean held = classifiedError.verdict() == Verdict.HOLD;
    if (!held && classifiedError.verdict() != Verdict.RETRY) {
      return Decision.VERDICT_IS_FINAL;
    } else if (pending.mustKeepPlace()) {
      return Decision.KEEPS_ITS_PLACE;
    } else if (context.config().retryChain().hasDelayLeft(attempts)) {
      return Decision.DELAY_LEFT;
    }
    // Some errors are retried for up to a day, even with no delay left. That day counts from when
    // the record was set aside, so that a long hold before then does not use it up.
    long setAsideAt = pending.openCase() == null ? context.now() : pending.openCase().since();
    boolean firstDay = context.now() - Math.max(firstFailure, setAsideAt) < DAY_MS;
    String sinkTopic =
        held
            ? ProvenCauses.sinkTopicToWatch(
                requireNonNull(proof).cause(), topic.preparer().sinkTopicOf(pending))
            : "";
    boolean unknown = classifiedError.trait() == ClassifiedError.Trait.UNKNOWN;
    boolean needsConfirmation = held || (unknown && firstDay);
    boolean mayBeOutage =
        needsConfirmation
            && (history.confirmationsBefore(pending).last(sinkTopic) <= firstFailure
                || topic.isSourceHeldBy(classifiedError.failure().fingerprint()));
    if (mayBeOutage) {
      return Decision.MAY_BE_OUTAGE;
    } else if (proof != null && proof.cause().mayBeLoad() && firstDay) {
      return Decision.MAY_BE_LOAD;
    } else if (needsConfirmation) {
      return Decision.NOT_AN_OUTAGE;
    }
    return unknown ? Decision.UNKNOWN_FOR_A_DAY : Decision.DELAYS_USED_UP;
  }

  /**
   * When the record first failed, or {@code otherwise} if it has not failed before. A parked record
   * was never tried, so it was stored with the first failure time of the failing records around it.
   * That time is used only if the parked record now fails with the same error as they did.
   */
  private static long firstFailureTime(PendingRecord<?> pending, Failure failure, long otherwise) {
    FailedRecord before = pending.failedRecord();
    if (before == null || before.firstFailure() == 0) {
      return otherwise;
    }
    boolean parked = before.attempts() == 0 && before.replays() == 0;
    return parked
            && requireNonNull(pending.openCase()).probeFindingFor(failure.fingerprint()) == null
        ? otherwise
        : before.firstFailure();
  }

  private static FailedRecord previousFailedRecord(PendingRecord<?> pending) {
    return requireNonNullElse(pending.failedRecord(), FailedRecord.of(pending.record(), "", 0));
  }

  private FailedRecord newFailedRecordForThisAttempt(
      PendingRecord<R> pending,
      ClassifiedError classifiedError,
      long firstFailure,
      long due,
      @Nullable Requester requester) {
    FailedRecord before = previousFailedRecord(pending);
    return new FailedRecord(
        pending.record(),
        context.config().connector(),
        context.config().task(),
        before.attempts() + 1,
        before.replays(),
        firstFailure,
        due,
        classifiedError.failure(),
        requester,
        classifiedError.trait() == ClassifiedError.Trait.DUPLICATE_KEY && pending.putBefore(),
        pending.putBefore(),
        before.correctedFrom());
  }

  private long delayAfter(int attempts) {
    RetryChain chain = context.config().retryChain();
    return chain.stages().isEmpty()
        ? context.backoffMs(attempts)
        : chain.stages().get(chain.topicAfter(attempts) - 1).delay().toMillis();
  }

  /**
   * Logs a dead letter. A long run of dead letters is a flood: it raises one event, and only every
   * thousandth dead letter is logged.
   */
  private void logDeadLetter(RecordAddress origin, Failure failure) {
    long run = history.countDeadLetter();
    int flood = context.config().probeLimits().floodRun();
    if (run < flood) {
      log.warn(
          "{} goes to the DLQ: {}. To see the record, run: {}",
          origin,
          LogText.of(failure),
          SuggestedCommands.show(context.config().connector(), origin.toString()));
    } else if (run == flood || run % 1000 == 0) {
      log.warn(
          "{} dead letters in a row, up to {}: {}. 'sidetrack status' groups them by cause.",
          run,
          origin,
          LogText.of(failure));
    }
    if (run == flood) {
      topic
          .holds()
          .publish(
              context
                  .newEvent(Event.Type.FLOOD)
                  .topic(topic.name())
                  .cause(failure)
                  .count(run)
                  .detail(
                      "Every recent record was dead-lettered. Check the producer and the converter. If the sink is what refuses them, a Validate rule under delegate.transforms catches them at far less cost."));
    }
  }
}
