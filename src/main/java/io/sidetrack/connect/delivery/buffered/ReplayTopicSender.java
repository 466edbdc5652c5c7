package io.sidetrack.connect.delivery.buffered;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.StateStore.OutgoingRecord;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.source.HoldPolicy;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends the cases that are due through the replay topic, and closes or moves each on once its copy
 * has an outcome, as {@link ReplayJournal} describes. A buffered sink cannot be given a record at
 * its old offset: it would drop the record, or move its commit back.
 */
public final class ReplayTopicSender<R> {
  private static final Logger log = LoggerFactory.getLogger(ReplayTopicSender.class);

  private static final long SWEEP_INTERVAL_MS = 60_000;

  /** No more copies are sent while this many wait for the sink's commit. It bounds their memory. */
  private static final int MAX_IN_FLIGHT = 100_000;

  /** A case whose copy the journal is known to name. */
  private record Sent<R>(PartitionState<R> partition, long slot, RecordAddress origin) {}

  private final DeliveryContext context;
  private final Map<TopicPartition, BufferedPartition<R>> partitions;
  private final RetryingAsyncCall fetch;
  private final Map<TopicPartition, ReplayJournal> journals = new HashMap<>();

  /** For each loaded partition, the copy of each slot, as read back from the journal. */
  private final Map<PartitionState<R>, Map<Long, RecordAddress>> journalledCopies = new HashMap<>();

  private final Map<RecordAddress, Sent<R>> sentByCopy = new HashMap<>();

  /** The copies that may have an outcome to act on. */
  private final Set<RecordAddress> answered = new LinkedHashSet<>();

  /** For each case that this task has sent, when the sink had last confirmed a record by then. */
  private final Map<Case, Long> confirmedWhenSent = new HashMap<>();

  private long nextSweep;

  public ReplayTopicSender(
      DeliveryContext context, Map<TopicPartition, BufferedPartition<R>> partitions) {
    this.context = context;
    this.partitions = partitions;
    fetch = new RetryingAsyncCall(context);
  }

  /**
   * Starts afresh on a replay partition that is assigned to this task, whose {@link PartitionState}
   * reads its entries from the oldest.
   */
  public ReplayJournal onReplayPartitionOpened(TopicPartition replayPartition) {
    context.store().stopFollowing(replayPartition);
    ReplayJournal journal = new ReplayJournal();
    journals.put(replayPartition, journal);
    return journal;
  }

  /** Forgets a partition, which has stopped following the journal. */
  public void onClosed(PartitionState<R> partition) {
    journals.remove(partition.source());
    Map<Long, RecordAddress> copies = journalledCopies.remove(partition);
    if (copies != null) {
      copies.values().forEach(sentByCopy::remove);
    }
    if (!confirmedWhenSent.isEmpty()) {
      partition.cases().all().forEach(confirmedWhenSent::remove);
    }
  }

  /** Takes the journal's next entry, after the entry's own partition has seen it. */
  public void onJournalEntry(JournalEntry entry) {
    ReplayJournal journal = journals.get(entry.source());
    BufferedPartition<R> partition = partitions.get(entry.source());
    if (journal != null) {
      journal.read(entry);
      if (entry instanceof JournalEntry.AttemptEntry attempt) {
        answered.add(new RecordAddress(attempt.source(), attempt.offset()));
      }
    } else if (partition != null && partition.state.loaded()) {
      PartitionState<R> state = partition.state;
      if (!journalledCopies.containsKey(state)) {
        journalledCopies.put(state, new HashMap<>());
        state
            .cases()
            .replayCopies()
            .forEach((c, copy) -> noteCopy(state, c.slot(), state.cases().originOffset(c), copy));
      } else if (entry instanceof JournalEntry.CaseEntry own
          && own.epoch() == state.ownership().epoch()) {
        OpenCase open = own.openCase();
        noteCopy(
            state,
            own.slot(),
            open == null ? 0 : open.offset(),
            open == null ? null : open.inReplayTopic());
      }
    }
  }

