package io.sidetrack.connect.delivery.partition;

import static io.sidetrack.connect.delivery.partition.OwnershipPhase.CLAIMING;
import static io.sidetrack.connect.delivery.partition.OwnershipPhase.CLOSED;
import static io.sidetrack.connect.delivery.partition.OwnershipPhase.LOADING;
import static io.sidetrack.connect.delivery.partition.OwnershipPhase.LOST;
import static io.sidetrack.connect.delivery.partition.OwnershipPhase.OWNED;
import static io.sidetrack.connect.delivery.partition.OwnershipPhase.SETTLING_GAP;
import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.cases.CaseIndex;
import io.sidetrack.connect.delivery.cases.JournalLoader;
import io.sidetrack.connect.delivery.hold.PartitionHoldStatus;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.PendingWrites;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One source partition, from its assignment to this task until its revocation. The task claims the
 * partition, loads its cases from the journal, checks for an offset gap, and only then delivers its
 * records. Two invariants together ensure that no record is lost.
 *
 * <p><b>Position:</b> every record below {@link #advancePosition} is confirmed by the sink, or has
 * a case whose writes are durable or among the pending writes.
 *
 * <p><b>Commit:</b> an offset is offered for commit only once the journal holds a
 * <em>checkpoint</em> of it, which is an entry that saves the position. The checkpoint is written
 * after all the writes that were pending before it, so every record below a committed offset is in
 * the sink, a retry topic or the DLQ.
 */
public final class PartitionState<R> {
  private static final Logger log = LoggerFactory.getLogger(PartitionState.class);

  private final TopicPartition source;
  private final PartitionOwnership ownership;
  private final CaseIndex cases;
  private final PendingWrites writes;
  private final CaseManager caseManager;
  private final Checkpoints checkpoints;

  private final SinkBuffer sinkBuffer = new SinkBuffer();
  private final PolledRecords<R> polled = new PolledRecords<>(this, sinkBuffer);
  private final PartitionHoldStatus holdStatus;
  private final EarlierPuts earlierPuts;
  private final RequestBacklog requestBacklog;
  private final PendingSkips skips = new PendingSkips();

  private @Nullable RecordAddress stalledPut;

  private final DeliveryContext context;
  private final FailureHistory history;
  private OwnershipPhase phase = CLAIMING;
  private @Nullable JournalLoader loader;
  private @Nullable OffsetGapHandler gap;
  private long requestsFrom;

  /**
   * Starts with the partition unclaimed.
   *
   * @param writes normally empty. If the consumer has rewound, these are the unfinished writes of
   *     the state that this one replaces.
   */
  public PartitionState(
      DeliveryContext context,
      CommittedOffsetsCache commits,
      FailureHistory history,
      TopicPartition source,
      PendingWrites writes) {
    this.context = context;
    this.history = history;
    this.source = source;
    this.writes = writes;
    holdStatus = new PartitionHoldStatus(context);
    ownership = new PartitionOwnership(context, commits, source);
    cases = new CaseIndex(context.config().ordering());
    earlierPuts = new EarlierPuts(context, source, cases);
    caseManager = new CaseManager(context, source, ownership, cases, writes);
    checkpoints =
        new Checkpoints(
            context,
            source,
            ownership,
            writes,
            history,
            skips,
            cases.requests(),
            this::bufferedProgress);
    requestBacklog = new RequestBacklog(context, source);
  }

  public PendingWrites writes() {
    return writes;
  }

  public CaseManager caseManager() {
    return caseManager;
  }

  public PartitionOwnership ownership() {
    return ownership;
  }

  public TopicPartition source() {
    return source;
  }

  public CaseIndex cases() {
    return cases;
  }

  /** The buffered source records, from the first that is not done. */
  public Deque<PendingRecord<R>> backlog() {
    return polled.backlog;
  }

  public PolledRecords<R> polled() {
    return polled;
  }

  public SinkBuffer sinkBuffer() {
    return sinkBuffer;
  }

  public EarlierPuts earlierPuts() {
    return earlierPuts;
  }

  public PendingSkips skips() {
    return skips;
  }

  /**
   * The record with the lowest offset that was put during or after a stall of the task. It is null
   * if there is no such record, or once the journal has shown that the task still owned the
   * partition.
   */
  public @Nullable RecordAddress stalledPut() {
    return stalledPut;
  }

  public PartitionHoldStatus holdStatus() {
    return holdStatus;
  }

  private void enterPhase(OwnershipPhase next) {
    log.trace("{} goes from {} to {}", source, phase, next);
    phase = next;
  }

  /** Whether this task owns the partition and has loaded its cases. */
  public boolean owned() {
    return phase == OWNED;
  }

  /**
   * Whether the partition's records may go to the sink. They may not while the pending writes are
   * full or failing, because a record that failed could not be set aside.
   */
  public boolean mayDeliver() {
    return mayProbe() && !writes.isFull();
  }

  /**
   * Whether the partition's records may be used as probes. Unlike normal delivery, probing is
   * allowed while the queue of pending writes is full, because a probe is never set aside. Failing
   * cases can keep that queue full.
   *
   * <p>Nothing is put before this owner's first checkpoint is durable. Until then the journal holds
   * the former owner's handover, which a put followed by a crash would make untrue.
   */
  public boolean mayProbe() {
    return owned() && checkpoints.isFirstDurable() && writes.storeError() == null;
  }

  /** See {@link RequestBacklog}. */
  public boolean hasReadRequestBacklog() {
    return requestBacklog.isRead();
  }

  /** Kafka is asked about the backlog only once a request or a retry has to wait for it. */
  public void checkRequestBacklog() {
    if (needsRequestBacklog()) {
      requestBacklog.checkProgress();
    }
  }

  /** Whether an operator's request, or a retry behind it, waits only for an idle sink. */
  public boolean hasRequestsToCarryOut() {
    return (needsRequestBacklog() && !hasReadRequestBacklog())
        || (mayDeliver() && (!skips.isEmpty() || cases.requests().hasAnyDue(advancePosition())));
  }

  private boolean needsRequestBacklog() {
    return owned()
        && (!cases.requests().isEmpty()
            || cases.count(State.RETRYING) + cases.count(State.WAITING) > 0);
  }

  public boolean loading() {
    return phase == LOADING;
  }

  /** Whether the cases have been read from the journal, and the partition is still this task's. */
  public boolean loaded() {
    return phase == SETTLING_GAP || owned();
  }

  public boolean lost() {
    return phase == LOST;
  }

  /**
   * Whether the task has stalled, and must read its own fence back from the journal before it puts
   * more records.
   */
  public boolean awaitsRecheck() {
    return owned() && ownership.awaitsRecheck();
  }

  public boolean closed() {
    return phase == CLOSED;
  }

  public void close() {
    enterPhase(CLOSED);
    context.store().stopFollowing(source);
  }

  /** Returns the offset of the first record that is neither confirmed by the sink nor set aside. */
  public long advancePosition() {
    long position = Math.min(polled.readPosition(), sinkBuffer.lowestUncommitted());
    // A buffered sink must not get a record both from the source and from the replay topic. So a
    // case is retried only once no restart can make the source repeat its record.
    cases.advanceSourcePosition(
        context.isBuffered() ? Math.min(position, committedOffset()) : position);
    return position;
  }

  /**
   * The offset below which no later owner delivers a source record again, or -1. A sink that
   * commits to the group never passes trailing dead letters, so for such a sink the checkpoint
   * decides.
   */
  public long committedOffset() {
    return context.isBuffered() && context.buffered().commitsToGroup()
        ? checkpoints.durableOffset()
        : ownership.committedOffset();
  }

  private JournalEntry.@Nullable BufferedProgress bufferedProgress() {
    return context.isBuffered()
        ? sinkBuffer.toProgress(context.buffered(), advancePosition(), polled.readPosition())
        : null;
  }

  public void noteStalledPut(RecordAddress record) {
    if (stalledPut == null || record.offset() < stalledPut.offset()) {
      stalledPut = record;
    }
  }

  /**
   * Moves through the phases as far as it can without waiting, and sends the pending writes.
   *
   * @param mayCheckpoint whether this owner's first checkpoint may be written
   */
  public void advancePhaseAndSendWrites(boolean mayCheckpoint) {
    if (lost()) {
      return;
    }
    writes.sendWithoutWaiting();
    if (phase == CLAIMING) {
      // After a rewind, finish the writes left by the previous PartitionState before claiming. They
      // carry the old epoch, so readers would ignore them if they came after the new fence.
      if (writes.isEmpty() && ownership.advanceClaim()) {
        loader = new JournalLoader(cases);
        context.store().followJournal(source);
        enterPhase(LOADING);
      }
    } else if (phase != LOADING) {
      ownership.writeFenceAfterStall();
    }
    if (phase == SETTLING_GAP
        && earlierPuts.finishInheriting()
        && mayCheckpoint
        && !writes.isFull()
        && requireNonNull(gap).handleNextBatch()) {
      gap = null;
      enterPhase(OWNED);
      context.store().followRequests(source, requestsFrom);
      checkpoints.queueFirst(
          context.isBuffered() ? advancePosition() : polled.openedAt, requestsFrom);
      writes.sendWithoutWaiting();
      advancePosition();
    }
  }

  /**
   * Handles the journal's next entry for this partition. Loading ends at the first entry with this
   * task's epoch, which is the fence that it wrote.
   */
  public void onJournalEntry(JournalEntry entry) {
    if (entry instanceof JournalEntry.HoldEntry holdEntry) {
      holdStatus.setInJournal(holdEntry.hold());
    }
    if (!(entry instanceof JournalEntry.OwnerEntry ownerEntry) || lost()) {
      return;
    }
    if (ownerEntry.epoch() > ownership.epoch()) {
      log.debug("Another task has claimed {}, so this task stops delivering its records", source);
      ownership.markLost();
      enterPhase(LOST);
    } else if (phase != LOADING) {
      if (ownerEntry.epoch() < ownership.epoch()) {
        overwriteFencedEntry(ownerEntry);
      } else if (ownerEntry instanceof JournalEntry.Fence) {
        ownership.onOwnFenceRead();
        stalledPut = ownership.hasPassedRecheck() ? null : stalledPut;
      }
    } else if (ownerEntry.epoch() < ownership.epoch()) {
      requireNonNull(loader).read(entry);
    } else {
      finishLoading(requireNonNull(loader));
      loader = null;
      enterPhase(SETTLING_GAP);
    }
  }

  private void finishLoading(JournalLoader loaded) {
    loaded.addCasesToIndex(context.isBuffered());
    loaded.slotsToRewrite().forEach(caseManager::queueJournalEntryForSlot);
    Progress last = loaded.progress();
    boolean recreated = last != null && !last.topicId().equals(ownership.topicId());
    boolean unseen =
        last == null
            || recreated
            || (polled.openedAt > last.offset()
                && !(context.isBuffered() && last.buffered() != null))
            || (checkpoints.isOrderingEnabled() && !last.ordered());
    gap =
        new OffsetGapHandler(
            context, caseManager, unseen ? cases.all().toList() : List.of(), recreated);
    earlierPuts.inherit(recreated ? null : last);
    if (last != null
        && !recreated
        && context.isBuffered()
        && last.hasOnlySetAsideRecordsFrom(polled.openedAt)) {
      polled.seek(last.offset());
    }
    if (last != null) {
      requestsFrom = last.requestsFrom();
      history.noteConfirmedAt(last.confirmedAt());
      checkpoints.deliveredAt = last.lastDeliveryAt();
      if (last.handover() == null) {
        holdStatus.noteFormerOwnerWasKilled();
      }
      if (last.skips() != null && !recreated) {
        last.skips().forEach(skips::add);
      }
    }
    holdStatus.inheritFromFormerOwner(holdStatus.inJournal());
    log.debug(
        "Claimed {} with epoch {}, and loaded its cases from the journal: {} waiting, {} retrying, {} dead",
        source,
        ownership.epoch(),
        cases.count(State.WAITING),
        cases.count(State.RETRYING),
        cases.count(State.DEAD));
    context.wakeAt(0);
  }

  /**
   * Writes a valid journal entry over an entry that a fenced former owner wrote. Readers ignore the
   * former owner's entry for now, but compaction keeps only the last entry of each key, and would
   * delete the valid entry before it.
   */
  private void overwriteFencedEntry(JournalEntry.OwnerEntry entry) {
    if (entry instanceof JournalEntry.CaseEntry c) {
      caseManager.queueJournalEntryForSlot(c.slot());
    } else if (entry instanceof JournalEntry.Fence) {
      writes.addJournalEntry(() -> new JournalEntry.Fence(source, ownership.epoch()));
    } else {
      checkpoints.queueLastAgain();
    }
  }

  /**
   * Queues a journal entry that saves the source position, the time of the last delivery, how far
   * operators' requests have been read, and the pending skips. It does nothing if none of them has
   * changed.
   */
  public void queueCheckpointIfChanged() {
    if (owned()) {
      checkpoints.queueIfChanged(
          advancePosition(), context.store().nextUnreadRequestOffset(source));
    }
  }

  /**
   * Queues the last checkpoint of this owner, which tells the next owner how far records have been
   * put. No record of the partition may be put afterwards.
   */
  public void queueHandover() {
    if (owned()) {
      long position = advancePosition();
      checkpoints.queue(
          position,
          context.store().nextUnreadRequestOffset(source),
          earlierPuts.handover(position));
    }
  }

  public void checkpointIfSkipsOrPauseChanged() {
    if (checkpoints.haveSkipsOrPauseChanged()) {
      queueCheckpointIfChanged();
    }
  }

  /** Notes that the sink has confirmed a source record or a case of this partition. */
  public void noteDelivery(long time) {
    checkpoints.deliveredAt = time;
  }

  /** When the sink last confirmed a record of this partition, under any owner, or 0. */
  public long deliveredAt() {
    return checkpoints.deliveredAt;
  }

  /** Whether the position has moved, or a record has been delivered, since the last call. */
  public boolean takeProgress() {
    return owned() && checkpoints.takeProgress(advancePosition());
  }

  /** Notes that the sink has confirmed a record of this partition's topic. */
  public void onSinkConfirmed() {
    skips.endSkipsByCause();
    holdStatus.onSinkConfirmed();
  }

  public void dropOutdatedHold() {
    if (holdStatus.inherited() != null) {
      holdStatus.dropIfOutdated(
          owned() && writes.isEmpty() && advancePosition() > polled.openedAt,
          !owned() || !polled.backlog.isEmpty() || writes.storeError() != null);
    }
  }

  /**
   * The offset that may be committed now, or null if the partition is lost, or its claim has been
   * neither appended nor refused.
   *
   * @param limit an offset that the commit must not pass, unless an earlier commit has passed it
   */
  public StateStore.@Nullable Commit offsetToCommit(long limit) {
    return ownership.newCommit(checkpoints.offsetToCommit(polled.openedAt, limit));
  }

  public @Nullable StoreException storeError() {
    StoreException storeError = ownership.storeError();
    if (storeError == null && gap != null) {
      storeError = gap.storeError() == null ? earlierPuts.storeError() : gap.storeError();
    }
    if (storeError == null && needsRequestBacklog()) {
      storeError = requestBacklog.storeError();
    }
    return storeError == null ? writes.storeError() : storeError;
  }
}
