package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.CaseIndex;
import io.sidetrack.connect.delivery.port.DeliveryMetrics.Counter;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.OpenCase.BeforeReplay;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import io.sidetrack.connect.letter.journal.OpenCase.UntriedReplay;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes every change to one partition's cases: opens them, moves them to a retry topic or the DLQ,
 * marks them and closes them.
 *
 * <p>Each method changes the cases in memory at once, and queues the record, the event and the
 * journal entry in the partition's {@link PendingWrites}. No method waits for Kafka. The change is
 * durable before any source offset that depends on it is committed.
 */
public final class CaseManager {
  private static final Logger log = LoggerFactory.getLogger(CaseManager.class);

  private final DeliveryContext context;
  private final TopicPartition source;
  private final PartitionOwnership ownership;
  private final CaseIndex cases;
  private final PendingWrites writes;
  private final RequestAnswers answers;

  CaseManager(
      DeliveryContext context,
      TopicPartition source,
      PartitionOwnership ownership,
      CaseIndex cases,
      PendingWrites writes) {
    this.context = context;
    this.source = source;
    this.ownership = ownership;
    this.cases = cases;
    this.writes = writes;
    this.answers = new RequestAnswers(context, source, cases, writes);
  }

  public RequestAnswers answers() {
    return answers;
  }

  TopicPartition source() {
    return source;
  }

  /** Opens a case for a source record that must wait behind an older one. */
  public void openWaitingCase(PendingRecord<?> pending) {
    FailedRecord failedRecord = untried(pending, 0);
    if (log.isDebugEnabled()) {
      Case blocker = requireNonNull(cases.order().oldestBlocking(pending.keyHash(context.keys())));
      log.debug(
          "{} is set aside to wait behind {}, which has the same key and is {}",
          pending.origin(),
          origin(blocker),
          blocker.state());
    }
    setAside(pending, State.WAITING, new StateStore.OutgoingRecord(1, failedRecord), null);
  }

  /**
   * Parks a source record: stores it untried in {@code retry-1}, as a case that is due at once. The
   * record lies in a run of consecutive records whose probes have failed, and parking the whole run
   * lets the source move past it.
   *
   * @param firstFailure when the run first failed, or 0 if no probe at a higher offset of this
   *     partition succeeded. In that event the failures may still have been an outage.
   */
  public void park(PendingRecord<?> pending, OpenCase.Probed cause, long firstFailure) {
    log.debug(
        "{} is parked: it is set aside untried, because the records around it failed",
        pending.origin());
    setAside(
        pending,
        State.WAITING,
        new StateStore.OutgoingRecord(1, untried(pending, firstFailure)),
        cause);
  }

  private FailedRecord untried(PendingRecord<?> pending, long firstFailure) {
    return new FailedRecord(
        pending.record(),
        context.config().connector(),
        context.config().task(),
        0,
        0,
        firstFailure,
        0,
        null,
        null,
        false,
        pending.putBefore(),
        null);
  }

  /** Sends a failed record to a retry topic. */
  public void sendToRetryTopic(
      PendingRecord<?> pending,
      int retryTopic,
      FailedRecord failedRecord,
      OpenCase.@Nullable Probed probed) {
    setAside(
        pending, State.RETRYING, new StateStore.OutgoingRecord(retryTopic, failedRecord), probed);
    context.metrics().add(Counter.RETRIED, 1);
    if (failedRecord.requester() != null && failedRecord.attempts() == 1) {
      publish(eventAbout(failedRecord, Event.Type.REPLAY_FAILED));
    }
  }

  /** Sends a failed record to the DLQ. */
  public void deadLetter(
      PendingRecord<?> pending, FailedRecord failedRecord, OpenCase.@Nullable Probed probed) {
    queueDeadLetterEvent(
        setAside(
            pending,
            State.DEAD,
            new StateStore.OutgoingRecord(StateStore.OutgoingRecord.DLQ, failedRecord),
            probed),
        failedRecord);
  }

