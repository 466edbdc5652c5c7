package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.ordering.ReplayStaleness;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An open case as the tools see it: what the journal says about a record, without the record's
 * bytes.
 *
 * @param slot the number that identifies the case within its source partition. It is the record's
 *     source offset, unless the case was {@linkplain #openedByReplay opened by a replay}.
 */
public record CaseSummary(TopicPartition source, long slot, OpenCase entry) {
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

  /** Whether the task has accepted a request about this case, and has not yet carried it out. */
  public boolean hasPendingRequest() {
    return entry.note() != null;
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
    OpenCase.Note note = entry.note();
    // A skip is allowed even if another request is pending. That request may be waiting for a
    // commit, and the commit may be impossible until the failing record is skipped.
    if (note != null && action != OperatorRequest.Action.SKIP) {
      return "An earlier " + note.action() + " is still pending";
    }
    if (action == OperatorRequest.Action.REPLAY
        && !ReplayStaleness.ofCase(entry.overtaken()).permitsReplay(allowStale)) {
      return "A later record of its key may have reached the sink: a replay needs --allow-stale";
    }
    if (action == OperatorRequest.Action.RELEASE && !isDead()) {
      return "Only a dead case can be released, and this one is " + state();
    }
    if (action == OperatorRequest.Action.SKIP && isDead()) {
      return "It is a dead letter already";
    }
    if (action == OperatorRequest.Action.SKIP && state() == OpenCase.State.WAITING) {
      return "Only a held record or a retrying case can be skipped, and this one has not failed";
    }
    return null;
  }

  /** Builds a request to discard, release or skip this case. */
  public OperatorRequest toRequest(OperatorRequest.Action action, Requester requester) {
    return OperatorRequest.discardReleaseOrSkip(action, slot, entry.at(), id(), requester);
  }

  /** Whether later records of the same key wait for this case. */
  boolean blocksKey(Ordering ordering) {
    return ordering.blocksKey(
        entry.keyHash() != OpenCase.NO_KEY, isDead(), entry.released(), entry.overtaken());
  }
}
