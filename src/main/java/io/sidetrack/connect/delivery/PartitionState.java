package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.JournalEntry.Progress;
import io.sidetrack.connect.letter.RawRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One source partition, for as long as this task has it: claimed, loaded, checked for a gap, and
 * then flowing. It keeps two invariants.
 *
 * <p><b>Position:</b> every record below {@link #position} is confirmed by the sink, or has a case
 * whose writes are durable or in the outbox.
 *
 * <p><b>Commit:</b> an offset is offered for commit only once a checkpoint of it is durable. The
 * checkpoint lies behind those writes, so nothing below a committed offset is lost.
 */
final class PartitionState<R> {
  private static final long UNKNOWN = -1;

  final TopicPartition source;
  final PartitionOwnership ownership;
  final CaseIndex cases;
  final PendingWrites writes;
  final CaseManager caseManager;

  /** The source records that the worker has handed over, from the first that is not done. */
  final Deque<PendingRecord<R>> backlog = new ArrayDeque<>();

  /** The hold that the journal shows for this partition, as far as we know. */
  @Nullable Hold shownHold;

  /** The lowest record written in or since a stall, until the journal shows that it was ours. */
  @Nullable Address stalledPut;

  private final DeliveryContext context;
  private final FailureHistory history;
  private @Nullable JournalLoader load;
  private @Nullable OffsetGapHandler gap;
  private long requestsFrom;
  private @Nullable Progress queued;
  private boolean closed;
  private long openedAt = UNKNOWN;
  private long next = UNKNOWN;
  private long noted = UNKNOWN;

  /**
   * Starts a lane that has yet to claim its partition.
   *
   * @param outbox a new one, or that of the lane which this one replaces
   */
  PartitionState(
      DeliveryContext context,
      CommittedOffsetsCache commits,
      FailureHistory history,
      TopicPartition source,
      PendingWrites writes) {
    this.context = context;
    this.history = history;
    this.source = source;
    this.writes = writes;
    ownership = new PartitionOwnership(context, commits, source);
    cases = new CaseIndex(context.config.ordering());
    caseManager = new CaseManager(context, source, ownership, cases, writes);
    load = new JournalLoader(cases);
  }

  /** Whether the cases are loaded and ours. */
  boolean owned() {
    return queued != null && !closed && !ownership.lost();
  }

  /** Whether its records may go to the sink, which needs room to set them aside. */
  boolean flowing() {
    return owned() && writes.storeError() == null && !writes.isFull();
  }

  boolean loading() {
    return load != null && ownership.fenced() && !ownership.lost();
  }

  /** Whether it would flow, but has yet to read back the fence that follows a stall. */
  boolean awaitsRecheck() {
    return owned() && ownership.awaitsRecheck();
  }

  boolean closed() {
    return closed;
  }

  void close() {
    closed = true;
    context.store.forget(source);
  }

  /** Whether a record at this offset would be one that the worker has handed over before. */
  boolean hasSeen(long offset) {
    return offset < next;
  }

  void accept(RawRecord record) {
    noteWorkerPosition(record.origin().offset());
    backlog.add(new PendingRecord<>(this, record));
    next = record.origin().offset() + 1;
  }

  /** Notes the worker's own position, which also passes offsets that hold no record. */
  void noteWorkerPosition(long workerPosition) {
    if (openedAt == UNKNOWN) {
      openedAt = workerPosition;
    }
    next = Math.max(next, workerPosition);
  }

  /** Lets go of the records that are done, and returns the offset of the first that is not. */
  long position() {
    while (!backlog.isEmpty() && backlog.element().done) {
      backlog.remove();
    }
    long position = backlog.isEmpty() ? next : backlog.element().slot();
    cases.advance(position);
    return position;
  }

  void noteStalledPut(Address record) {
    if (stalledPut == null || record.offset() < stalledPut.offset()) {
      stalledPut = record;
    }
  }

  /** Takes the next steps towards flowing, and moves the outbox on. */
  void advance() {
    if (ownership.lost()) {
      return;
    }
    writes.sendWithoutWaiting();
    if (load == null) {
      ownership.fenceAgain();
    } else if (writes.isEmpty()) {
      // Not before, or the fence would void what the lane before this one has left to write.
      ownership.advance();
    }
    if (gap != null && !writes.isFull() && gap.advance()) {
      gap = null;
      context.store.followRequests(source, requestsFrom);
      checkpoint(openedAt, requestsFrom);
      position();
    }
  }

  /** Takes the journal's next entry for this partition. */
  void read(JournalEntry entry) {
    if (entry instanceof JournalEntry.Holding holding) {
      shownHold = holding.hold();
    }
    if (!(entry instanceof JournalEntry.Stamped stamped) || ownership.lost()) {
      return;
    }
    if (stamped.stamp() > ownership.stamp()) {
      ownership.lose();
    } else if (load == null) {
      if (stamped.stamp() < ownership.stamp()) {
        overwrite(stamped);
      } else if (stamped instanceof JournalEntry.Fence) {
        ownership.onOwnFenceRead();
        stalledPut = ownership.proven() ? null : stalledPut;
      }
    } else if (stamped.stamp() < ownership.stamp()) {
      load.read(entry);
    } else {
      finish(load);
      load = null;
    }
  }

  private void finish(JournalLoader loaded) {
    loaded.finish();
    loaded.voided().forEach(caseManager::rewrite);
    Progress last = loaded.progress();
    boolean recreated = last != null && !last.topicId().equals(ownership.topicId());
    boolean unseen =
        last == null || recreated || openedAt > last.offset() || (ordered() && !last.ordered());
    gap =
        new OffsetGapHandler(
            context, caseManager, unseen ? cases.all().toList() : List.of(), recreated);
    if (last != null) {
      requestsFrom = last.requestsFrom();
      history.recall(last.confirmedAt());
    }
    context.wakeAt(0);
  }

  /** Follows a former owner's void entry with the truth, since compaction keeps the last entry. */
  private void overwrite(JournalEntry.Stamped entry) {
    Progress last = queued;
    if (entry instanceof JournalEntry.Case c) {
      caseManager.rewrite(c.slot());
    } else if (entry instanceof JournalEntry.Fence) {
      writes.addJournalEntry(() -> new JournalEntry.Fence(source, ownership.stamp()));
    } else if (last != null) {
      checkpoint(last.offset(), last.requestsFrom());
    }
  }

  /** Journals how far the source and the requests have come, if either has moved. */
  void checkpoint() {
    if (queued != null && owned()) {
      long position = position();
      long requests = context.store.requestPosition(source);
      if (position != queued.offset() || requests != queued.requestsFrom()) {
        checkpoint(position, requests);
      }
    }
  }

  private void checkpoint(long offset, long requests) {
    Progress progress =
        new Progress(ownership.topicId(), offset, requests, ordered(), history.confirmedAt(), null);
    queued = progress;
    writes.addJournalEntry(() -> new JournalEntry.Checkpoint(source, ownership.stamp(), progress));
    writes.onceDurable(() -> noted = offset);
  }

  /** What may be committed now, or null. */
  StateStore.@Nullable Commit commit() {
    if (queued != null && queued.offset() > noted) {
      context.commitWanted(true);
    }
    return ownership.offer(Math.max(noted, openedAt));
  }

  private boolean ordered() {
    return context.config.ordering() != Ordering.NONE;
  }

  @Nullable StoreException storeError() {
    StoreException storeError = ownership.storeError();
    if (storeError == null && gap != null) {
      storeError = gap.storeError();
    }
    return storeError == null ? writes.storeError() : storeError;
  }
}