  /**
   * Sends a case to the DLQ without trying it again, and returns the dead case that replaces it.
   */
  public Case deadLetterUntried(
      Case c, FailedRecord failedRecord, Failure failure, @Nullable Requester requester) {
    FailedRecord dead =
        new FailedRecord(
            failedRecord.record(),
            context.config().connector(),
            context.config().task(),
            failedRecord.attempts(),
            failedRecord.replays(),
            failedRecord.firstFailure() == 0 ? context.now() : failedRecord.firstFailure(),
            0,
            failure,
            requester,
            failedRecord.maybeDelivered(),
            failedRecord.putBefore() || c.wasPut(),
            failedRecord.correctedFrom());
    answers.onReplayTried(c, requester);
    Case next = c.withNextState(State.DEAD, 0, failure.fingerprint(), c.tombstone());
    cases.replace(c, next);
    queueRecordAndJournalEntry(
        next, new StateStore.OutgoingRecord(StateStore.OutgoingRecord.DLQ, dead));
    queueDeadLetterEvent(next, dead);
    return next;
  }

  /**
   * Opens a dead case for a record that the sink reported after confirming it. The task has not
   * tracked the record's key since then, so the case counts as overtaken wherever order is kept.
   * Such a case blocks no record, and so it may be opened while a batch is in the sink.
   *
   * @param event the dead letter's event, to which its address is added
   */
  public void deadLetterLateReport(long slot, FailedRecord failedRecord, Event.Builder event) {
    RecordBytes bytes = failedRecord.record().bytes();
    Case c =
        new Case(
            slot,
            slot >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE
                ? context.keys().hashReplayed(bytes.key())
                : context.keys().hash(bytes.key()),
            context.now(),
            State.DEAD,
            0,
            requireNonNull(failedRecord.failure()).fingerprint(),
            bytes.value() == null);
    if (context.config().ordering() != Ordering.NONE) {
      c.markOvertaken();
    }
    cases.setOriginOffset(c, failedRecord.origin().offset());
    cases.add(c);
    queueRecordAndJournalEntry(
        c, new StateStore.OutgoingRecord(StateStore.OutgoingRecord.DLQ, failedRecord));
    writes.addEvent(() -> event.since(c.since()).letter(c.address()).build());
  }

  private Case setAside(
      PendingRecord<?> pending,
      State state,
      StateStore.OutgoingRecord outgoing,
      OpenCase.@Nullable Probed probed) {
    FailedRecord failedRecord = outgoing.failedRecord();
    String fingerprint =
        failedRecord.failure() == null ? null : failedRecord.failure().fingerprint();
    Case before = pending.openCase();
    Case c;
    if (before == null) {
      c =
          new Case(
              pending.slot(),
              pending.keyHash(context.keys()),
              context.now(),
              state,
              failedRecord.due(),
              fingerprint,
              pending.tombstone());
      if (pending.mustKeepPlace()) {
        // Mark the case as overtaken at once. No record was meant to pass this record (a truncate,
        // for example), and now every later record of its partition will.
        c.markOvertaken();
      }
      cases.add(c);
      context.setCommitWanted(true);
    } else {
      answers.onReplayTried(before, failedRecord.requester());
      c = before.withNextState(state, failedRecord.due(), fingerprint, pending.tombstone());
      cases.replace(before, c);
    }
    c.markProbed(probed);
    queueRecordAndJournalEntry(c, outgoing);
    return c;
  }

  private void queueRecordAndJournalEntry(Case c, StateStore.OutgoingRecord outgoing) {
    // From here on, the stored record says whether it was put. A pending replay, however, would
    // bring back an older copy of the record, which does not.
    if (!cases.requests().hasNote(c.slot())) {
      c.setPut(false);
    }
    writes.addFailedRecord(outgoing, address -> cases.setStoredAddress(c, address));
    queueJournalEntry(c);
  }

  private void queueDeadLetterEvent(Case c, FailedRecord failedRecord) {
    Event.Builder event = eventAbout(failedRecord, Event.Type.DEAD_LETTER).since(c.since());
    writes.addEvent(() -> event.letter(c.address()).build());
    context.metrics().add(Counter.DEAD_LETTERED, 1);
    if (failedRecord.replays() > 0) {
      context.metrics().add(Counter.REPLAY_DEAD_LETTERED, 1);
    }
  }