  /** Makes the permits follow what the journal is now known to say about one case. */
  private void noteCopy(
      PartitionState<R> partition, long slot, long originOffset, @Nullable RecordAddress copy) {
    Map<Long, RecordAddress> copies = requireNonNull(journalledCopies.get(partition));
    RecordAddress before = copy == null ? copies.remove(slot) : copies.put(slot, copy);
    if (Objects.equals(before, copy)) {
      return;
    }
    Sent<R> ended = before == null ? null : sentByCopy.get(before);
    if (before != null
        && ended != null
        && ended.partition().equals(partition)
        && ended.slot() == slot) {
      sentByCopy.remove(before);
      writePermit(partition, before, null);
    }
    if (copy != null) {
      RecordAddress origin = new RecordAddress(partition.source(), originOffset);
      Sent<R> displaced = sentByCopy.put(copy, new Sent<>(partition, slot, origin));
      Case stranded = displaced == null ? null : caseWaitingFor(displaced, copy);
      if (displaced != null && stranded != null) {
        sendAgain(
            displaced.partition(),
            stranded,
            "the replay topic was re-created, and has reused its offset");
      }
      answered.add(copy);
      writePermit(partition, copy, new JournalEntry.Permit(origin, partition.ownership().epoch()));
    }
  }

  private void writePermit(
      PartitionState<R> partition, RecordAddress copy, JournalEntry.@Nullable Permit permit) {
    partition
        .writes()
        .addJournalEntry(
            () -> new JournalEntry.PermitEntry(copy.topicPartition(), copy.offset(), permit));
  }

  /** Acts on the outcomes that have been read, and sends one batch of each topic's due cases. */
  public void sendAndSettle(Collection<BufferedTopic<R>> topics) {
    followReplayPartitions();
    settleAnsweredCases();
    removeStrayPermitsIfDue();
    if (!context.isPaused() && sentByCopy.size() < MAX_IN_FLIGHT) {
      for (BufferedTopic<R> topic : topics) {
        topic.dueCases().refill();
        topic.dueCases().fill(pending -> send(topic, pending));
      }
    }
  }

  private void followReplayPartitions() {
    for (Map<Long, RecordAddress> copies : journalledCopies.values()) {
      // All the copies of one source partition go to the same replay partition.
      copies.values().stream()
          .findAny()
          .map(RecordAddress::topicPartition)
          .filter(replayPartition -> !journals.containsKey(replayPartition))
          .ifPresent(
              replayPartition -> {
                journals.put(replayPartition, new ReplayJournal());
                context.store().followJournal(replayPartition);
              });
    }
  }

  private boolean send(BufferedTopic<R> topic, PendingRecord<R> pending) {
    PartitionState<R> partition = pending.partition();
    Case c = requireNonNull(pending.openCase());
    log.debug("{} is due, so it is copied to the replay topic", pending.origin());
    pending.markDone();
    c.setInReplayTopic(true);
    confirmedWhenSent.put(c, topic.history().confirmedAt());
    partition
        .writes()
        .addFailedRecord(
            new OutgoingRecord(OutgoingRecord.REPLAY_TOPIC, requireNonNull(pending.failedRecord())),
            copy -> partition.cases().replayCopies().put(c, copy));
    partition.caseManager().queueJournalEntry(c);
    context.wakeAt(0);
    return true;
  }

  private void settleAnsweredCases() {
    answered.removeIf(copy -> caseWithOutcome(copy) == null);
    Map<RecordAddress, Case> ready = new LinkedHashMap<>();
    for (RecordAddress copy : answered) {
      if (ready.size() < context.config().maxBatchRecords()
          && requireNonNull(sentByCopy.get(copy)).partition().mayDeliver()) {
        ready.put(copy, requireNonNull(caseWithOutcome(copy)));
      }
    }
    if (ready.isEmpty()) {
      fetch.reset();
      return;
    }
    List<RecordAddress> addresses = ready.values().stream().map(Case::address).toList();
    Map<RecordAddress, Optional<FailedRecord>> stored =
        fetch
            .run(() -> context.store().fetch(addresses, context.config().maxBatchBytes()))
            .orElse(Map.of());
    ready.forEach(
        (copy, c) -> {
          Optional<FailedRecord> found = stored.get(c.address());
          if (found != null) {
            settle(requireNonNull(sentByCopy.get(copy)), c, requireNonNull(attemptAt(copy)), found);
            context.wakeAt(0);
          }
        });
  }

