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

/** An open case: what the journal knows of a record, without its bytes. */
public record CaseSummary(TopicPartition source, long slot, OpenCase entry) {
  /** Not quite unique: each replay of a foreign or archived letter opens a case under its id. */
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
   * Whether a foreign or archived letter opened it, so that its offset is no place to rewind to.
   */
  public boolean openedByReplay() {
    return slot >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE;
  }

  /** Whether it was set aside untried, within a run of failures, and not for its key's sake. */
  public boolean parked() {
    return state() == OpenCase.State.WAITING && entry.probed() != null;
  }

  /** Why its owner would refuse the action as things stand, or null. */
  public @Nullable String refusalReason(OperatorRequest.Action action, boolean allowStale) {
    OpenCase.Note note = entry.note();
    // A pending request may be waiting for a commit that only a skip can bring about.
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

  /** A discard, a release or a skip of this case. */
  public OperatorRequest toRequest(OperatorRequest.Action action, Requester requester) {
    return OperatorRequest.withoutBytes(action, slot, entry.at(), id(), requester);
  }

  /** Whether later records of its key wait for it. */
  boolean blocksKey(Ordering ordering) {
    return ordering.blocksKey(
        entry.keyHash() != OpenCase.NO_KEY, isDead(), entry.released(), entry.overtaken());
  }
}