  /** Drops a failed record, because a user's rule gave the verdict {@code drop}. */
  public void drop(PendingRecord<?> pending, FailedRecord failedRecord) {
    publish(eventAbout(failedRecord, Event.Type.DROPPED));
    context.metrics().add(Counter.DROPPED, 1);
    if (pending.openCase() != null) {
      close(pending.openCase(), Event.Outcome.DISCARDED, failedRecord.requester());
    }
  }

  /**
   * Handles a record that the sink has confirmed. The older cases of its key are marked as
   * overtaken or superseded first, and the record's own case is closed last. After a crash in
   * between, the record is delivered again and the marks are made again.
   */
  public void onConfirmed(PendingRecord<?> pending) {
    if (!cases.order().isEmpty()) {
      for (Case passed :
          cases.order().casesPassedBy(pending.keyHash(context.keys()), pending.slot())) {
        if (cases.order().supersedes(pending.tombstone())) {
          close(passed, Event.Outcome.SUPERSEDED, null);
        } else {
          markOvertaken(passed);
        }
      }
    }
    closeAsDelivered(pending);
  }

  /**
   * Closes the record's case, if it has one. This is also called for a record that a transform
   * dropped. Such a record overtakes no older case, because it never reached the sink.
   */
  public void closeAsDelivered(PendingRecord<?> pending) {
    if (pending.openCase() != null) {
      close(pending.openCase(), Event.Outcome.DELIVERED, pending.requester());
    }
  }

  public void markOvertaken(Case c) {
    if (!c.overtaken()) {
      log.debug("{} is overtaken, so a replay of it needs --allow-stale", origin(c));
      cases.updateFlagsAndReindex(c, Case::markOvertaken);
      queueJournalEntry(c);
    }
  }

  public void release(Case c, @Nullable Requester requester) {
    log.debug("{} is released, so it no longer blocks later records of its key", origin(c));
    cases.updateFlagsAndReindex(c, Case::markReleased);
    publish(context.newEvent(Event.Type.RELEASED).about(origin(c)).asker(requester));
    queueJournalEntry(c);
  }

  /**
   * Carries out a replay: the case is due at once, and its record is read from the request, which
   * may hold a correction.
   */
  public void reopenForReplay(Case c, Note replay) {
    BeforeReplay before = new BeforeReplay(c.state(), c.address(), c.due(), c.tombstone());
    cases.requests().set(c.slot(), new CaseRequests(null, new UntriedReplay(replay, before), null));
    pointAt(c, State.RETRYING, replay.at(), 0, replay.tombstone());
    context.metrics().add(Counter.REPLAYED, 1);
  }

  /**
   * Finishes a withdrawal or a replacement. If it ended an untried replay, the case is put back as
   * it was before that replay, or is removed if the replay had opened it.
   */
  public void finishCancellation(Case c) {
    UntriedReplay undone = answers.onCancellationFinished(c);
    BeforeReplay before = undone == null ? null : undone.before();
    if (before != null) {
      log.debug("{} is {} again, as it was before its replay", origin(c), before.state());
      pointAt(c, before.state(), before.at(), before.due(), before.tombstone());
      return;
    }
    if (undone != null) {
      log.debug(
          "The case of {} is removed, because the replay that opened it is withdrawn", origin(c));

      cases.remove(c);
    }
    queueJournalEntryForSlot(c.slot());
  }

  /** Moves the case to a record that is in Kafka already. */
  private void pointAt(Case c, State state, RecordAddress at, long due, boolean tombstone) {
    Case next = c.withNextState(state, due, c.fingerprint(), tombstone);
    cases.setStoredAddress(next, at);
    cases.replace(c, next);
    queueJournalEntry(next);
  }

