package io.sidetrack.connect.delivery.control;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.CommittedOffsetsCache;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.ordering.ReplayStaleness;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles operators' replay, discard and release requests for the partitions that this task owns. A
 * request takes two steps. {@link #acceptOrRefuse} notes it on its case in the journal. {@link
 * #carryOutReadyRequests(PartitionState)} acts on it once the group's committed offset is past the
 * case. If the task acted sooner, a crash would make the source deliver the original record again,
 * and undo the request.
 *
 * <p>Each refusal is reported as an event.
 */
public final class OperatorRequestHandler {
  private static final Logger log = LoggerFactory.getLogger(OperatorRequestHandler.class);
  private final DeliveryContext context;
  private final CommittedOffsetsCache commits;

  public OperatorRequestHandler(DeliveryContext context, CommittedOffsetsCache commits) {
    this.context = context;
    this.commits = commits;
  }

  /**
   * Stores the request with its case in the journal, to be carried out later, or refuses it. After
   * a crash the same request may be received again, which does no harm.
   */
  public void acceptOrRefuse(PartitionState<?> partition, StateStore.ReceivedRequest received) {
    OperatorRequest request = received.request();
    FailedRecord failedRecord = request.failedRecord();
    Case c = partition.cases().get(request.slot());
    Note pending = partition.cases().pendingRequests().get(request.slot());
    if (request.slot() == OperatorRequest.NEW_CASE) {
      openReplayedCase(partition, received);
    } else if (c == null) {
      partition
          .caseManager()
          .refuseRequest(
              failedRecord.origin(), failedRecord.requester(), "The record has no open case");
    } else if (pending != null) {
      if (!pending.at().equals(received.address())) {
        partition
            .caseManager()
            .refuseRequest(
                failedRecord.origin(),
                failedRecord.requester(),
                "An earlier " + pending.action() + " is still pending");
      }
    } else if (!c.isWritten() || !c.address().equals(request.expectedAddress())) {
      partition
          .caseManager()
          .refuseRequest(
              failedRecord.origin(),
              failedRecord.requester(),
              "The case has moved on since the request was made: look at it again");
    } else {
      log.debug(
          "Noted a {} of {}, to carry out once the commit is past it",
          request.action(),
          failedRecord.origin());
      boolean tombstone =
          request.action() == OperatorRequest.Action.REPLAY
              && failedRecord.record().bytes().value() == null;
      partition
          .cases()
          .pendingRequests()
          .put(
              c.slot(),
              new Note(
                  request.action(),
                  received.address(),
                  request.allowStale(),
                  tombstone,
                  failedRecord.requester()));
      partition.caseManager().queueJournalEntry(c);
    }
  }

  private static void openReplayedCase(
      PartitionState<?> partition, StateStore.ReceivedRequest received) {
    OperatorRequest request = received.request();
    FailedRecord failedRecord = request.failedRecord();
    long slot = JournalEntry.CaseEntry.REPLAY_SLOT_BASE + received.address().offset();
    if (request.action() != OperatorRequest.Action.REPLAY) {
      partition
          .caseManager()
          .refuseRequest(
              failedRecord.origin(), failedRecord.requester(), "The record has no open case");
    } else if (!ReplayStaleness.UNTRACKED.permitsReplay(request.allowStale())) {
      partition
          .caseManager()
          .refuseRequest(
              failedRecord.origin(),
              failedRecord.requester(),
              "A foreign or archived dead letter may have been overtaken: it needs --allow-stale");
    } else if (partition.cases().get(slot) == null) {
      log.debug(
          "Opening a case for the replay of {}, which is a foreign or archived dead letter",
          failedRecord.origin());
      partition.caseManager().openReplayedCase(slot, received.address(), failedRecord.record());
    }
  }

  /**
   * Carries out the accepted requests whose cases lie below the group's committed offset, or were
   * opened by a replay. Call it only while no batch is in the sink.
   */
  public void carryOutReadyRequests(PartitionState<?> partition) {
    NavigableMap<Long, Note> notes = partition.cases().pendingRequests();
    if (notes.isEmpty()) {
      return;
    }
    long committed = partition.ownership().committedOffset();
    carryOutOrRefuse(partition, notes.headMap(committed, false));
    carryOutOrRefuse(partition, notes.tailMap(JournalEntry.CaseEntry.REPLAY_SLOT_BASE, true));
    Long next = notes.ceilingKey(committed);
    if (next != null && next < partition.advancePosition()) {
      context.setCommitWanted(true);
      commits.requestRefresh();
    }
  }

  private void carryOutOrRefuse(PartitionState<?> partition, NavigableMap<Long, Note> ready) {
    while (!ready.isEmpty() && partition.mayDeliver()) {
      Map.Entry<Long, Note> entry = ready.pollFirstEntry();
      Case c = requireNonNull(partition.cases().get(entry.getKey()));
      Note note = entry.getValue();
      String refusal = refusalReason(c, note);
      if (refusal != null) {
        partition
            .caseManager()
            .refuseRequest(partition.caseManager().origin(c), note.asker(), refusal);
        partition.caseManager().queueJournalEntry(c);
        continue;
      }
      log.debug("Carrying out the {} of {}", note.action(), partition.caseManager().origin(c));
      switch (note.action()) {
        case REPLAY -> partition.caseManager().reopenForReplay(c, note);
        case DISCARD -> partition.caseManager().close(c, Event.Outcome.DISCARDED, note.asker());
        case RELEASE -> partition.caseManager().release(c, note.asker());
        case SKIP -> throw new IllegalStateException("A skip is never noted on a case");
      }
    }
  }

  private static @Nullable String refusalReason(Case c, Note note) {
    if (note.action() == OperatorRequest.Action.REPLAY
        && !ReplayStaleness.ofCase(c.overtaken()).permitsReplay(note.allowStale())) {
      return "A later record of its key has reached the sink: a replay needs --allow-stale";
    }
    if (note.action() == OperatorRequest.Action.RELEASE && !c.dead()) {
      return "Only a dead case can be released, and this one is " + c.state();
    }
    return null;
  }
}
