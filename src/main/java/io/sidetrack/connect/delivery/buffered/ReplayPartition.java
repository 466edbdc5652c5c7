package io.sidetrack.connect.delivery.buffered;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Enums;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import io.sidetrack.connect.letter.journal.ReplayAttempt.State;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A partition of the replay topic that is assigned to this task. It decides which of its records go
 * to the sink, and tells their cases what became of them, as {@link ReplayJournal} describes.
 */
final class ReplayPartition<R> {
  private static final Logger log = LoggerFactory.getLogger(ReplayPartition.class);

  /**
   * How long a record waits for its permit, and a permit for its record. Giving up is safe, because
   * the case then sends another copy.
   */
  private static final long WAIT_MS = 30_000;

  /**
   * The wait for a copy that a sink may have written already, so that giving up could repeat it.
   */
  private static final long ADMITTED_WAIT_MS = Duration.ofMinutes(10).toMillis();

  /** A record that is older than this when it is read is not waited for at all. */
  private static final long OLD_MS = Duration.ofHours(1).toMillis();

  private static final long UPDATE_INTERVAL_MS = 250;

  private final DeliveryContext context;
  private final PartitionState<R> state;
  private final ReplayJournal journal;
  private final Runnable requireDurable;

  /** The attempts as this task has decided them, which the journal may not have yet. */
  private final NavigableMap<Long, ReplayAttempt> attempts = new TreeMap<>();

  private boolean loaded;
  private long nextUpdate;
  private long idleSince;

  // The records below the offset were polled by the time given, and have waited since.
  private long waitingBelow;
  private long waitingSince;

  /**
   * @param requireDurable keeps the sink from being called until the queued writes are durable
   */
  ReplayPartition(
      DeliveryContext context,
      PartitionState<R> state,
      ReplayJournal journal,
      Runnable requireDurable) {
    this.context = context;
    this.state = state;
    this.journal = journal;
    this.requireDurable = requireDurable;
  }

  /**
   * Returns the record that this copy holds, if the sink is to get it. Otherwise it returns null,
   * and marks the copy as done unless it must wait for its permit.
   */
  @Nullable RawRecord admit(PendingRecord<R> copy) {
    RawRecord record;
    try {
      record = FailedRecordSerde.read(copy.record().bytes()).record();
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      log.warn(
          "{} is passed over, because Sidetrack did not write it. Nothing else may write to the replay topic",
          copy.origin());
      copy.markDone();
      return null;
    }
    ReplayAttempt attempt = attempts.get(copy.slot());
    // The origins differ only if the replay topic was re-created, and so has reused its offsets.
    if (attempt == null || !attempt.origin().equals(record.origin())) {
      JournalEntry.Permit permit = journal.permits.get(copy.slot());
      boolean permitted = permit != null && permit.origin().equals(record.origin());
      if (!permitted && mayWaitForPermit(copy)) {
        return null;
      }
      attempt =
          new ReplayAttempt(record.origin(), permitted ? State.ADMITTED : State.UNTRIED, null);
      write(copy.slot(), attempt);
      requireDurable.run();
    }
    if (attempt.state() != State.ADMITTED) {
      copy.markDone();
    }
    return copy.done() ? null : record;
  }

  private boolean mayWaitForPermit(PendingRecord<R> copy) {
    if (copy.slot() >= waitingBelow) {
      waitingBelow = state.polled().polledBelow();
      waitingSince = context.now();
    }
    return context.now() - waitingSince < WAIT_MS
        && context.now() - copy.record().timestamp() < OLD_MS;
  }

  /** Hands a copy that has failed back to its case. */
  void fail(PendingRecord<R> copy, ClassifiedError error) {
    ReplayAttempt.SinkError stored =
        new ReplayAttempt.SinkError(
            error.verdict().name(),
            error.trait().name(),
            error.ambiguity().name(),
            error.failure(),
            error.advice());
    write(
        copy.slot(),
        new ReplayAttempt(
            requireNonNull(attempts.get(copy.slot())).origin(), State.FAILED, stored));
    requireDurable.run();
    copy.markDone();
  }

