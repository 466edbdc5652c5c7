package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.ordering.ReplayStaleness;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.replay.ReplayDecision.Reason;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, for one failed record, whether it is replayed and with which bytes, or why it is left
 * out. The CLI, the console and the reprocessor all plan their replays here, and differ only in how
 * they present the result. The planner sends nothing, and its decision is not final: the task that
 * owns the case checks the request again before it carries the request out.
 *
 * <p>There are two modes. A planner {@linkplain #forOperator for an operator} serves a person who
 * is watching. A planner {@linkplain #forReprocessor for the reprocessor} runs unattended, and so
 * differs in three ways. It limits how often a record is replayed. It never replays a record if a
 * scan of the source topic could not rule out a later record of its key. And whatever exception a
 * correction throws, it only leaves that record out, unless the exception reports an outage. If
 * several reasons apply to a record, the two modes may also report different reasons, because they
 * run their checks in a different order.
 */
public final class ReplayPlanner {
  private static final Logger log = LoggerFactory.getLogger(ReplayPlanner.class);

  static final LeftOut TOPIC_UNKNOWN =
      new LeftOut(
          Reason.TOPIC_UNKNOWN, "The dead letter does not name its topic: give --origin-topic");

  private enum Check {
    COPY_IS_CURRENT,
    REPLAY_LIMIT,
    RECIPIENT,
    CASE,
    SOURCE_SCAN
  }

  /**
   * Who the planner works for. Each mode has its own list of checks, and the first check that fails
   * gives the reason for leaving a record out.
   */
  private enum Mode {
    OPERATOR,
    REPROCESSOR;

    List<Check> checks() {
      return switch (this) {
        case OPERATOR ->
            List.of(Check.COPY_IS_CURRENT, Check.SOURCE_SCAN, Check.RECIPIENT, Check.CASE);
        case REPROCESSOR ->
            List.of(
                Check.COPY_IS_CURRENT,
                Check.REPLAY_LIMIT,
                Check.CASE,
                Check.RECIPIENT,
                Check.SOURCE_SCAN);
      };
    }
  }

  private final Mode mode;
  private final ReplayRecipient recipient;
  private final boolean allowStale;
  private final int maxReplays;

  private ReplayPlanner(Mode mode, ReplayRecipient recipient, boolean allowStale, int maxReplays) {
    this.mode = mode;
    this.recipient = recipient;
    this.allowStale = allowStale;
    this.maxReplays = maxReplays;
  }

  /** A planner for the CLI or the console. */
  public static ReplayPlanner forOperator(ReplayRecipient recipient, boolean allowStale) {
    return new ReplayPlanner(Mode.OPERATOR, recipient, allowStale, Integer.MAX_VALUE);
  }

  /** A planner that leaves out any record that has been replayed {@code maxReplays} times. */
  public static ReplayPlanner forReprocessor(
      ReplayRecipient recipient, boolean allowStale, int maxReplays) {
    return new ReplayPlanner(Mode.REPROCESSOR, recipient, allowStale, maxReplays);
  }

  /**
   * Decides about one record. The correction runs only if every check has passed.
   *
   * @param scan null unless the user asked for the source topic to be scanned
   * @throws RetriableException if the correction needs a schema registry that is unreachable
   */
  public ReplayDecision plan(
      StoredRecord stored, @Nullable SourceScan scan, ReplayCorrection correction) {
    LeftOut failedCheck = runChecks(stored, scan);
    ReplayDecision decision =
        failedCheck == null ? applyCorrection(stored, correction) : failedCheck;
    if (log.isDebugEnabled()) {
      logDecision(stored, decision);
    }
    return decision;
  }

  /**
   * Runs only the checks that the journal can answer. The console uses this to count a selection
   * before the operator confirms it, without reading any record's bytes.
   *
   * @param deadOnly whether retrying and waiting cases are left out
   * @return why the case is left out, or null if these checks pass
   */
  public static @Nullable LeftOut checkFromJournalOnly(
      CaseSummary openCase, boolean deadOnly, boolean allowStale) {
    LeftOut leftOut =
        deadOnly && !openCase.isDead()
            ? new LeftOut(
                Reason.NOT_DEAD,
                "The case is " + openCase.state() + ", and only dead letters were asked for")
            : checkOpenCase(openCase, allowStale);
    if (leftOut != null) {
      log.debug(
          "The journal rules out a replay of {} (allowStale={}): {}",
          openCase.id(),
          allowStale,
          leftOut.reason());
    }
    return leftOut;
  }

  private @Nullable LeftOut runChecks(StoredRecord stored, @Nullable SourceScan scan) {
    for (Check check : mode.checks()) {
      LeftOut leftOut =
          switch (check) {
            case COPY_IS_CURRENT -> checkCopyIsCurrent(stored);
            case REPLAY_LIMIT -> checkReplayLimit(stored);
            case RECIPIENT -> recipient.reasonToLeaveOut(stored);
            case CASE -> checkCase(stored, scan);
            case SOURCE_SCAN -> checkSourceScan(stored, scan);
          };
      if (leftOut != null) {
        return leftOut;
      }
    }
    return null;
  }

  private static @Nullable LeftOut checkCopyIsCurrent(StoredRecord stored) {
    return switch (stored.copyStatus()) {
      case CURRENT -> null;
      case GONE ->
          new LeftOut(
              Reason.BYTES_GONE, "Its bytes at " + stored.location() + " are deleted or damaged");
      case OUTDATED ->
          new LeftOut(
              Reason.OUTDATED_COPY,
              "The record has an open case with a newer copy: replay that case");
    };
  }

  private @Nullable LeftOut checkReplayLimit(StoredRecord stored) {
    return stored.replayCount() < maxReplays
        ? null
        : new LeftOut(
            Reason.REPLAY_LIMIT_REACHED, "It has reached the limit of " + maxReplays + " replays");
  }

  private @Nullable LeftOut checkCase(StoredRecord stored, @Nullable SourceScan scan) {
    CaseSummary openCase = stored.openCase();
    if (openCase != null) {
      return checkOpenCase(openCase, allowStale);
    }
    // If the source is scanned, checkSourceScan decides whether a record with no case is stale.
    return scan != null || ReplayStaleness.UNTRACKED.permitsReplay(allowStale)
        ? null
        : new LeftOut(
            Reason.POSSIBLY_STALE,
            "A dead letter with no open case may have been overtaken: a replay needs --scan-source or --allow-stale");
  }

  private static @Nullable LeftOut checkOpenCase(CaseSummary openCase, boolean allowStale) {
    String refusal = openCase.refusalReason(OperatorRequest.Action.REPLAY, allowStale);
    if (refusal == null) {
      return null;
    }
    return new LeftOut(
        openCase.hasPendingRequest() ? Reason.REQUEST_PENDING : Reason.STALE, refusal);
  }

  private @Nullable LeftOut checkSourceScan(StoredRecord stored, @Nullable SourceScan scan) {
    if (scan == null || stored.openCase() != null) {
      return null;
    }
    // If an operator allows stale replays, an inconclusive scan does not prevent the replay. But if
    // the scan did find a later record of the key, the dead letter is left out, both for an
    // operator and for the reprocessor.
    boolean acceptInconclusive = mode == Mode.OPERATOR && allowStale;
    return switch (scan.findingFor(stored)) {
      case NO_LATER_RECORD -> null;
      case LATER_RECORD ->
          new LeftOut(Reason.LATER_RECORD_IN_SOURCE, "The source has a later record of its key");
      case TOPIC_UNKNOWN -> acceptInconclusive ? null : TOPIC_UNKNOWN;
      case SOURCE_INCOMPLETE ->
          acceptInconclusive
              ? null
              : new LeftOut(
                  Reason.SOURCE_INCOMPLETE,
                  "The source no longer holds all the records that followed it");
    };
  }

  private ReplayDecision applyCorrection(StoredRecord stored, ReplayCorrection correction) {
    try {
      RecordBytes bytes = correction.apply(stored).orElse(null);
      return bytes == null
          ? new LeftOut(Reason.DROPPED_BY_CORRECTION, "A transform dropped the record")
          : new ReplayDecision.Replay(
              bytes, allowStale || stored.openCase() == null, correction.check(stored, bytes));
    } catch (RuntimeException e) {
      if (!affectsOnlyThisRecord(e)) {
        throw e;
      }
      return new LeftOut(Reason.CORRECTION_FAILED, String.valueOf(e.getMessage()), e);
    }
  }

  /**
   * Whether a correction's exception should only leave this record out, instead of being rethrown.
   * For the reprocessor, that is any exception but a {@link RetriableException}: the user's own
   * transforms may throw anything, and one record must not fail the task. For an operator, it is
   * only a {@link DataException}, because an operator's corrections are all built in, and report a
   * bad record in that way.
   */
  private boolean affectsOnlyThisRecord(RuntimeException e) {
    return mode == Mode.REPROCESSOR
        ? !(e instanceof RetriableException)
        : e instanceof DataException;
  }

  /**
   * Logs the decision without its explanation, because the explanation of a failed correction may
   * quote the record.
   */
  private static void logDecision(StoredRecord stored, ReplayDecision decision) {
    if (decision instanceof ReplayDecision.Replay replay) {
      log.debug(
          "Planned a replay of {}, stored at {}, with {} bytes (allowStale={})",
          Quoting.forLog(stored.id()),
          stored.location(),
          replay.bytes().equals(stored.record().bytes()) ? "its original" : "corrected",
          replay.allowStale());
    } else if (decision instanceof LeftOut leftOut) {
      RuntimeException error = leftOut.error();
      log.debug(
          "Left {}, stored at {}, out of the replay: {}{}",
          Quoting.forLog(stored.id()),
          stored.location(),
          leftOut.reason(),
          error == null ? "" : " (" + error.getClass().getName() + ")");
    }
  }
}
