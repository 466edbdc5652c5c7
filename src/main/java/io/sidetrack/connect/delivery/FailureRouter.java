package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.time.Instant;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides where a record of one topic goes once it has failed alone, or the sink has named it. */
final class FailureRouter {
  private static final Logger log = LoggerFactory.getLogger(FailureRouter.class);
  private static final long LONGEST_DOUBT_MS = Duration.ofDays(1).toMillis();
  private static final long SLOWEST_PACE_MS = 2_000;
  private static final int FLOOD = 100;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final FailureHistory history;
  private final String topic;
  private final HoldRegistry.Scope slowdown;
  private int slowFailures;
  private long slowUntil;

  FailureRouter(DeliveryContext context, HoldRegistry holds, FailureHistory history, String topic) {
    this.context = context;
    this.holds = holds;
    this.history = history;
    this.topic = topic;
    this.slowdown = new HoldRegistry.Scope(HoldRegistry.Kind.SLOWDOWN, topic);
  }

  /** Whether a run of unknown errors has slowed the topic to one record at a time. */
  boolean slowed() {
    return history.suspicious();
  }

  /** Whether a slowed topic must still wait before its next record. */
  boolean pacing() {
    return slowed() && !context.isTime(slowUntil);
  }

  void confirmed() {
    endSlowdown("the sink has confirmed a record");
    history.confirmed(context.now());
  }

  /** A batch's refused records are blamed before its others are put, which is no flood. */
  void breakRun() {
    history.forgetDeadLetters();
  }

  void endSlowdown(String why) {
    if (slowed()) {
      holds.end(slowdown, why);
      history.forgetUnknownFailures();
      slowFailures = 0;
    }
  }

  /** Sets the record aside, or does what the user's rule says. */
  void route(PendingRecord<?> pending, Judgement judgement) {
    Address origin = pending.record.origin();
    if (judgement.verdict() == Verdict.FAIL) {
      throw new ConnectException(
          "%s failed, and a rule in sidetrack.rules says to stop: %s. The record is not committed."
              .formatted(origin, LogText.of(judgement.failure())));
    }
    long failedAt = history.failed(context.now());
    Letter before = requireNonNullElse(pending.letter, Letter.of(pending.record, "", 0));
    int attempts = before.attempts() + 1;
    long firstFailure = before.firstFailure() == 0 ? failedAt : before.firstFailure();
    boolean doubt =
        judgement.trait() == Judgement.Trait.UNKNOWN && !history.sinkWorkedSince(firstFailure);
    RetryChain chain = context.config.chain();
    boolean again =
        judgement.verdict() == Verdict.RETRY
            && (chain.covers(attempts) || (doubt && failedAt - firstFailure < LONGEST_DOUBT_MS));
    Letter letter =
        new Letter(
            pending.record,
            context.config.connector(),
            context.config.task(),
            attempts,
            before.replays(),
            firstFailure,
            again ? context.now() + delayAfter(attempts) : 0,
            judgement.failure(),
            before.asker(),
            judgement.trait() == Judgement.Trait.DUPLICATE_KEY
                && (pending.maybeApplied || before.maybeDelivered()));
    pending.done = true;
    if (again) {
      pending.partition.caseManager.retry(pending, chain.topicAfter(attempts), letter);
      logRetry(letter, judgement);
    } else if (judgement.verdict() == Verdict.DROP) {
      pending.partition.caseManager.drop(pending, letter);
      log.warn("Dropped {} by rule: {}", origin, LogText.of(judgement.failure()));
    } else {
      pending.partition.caseManager.deadLetter(pending, letter);
      logDeadLetter(origin, judgement.failure());
    }
    if (doubt && history.unknownFailure()) {
      slowUntil = context.now() + Math.min(context.backoff(++slowFailures), SLOWEST_PACE_MS);
      holds.hold(slowdown, judgement.failure(), judgement.advice());
    }
  }

  private long delayAfter(int attempts) {
    RetryChain chain = context.config.chain();
    return chain.stages().isEmpty()
        ? context.backoff(attempts)
        : chain.stages().get(chain.topicAfter(attempts) - 1).delay().toMillis();
  }

  private static void logRetry(Letter letter, Judgement judgement) {
    if (letter.attempts() == 1) {
      log.info(
          "{} failed, and is tried again at {}: {}",
          letter.origin(),
          Instant.ofEpochMilli(letter.due()),
          LogText.of(judgement.failure()));
    }
  }

  /** In a flood, one event stands for the run, and the log keeps to a line in a thousand. */
  private void logDeadLetter(Address origin, Failure failure) {
    long run = history.deadLetter();
    if (run < FLOOD) {
      log.warn(
          "{} goes to the DLQ: {}. 'sidetrack show' gives the record.",
          origin,
          LogText.of(failure));
    } else if (run == FLOOD || run % 1000 == 0) {
      log.warn(
          "{} dead letters in a row, up to {}: {}. 'sidetrack status' groups them by cause.",
          run,
          origin,
          LogText.of(failure));
    }
    if (run == FLOOD) {
      holds.publish(
          context
              .event(Event.Type.FLOOD)
              .topic(topic)
              .cause(failure)
              .count(run)
              .detail(
                  "Every recent record was dead-lettered. Check the producer and the converter. If the sink is what refuses them, a Validate rule under delegate.transforms catches them at far less cost."));
    }
  }
}
