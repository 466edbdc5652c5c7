package io.sidetrack.connect.letter.journal;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase.Cancellation;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.journal.OpenCase.UntriedReplay;
import io.sidetrack.connect.letter.record.OperatorRequest.Action;
import io.sidetrack.connect.letter.record.Requester;
import org.jspecify.annotations.Nullable;

/**
 * The requests about one case that have no outcome yet, and the rule by which another request is
 * admitted. A case has at most one {@linkplain #pending pending} request. A later request is
 * refused, unless it names the pending request as the one that it replaces or withdraws.
 *
 * <p>The task applies the rule to each request that it reads. The tools apply it to the requests
 * that no task has read yet, and so they show a request from the moment that it is sent.
 */
public record CaseRequests(
    @Nullable Note note, @Nullable UntriedReplay replay, @Nullable Cancellation cancellation) {

  public static final CaseRequests NONE = new CaseRequests(null, null, null);

  public static final String CANNOT_REPLACE_OPENER =
      "The pending replay opened this case, so it cannot be replaced: withdraw it, and replay the dead letter again";

  public static final String CASE_IS_BEING_REMOVED =
      "The replay that opened this case is withdrawn. Replay the dead letter again once the connector has removed the case";

  /** What becomes of a request that reaches its case. */
  public sealed interface Admission {}

  /** The request was handled before a crash, and has been read again. */
  public record AlreadyHandled() implements Admission {}

  /** The request changes nothing. The reason is a sentence with no full stop. */
  public record Refused(String reason) implements Admission {}

  /**
   * The request is accepted.
   *
   * @param endedNote the accepted request that this one has withdrawn or replaced, and that must
   *     now be answered. An untried replay is answered later, when the case is put back as it was.
   */
  public record Accepted(CaseRequests requests, @Nullable Note endedNote) implements Admission {}

  /** The request that waits for its outcome, and that nobody has withdrawn or replaced. */
  public @Nullable Note pending() {
    return note != null || replay == null || cancellation != null ? note : replay.request();
  }

  /**
   * Where the record is stored that operators see, and that their requests are about. While a
   * replay is untried, that is the record as it was before the replay. A correction that replaces
   * the replay thus starts from the same bytes, whether or not the task has read the replay.
   */
  public RecordAddress addressBeforeReplay(RecordAddress caseAddress) {
    return replay == null || replay.before() == null ? caseAddress : replay.before().at();
  }

  /**
   * Decides about a replay, discard, release or withdrawal.
   *
   * @param caseAddress where the case's record is stored; null while it is being written
   * @param expectedAddress where the record was stored when the operator looked at it
   * @param replaces the address of the request that this one replaces or withdraws, if any
   */
  public Admission admit(
      @Nullable RecordAddress caseAddress,
      Note request,
      RecordAddress expectedAddress,
      @Nullable RecordAddress replaces) {
    if (request.at().offset() <= lastHandledOffset()) {
      return new AlreadyHandled();
    }
    Note pending = pending();
    boolean withdraws = request.action() == Action.WITHDRAW;
    if (pending != null) {
      if (!pending.at().equals(replaces)) {
        return new Refused(describeConflict(pending));
      }
      return withdraws || !opensCase() ? endPending(request) : new Refused(CANNOT_REPLACE_OPENER);
    } else if (withdraws) {
      return new Refused("The request is no longer pending, so it is too late to withdraw it");
    } else if (opensCase()) {
      return new Refused(CASE_IS_BEING_REMOVED);
    } else if (caseAddress == null || !addressBeforeReplay(caseAddress).equals(expectedAddress)) {
      return new Refused("The case has moved on since the request was made: look at it again");
    }
    return new Accepted(new CaseRequests(request, replay, cancellation), null);
  }

  private Accepted endPending(Note request) {
    boolean replaces = request.action() != Action.WITHDRAW;
    // An untried replay is ended by the first request that names it, so that request's sender
    // stays.
    Cancellation next =
        cancellation == null || replay == null
            ? new Cancellation(request.at(), request.asker(), replaces)
            : new Cancellation(request.at(), cancellation.asker(), cancellation.replaced());
    return new Accepted(new CaseRequests(replaces ? request : null, replay, next), note);
  }

  /** Whether the untried replay opened the case, which then closes if the replay is ended. */
  public boolean opensCase() {
    return replay != null && replay.before() == null;
  }

  /** Requests are handled in order, so each request up to this offset of retry-1 was handled. */
  private long lastHandledOffset() {
    long noted = note == null ? -1 : note.at().offset();
    long replayed = replay == null ? -1 : replay.request().at().offset();
    long cancelled = cancellation == null ? -1 : cancellation.at().offset();
    return Math.max(noted, Math.max(replayed, cancelled));
  }

  /** Why a request that does not name the pending request is refused. */
  public static String describeConflict(Note pending) {
    return "An earlier %s is still pending, which %s asked for: withdraw it, or replace it"
        .formatted(pending.action(), Requester.nameOf(pending.asker()));
  }
}
