package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.ordering.ReplayStaleness;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An open case as the tools see it: what the journal says about a record, without the record's
 * bytes.
 *
 * @param slot the number that identifies the case within its source partition. It is the record's
 *     source offset, unless the case was {@linkplain #openedByReplay opened by a replay}.
 * @param replacesRequest whether the next request that is built for this object is to replace the
 *     pending one
 */
public record CaseSummary(
    TopicPartition source, long slot, OpenCase entry, boolean replacesRequest) {

  public CaseSummary(TopicPartition source, long slot, OpenCase entry) {
    this(source, slot, entry, false);
  }

  /**
   * The record's id. Several cases can share an id, because each replay of a foreign or archived
   * dead letter opens a new case.
   */
  public RecordAddress id() {
    return new RecordAddress(source, entry.offset());
  }

  public OpenCase.State state() {
    return entry.state();
  }

  /** The request that has been sent about this case and has no outcome yet, if there is one. */
  public OpenCase.@Nullable Note pendingRequest() {
    return entry.requests().pending();
  }

  public boolean hasPendingRequest() {
    return pendingRequest() != null;
  }

  /**
   * The same case, whose next request replaces the request that is pending in this object. The task
   * refuses that next request if another has become the pending one by then.
   */
  public CaseSummary replacingPendingRequest() {
    return new CaseSummary(source, slot, entry, true);
  }

  /** The address of the request that the next request with this action replaces or withdraws. */
  public @Nullable RecordAddress requestEndedBy(OperatorRequest.Action action) {
    OpenCase.Note pending = pendingRequest();
    return pending != null && (replacesRequest || action == OperatorRequest.Action.WITHDRAW)
        ? pending.at()
        : null;
  }

  /**
   * Where the record is stored that operators see; see {@link CaseRequests#addressBeforeReplay}.
   */
  public RecordAddress recordAddress() {
    return entry.requests().addressBeforeReplay(entry.at());
  }

  /** The addresses of the records in Kafka without which the case or its requests would be lost. */
  public Stream<RecordAddress> neededAddresses() {
    OpenCase.Note note = entry.note();
    return Stream.concat(
            Stream.of(entry.at(), recordAddress()),
            Stream.concat(
                Stream.ofNullable(note).map(OpenCase.Note::at),
                Stream.ofNullable(entry.inReplayTopic())))
        .distinct();
  }

  /** Whether a copy of the record is on its way to a buffered sink, and cannot be called back. */
  public boolean isInReplayTopic() {
    return entry.inReplayTopic() != null;
  }

  /**
   * Whether a buffered sink has yet to commit the records before this one. Until it has, the task
   * neither retries the case nor carries out a request about it other than a skip.
   *
   * @param checkpoint the last checkpoint of the case's source partition
   */
  boolean isAboveSinksCommit(JournalEntry.@Nullable Progress checkpoint) {
    return checkpoint != null
        && checkpoint.buffered() != null
        && !openedByReplay()
        && slot >= checkpoint.offset();
  }

  /** Whether the pending request is a replay that can no longer be withdrawn or replaced. */
  public boolean isReplayUnderWay() {
    return isInReplayTopic() && entry.note() == null && hasPendingRequest();
  }

  public boolean isDead() {
    return state() == OpenCase.State.DEAD;
  }

  /**
   * Whether the case was opened by the replay of a foreign or archived dead letter. The task did
   * not read such a record from the source, so a consumer must not be rewound to its offset.
   */
  public boolean openedByReplay() {
    return slot >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE;
  }

  /**
   * Whether the record was set aside untried because the records around it were all failing, and
   * not because it waits for an older record of its key.
   */
  public boolean parked() {
    return state() == OpenCase.State.WAITING && entry.probed() != null;
  }

  /**
   * Why the task that owns the case would refuse this action at present, or null if it would accept
   * it.
   */
  public @Nullable String refusalReason(OperatorRequest.Action action, boolean allowStale) {
    OpenCase.Note note = pendingRequest();
    if (isReplayUnderWay() && action != OperatorRequest.Action.SKIP) {
      return "A replay of it is already in the replay topic, so it is too late to withdraw or replace that replay: wait for its outcome";
    } else if (action == OperatorRequest.Action.WITHDRAW) {
      return note == null ? "No request about it is pending" : null;
    } else if (note == null && entry.requests().opensCase()) {
      return CaseRequests.CASE_IS_BEING_REMOVED;
    }
    // A skip is allowed even if another request is pending. That request may be waiting for a
    // commit, and the commit may be impossible until the failing record is skipped.
    if (note != null && action != OperatorRequest.Action.SKIP) {
      if (!replacesRequest) {
        return CaseRequests.describeConflict(note);
      } else if (entry.requests().opensCase()) {
        return CaseRequests.CANNOT_REPLACE_OPENER;
      }
    }
    if (action == OperatorRequest.Action.REPLAY
        && !ReplayStaleness.ofCase(entry.overtaken()).permitsReplay(allowStale)) {
      return "A later record of its key may have reached the sink: a replay needs --allow-stale";
    }
    if (action == OperatorRequest.Action.RELEASE && stateBeforeReplay() != OpenCase.State.DEAD) {
      return "Only a dead case can be released, and this one is " + stateBeforeReplay();
    }
    if (action == OperatorRequest.Action.SKIP && isDead()) {
      return "It is a dead letter already";
    }
    if (action == OperatorRequest.Action.SKIP && state() == OpenCase.State.WAITING) {
      return "Only a held record or a retrying case can be skipped, and this one has not failed";
    }
    return null;
  }

  private OpenCase.State stateBeforeReplay() {
    OpenCase.UntriedReplay replay = entry.replay();
    return replay == null || replay.before() == null ? state() : replay.before().state();
  }

  /** Builds a request of any action but a replay. */
  public OperatorRequest toRequest(OperatorRequest.Action action, Requester requester) {
    return OperatorRequest.discardReleaseOrSkip(action, slot, recordAddress(), id(), requester)
        .replacing(action == OperatorRequest.Action.SKIP ? null : requestEndedBy(action));
  }

  /** Whether later records of the same key wait for this case. */
  boolean blocksKey(Ordering ordering) {
    return ordering.blocksKey(
        entry.keyHash() != OpenCase.NO_KEY, isDead(), entry.released(), entry.overtaken());
  }
}
