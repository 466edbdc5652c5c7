package io.sidetrack.connect.delivery.control;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.RequestIndex;
import io.sidetrack.connect.delivery.partition.CaseManager;
import io.sidetrack.connect.delivery.partition.CommittedOffsetsCache;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.ordering.ReplayStaleness;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles operators' replays, discards, releases and withdrawals for the partitions that this task
 * owns. A request takes two steps. {@link #acceptOrRefuse} notes it on its case in the journal.
 * {@link #carryOutReadyRequests(PartitionState)} acts on it once the group's committed offset is
 * past the case. If the task acted sooner, a crash would make the source deliver the original
 * record again, and undo the request.
 *
 * <p>{@link CaseRequests} says which requests a case admits, and {@code RequestAnswers} gives each
 * request its outcome.
 */
public final class OperatorRequestHandler {
  private static final Logger log = LoggerFactory.getLogger(OperatorRequestHandler.class);
  private static final String NO_OPEN_CASE = "The record has no open case";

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
    Note note = Note.of(request, received.address());
    String refusal =
        request.slot() == OperatorRequest.NEW_CASE
            ? openReplayedCase(partition, request, note)
            : noteOnCase(partition, request, note);
    if (refusal != null) {
      partition
          .caseManager()
          .answers()
          .refuse(request.failedRecord().origin(), note.asker(), refusal);
    }
  }

  /** Returns why the request is refused, or null if it is not. */
  private static @Nullable String noteOnCase(
      PartitionState<?> partition, OperatorRequest request, Note note) {
    Case c = partition.cases().get(request.slot());
    if (c == null) {
      return NO_OPEN_CASE;
    }
    RequestIndex requests = partition.cases().requests();
    CaseRequests.Admission admission =
        requests
            .get(c.slot())
            .admit(
                c.isWritten() ? c.address() : null,
                note,
                request.expectedAddress(),
                request.replaces());
    if (admission instanceof CaseRequests.Accepted accepted) {
      log.debug("Accepted a {} of {}", request.action(), request.failedRecord().origin());
      requests.set(c.slot(), accepted.requests());
      if (accepted.endedNote() != null) {
        partition.caseManager().answers().onNoteCancelled(c, accepted.endedNote(), note);
      }
      partition.caseManager().queueJournalEntry(c);
    }
    return admission instanceof CaseRequests.Refused refused ? refused.reason() : null;
  }

  /** Returns why the request is refused, or null if it is not. */
  private static @Nullable String openReplayedCase(
      PartitionState<?> partition, OperatorRequest request, Note note) {
    if (request.action() != OperatorRequest.Action.REPLAY) {
      return NO_OPEN_CASE;
    } else if (!ReplayStaleness.UNTRACKED.permitsReplay(request.allowStale())) {
      return "A foreign or archived dead letter may have been overtaken: it needs --allow-stale";
    }
    long slot = JournalEntry.CaseEntry.REPLAY_SLOT_BASE + note.at().offset();
    if (partition.cases().get(slot) == null) {
      log.debug(
          "Opening a case for the replay of {}, which is a foreign or archived dead letter",
          request.failedRecord().origin());
      partition.caseManager().openReplayedCase(slot, note, request.failedRecord().record());
    }
    return null;
  }

  /**
   * Finishes the withdrawals and replacements, and then carries out the accepted requests whose
   * cases lie below the group's committed offset, or were opened by a replay. Call it only while no
   * batch is in the sink.
   */
  public void carryOutReadyRequests(PartitionState<?> partition) {
    // The backlog ends only here, so that its requests are carried out before the first retry.
    partition.checkRequestBacklog();
    RequestIndex requests = partition.cases().requests();
    if (requests.isEmpty() || !partition.hasReadRequestBacklog()) {
      return;
    }
    for (long slot : List.copyOf(requests.cancelledSlots())) {
      Case c = requireNonNull(partition.cases().get(slot));
      if (partition.mayDeliver() && !c.inReplayTopic()) {
        partition.caseManager().finishCancellation(c);
      }
    }
    NavigableMap<Long, Note> notes = requests.notes();
    long committed = partition.committedOffset();
    carryOutOrRefuse(partition, notes.headMap(committed, false));
    carryOutOrRefuse(partition, notes.tailMap(JournalEntry.CaseEntry.REPLAY_SLOT_BASE, true));
    Long next = notes.ceilingKey(committed);
    if (next != null && next < partition.advancePosition()) {
      context.setCommitWanted(true);
      commits.requestRefresh();
    }
  }

  private void carryOutOrRefuse(PartitionState<?> partition, NavigableMap<Long, Note> ready) {
    for (Long slot = ready.isEmpty() ? null : ready.firstKey();
        slot != null && partition.mayDeliver();
        slot = ready.higherKey(slot)) {
      Case c = requireNonNull(partition.cases().get(slot));
      // A replay saves the case's address, which is unknown until the record has been written.
      if (c.isWritten() && !c.inReplayTopic()) {
        carryOutOrRefuse(partition.caseManager(), c, requireNonNull(ready.remove(slot)));
      }
    }
  }

  private static void carryOutOrRefuse(CaseManager cases, Case c, Note note) {
    String refusal = refusalReason(c, note);
    if (refusal != null) {
      cases.answers().refuse(cases.origin(c), note.asker(), refusal);
      cases.queueJournalEntry(c);
      return;
    }
    log.debug("Carrying out the {} of {}", note.action(), cases.origin(c));
    switch (note.action()) {
      case REPLAY -> cases.reopenForReplay(c, note);
      case DISCARD -> cases.close(c, Event.Outcome.DISCARDED, note.asker());
      case RELEASE -> cases.release(c, note.asker());
      case SKIP, WITHDRAW ->
          throw new IllegalStateException("A " + note.action() + " is never noted on a case");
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