  /** The error that {@link #fail} stored. */
  static ClassifiedError errorOf(ReplayAttempt failed) {
    ReplayAttempt.SinkError stored = requireNonNull(failed.error());
    return new ClassifiedError(
        Enums.getIfPresent(Verdict.class, stored.verdict()).or(Verdict.RETRY),
        Enums.getIfPresent(ClassifiedError.Trait.class, stored.trait())
            .or(ClassifiedError.Trait.UNKNOWN),
        Enums.getIfPresent(ClassifiedError.Ambiguity.class, stored.ambiguity())
            .or(ClassifiedError.Ambiguity.LOAD),
        stored.failure(),
        stored.advice());
  }

  /** Whether an attempt can end or be removed only after a commit. */
  boolean waitsForCommit() {
    return attempts.ceilingKey(state.committedOffset()) != null;
  }

  private void loadAttemptsOnce() {
    if (!loaded) {
      loaded = true;
      attempts.putAll(journal.attempts);
      idleSince = context.now();
    }
  }

  /**
   * Ends the attempts whose copies the consumer has just passed without returning them, because
   * Kafka has deleted them. A later commit would otherwise make them look delivered.
   */
  void giveUpMissingCopies(List<RawRecord> polled) {
    loadAttemptsOnce();
    long expected = state.polled().polledBelow();
    for (RawRecord record : polled) {
      long offset = record.origin().offset();
      if (offset > expected) {
        giveUpAdmitted(attempts.subMap(expected, offset));
      }
      expected = offset + 1;
    }
  }

  private void giveUpAdmitted(Map<Long, ReplayAttempt> missing) {
    new TreeMap<>(missing)
        .forEach(
            (offset, attempt) -> {
              if (attempt.state() == State.ADMITTED) {
                giveUp(offset, attempt.origin());
              }
            });
  }

  private void giveUp(long offset, RecordAddress origin) {
    write(offset, new ReplayAttempt(origin, State.UNTRIED, null));
    requireDurable.run();
  }

  /** Writes the outcomes that are known by now, and removes the attempts that nobody needs. */
  void updateAttempts() {
    if (!state.owned()) {
      return;
    }
    loadAttemptsOnce();
    if (context.now() < nextUpdate || !state.mayDeliver()) {
      return;
    }
    journal.voided.forEach(offset -> write(offset, attempts.get(offset)));
    journal.voided.clear();
    for (Map.Entry<Long, ReplayAttempt> each :
        new TreeMap<>(attempts.headMap(state.committedOffset())).entrySet()) {
      if (each.getValue().state() == State.ADMITTED) {
        write(each.getKey(), new ReplayAttempt(each.getValue().origin(), State.DELIVERED, null));
      } else if (!journal.permits.containsKey(each.getKey())) {
        write(each.getKey(), null);
      }
    }
    giveUpCopiesThatNeverCome();
    nextUpdate = context.now() + UPDATE_INTERVAL_MS;
  }

  /**
   * A copy may never be read: Kafka may have deleted it, or the consumer may have begun after it.
   */
  private void giveUpCopiesThatNeverCome() {
    long readBelow = state.polled().readPosition();
    List<Long> unanswered =
        journal.permits.keySet().stream().filter(offset -> !attempts.containsKey(offset)).toList();
    Map<Long, ReplayAttempt> unread = attempts.tailMap(readBelow);
    if ((unanswered.isEmpty() && unread.isEmpty())
        || !state.backlog().isEmpty()
        || context.isPaused()) {
      idleSince = context.now();
    }
    long idleMs = context.now() - idleSince;
    for (long offset : unanswered) {
      if (offset < readBelow || idleMs > WAIT_MS) {
        giveUp(offset, requireNonNull(journal.permits.get(offset)).origin());
      }
    }
    if (idleMs > ADMITTED_WAIT_MS) {
      giveUpAdmitted(unread);
    }
  }

  private void write(long offset, @Nullable ReplayAttempt attempt) {
    if (attempt != null) {
      log.debug(
          "The copy of {} at {}@{} is {}",
          attempt.origin(),
          state.source(),
          offset,
          attempt.state());
    }
    attempts.compute(offset, (same, old) -> attempt);
    long epoch = state.ownership().epoch();
    state
        .writes()
        .addJournalEntry(
            () -> new JournalEntry.AttemptEntry(state.source(), epoch, offset, attempt));
  }
}