  /** The case that waits for this copy, if the copy's attempt has ended. */
  private @Nullable Case caseWithOutcome(RecordAddress copy) {
    Sent<R> sent = sentByCopy.get(copy);
    ReplayAttempt attempt = attemptAt(copy);
    if (sent == null || attempt == null || attempt.state() == ReplayAttempt.State.ADMITTED) {
      return null;
    }
    return caseWaitingFor(sent, copy);
  }

  private static @Nullable Case caseWaitingFor(Sent<?> sent, RecordAddress copy) {
    Case c = sent.partition().cases().get(sent.slot());
    return c != null && copy.equals(sent.partition().cases().replayCopies().get(c)) ? c : null;
  }

  private @Nullable ReplayAttempt attemptAt(RecordAddress copy) {
    ReplayJournal journal = journals.get(copy.topicPartition());
    return journal == null ? null : journal.attempts.get(copy.offset());
  }

  private void settle(Sent<R> sent, Case c, ReplayAttempt attempt, Optional<FailedRecord> found) {
    PartitionState<R> partition = sent.partition();
    long confirmedBefore = requireNonNullElse(confirmedWhenSent.remove(c), 0L);
    ReplayAttempt.State outcome =
        attempt.origin().equals(sent.origin()) ? attempt.state() : ReplayAttempt.State.UNTRIED;
    if (outcome == ReplayAttempt.State.DELIVERED) {
      partition
          .caseManager()
          .close(c, Event.Outcome.DELIVERED, found.map(FailedRecord::requester).orElse(null));
    } else if (outcome == ReplayAttempt.State.FAILED) {
      partition
          .caseManager()
          .useOrExpire(
              c,
              found,
              failedRecord ->
                  onFailed(
                      new PendingRecord<>(partition, c, failedRecord),
                      ReplayPartition.errorOf(attempt),
                      confirmedBefore));
    } else {
      sendAgain(partition, c, "its copy was not tried");
    }
  }

  private void onFailed(PendingRecord<R> pending, ClassifiedError error, long confirmedWhenSent) {
    BufferedTopic<R> topic = requireNonNull(partitions.get(pending.partition().source())).topic;
    long firstFailure = requireNonNull(pending.failedRecord()).firstFailure();
    AcceptedSkip skip =
        pending.partition().skips().find(pending.slot(), error.failure().fingerprint());
    if (skip != null) {
      topic.router.deadLetterSkippedRecord(pending, error, skip);
    } else if (HoldPolicy.mayBeOutage(error)
        && firstFailure > 0
        && confirmedWhenSent <= firstFailure
        && topic.history().confirmedAt() > firstFailure) {
      // The router would take that confirmation as proof that the failure was no outage.
      sendAgain(
          pending.partition(),
          requireNonNull(pending.openCase()),
          "the sink may have recovered only after its copy had failed");
    } else {
      topic.route(pending, error);
    }
  }

  private void sendAgain(PartitionState<R> partition, Case c, String reason) {
    log.debug("{} is due again, because {}", partition.caseManager().origin(c), reason);
    c.setInReplayTopic(false);
    partition.cases().replayCopies().remove(c);
    partition.caseManager().queueJournalEntry(c);
    partition.cases().retryQueue().requeue(c);
  }

  /** A former owner leaves a permit behind if it crashes just after it has closed the case. */
  private void removeStrayPermitsIfDue() {
    if (journals.isEmpty() || context.now() < nextSweep) {
      return;
    }
    nextSweep = context.now() + SWEEP_INTERVAL_MS;
    journals.forEach(
        (replayPartition, journal) ->
            journal.permits.forEach(
                (offset, permit) -> {
                  BufferedPartition<R> owner = partitions.get(permit.origin().topicPartition());
                  RecordAddress copy = new RecordAddress(replayPartition, offset);
                  if (owner != null
                      && owner.state.mayDeliver()
                      && permit.epoch() < owner.state.ownership().epoch()
                      && !sentByCopy.containsKey(copy)) {
                    writePermit(owner.state, copy, null);
                  }
                }));
  }

  public @Nullable StoreException storeError() {
    return fetch.storeError();
  }
}