  /**
   * Opens a case for the replay of a dead letter that has no open case, because another tool wrote
   * it or its case was archived. The record is read from the request.
   */
  public void openReplayedCase(long slot, Note replay, RawRecord record) {
    RecordBytes bytes = record.bytes();
    Case c =
        new Case(
            slot,
            context.keys().hashReplayed(bytes.key()),
            context.now(),
            State.RETRYING,
            0,
            null,
            bytes.value() == null);
    c.markOvertaken();
    cases.setStoredAddress(c, replay.at());
    cases.setOriginOffset(c, record.origin().offset());
    cases.requests().set(slot, new CaseRequests(null, new UntriedReplay(replay, null), null));
    cases.add(c);
    queueJournalEntry(c);
    context.metrics().add(Counter.REPLAYED, 1);
  }

  /**
   * Passes the fetched record to {@code use}, or closes the case as expired if its record is gone.
   * The record also counts as gone if a different record is stored at the case's address, which
   * happens when a re-created topic reuses its offsets.
   */
  public void useOrExpire(Case c, Optional<FailedRecord> found, Consumer<FailedRecord> use) {
    found
        .filter(failedRecord -> failedRecord.origin().equals(origin(c)))
        .ifPresentOrElse(use, () -> expire(c));
  }

  public void expire(Case c) {
    log.error(
        "{} expired: its bytes at {} were deleted before it was delivered. Check that topic's retention",
        origin(c),
        c.address());
    close(c, Event.Outcome.EXPIRED, null);
  }

  public void close(Case c, Event.Outcome outcome, @Nullable Requester requester) {
    RecordAddress origin = origin(c);
    log.debug("The case of {} closes as {}", origin, outcome);
    Requester answered = answers.onCaseClosed(c, outcome, requester);
    cases.remove(c);
    Event.Builder event =
        context
            .newEvent(Event.Type.CLOSED)
            .about(origin)
            .outcome(outcome)
            .asker(answered)
            .since(c.since());
    writes.addEvent(() -> (c.dead() ? event.letter(c.address()) : event).build());
    queueJournalEntryForSlot(c.slot());
    context.metrics().add(counterOf(outcome), 1);
  }

  /**
   * Queues a journal entry for the case with this {@linkplain Case#slot slot}. If no such case is
   * open, the entry is a tombstone.
   */
  void queueJournalEntryForSlot(long slot) {
    Case c = cases.get(slot);
    if (c == null) {
      writes.addJournalEntry(
          () -> new JournalEntry.CaseEntry(source, ownership.epoch(), slot, null));
    } else {
      queueJournalEntry(c);
    }
  }

  public void queueJournalEntry(Case c) {
    long offset = cases.originOffset(c);
    CaseRequests requests = cases.requests().get(c.slot());
    // The copy's address may not be known yet, or may be forgotten by the time that the entry is
    // built.
    RecordAddress knownCopy = cases.replayCopies().get(c);
    writes.addJournalEntry(
        () -> {
          RecordAddress copy = knownCopy == null ? cases.replayCopies().get(c) : knownCopy;
          return new JournalEntry.CaseEntry(
              source, ownership.epoch(), c.slot(), c.toEntry(offset, requests, copy));
        });
  }

  public RecordAddress origin(Case c) {
    return new RecordAddress(source, cases.originOffset(c));
  }

  private Event.Builder eventAbout(FailedRecord failedRecord, Event.Type type) {
    return context
        .newEvent(type)
        .about(failedRecord.origin())
        .cause(requireNonNull(failedRecord.failure()))
        .asker(failedRecord.requester())
        .original(failedRecord.correctedFrom())
        .count(failedRecord.attempts());
  }

  private void publish(Event.Builder event) {
    writes.addEvent(event::build);
  }

  private static Counter counterOf(Event.Outcome outcome) {
    return switch (outcome) {
      case DELIVERED -> Counter.RECOVERED;
      case SUPERSEDED -> Counter.SUPERSEDED;
      case DISCARDED -> Counter.DISCARDED;
      case ARCHIVED -> Counter.ARCHIVED;
      case EXPIRED -> Counter.EXPIRED;
    };
  }
}
