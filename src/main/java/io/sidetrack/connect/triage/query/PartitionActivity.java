package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.JournalEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * When the owners of one source partition last did something, as the timestamps of the journal's
 * records tell. Times are epoch milliseconds on the workers' clocks, and 0 means never.
 *
 * @param checkpoint the last checkpoint
 * @param moves the checkpoints that changed an offset, oldest first. It has those of the last
 *     {@link #HISTORY}, and one before them.
 * @param claimedAt when a task last claimed the partition
 * @param caseChangedAt when a case was last opened, changed or closed
 * @param uncommittedSince since when a buffered sink has had records and committed none of them
 */
public record PartitionActivity(
    JournalEntry.@Nullable Checkpoint checkpoint,
    long checkpointAt,
    List<Move> moves,
    long claimedAt,
    long caseChangedAt,
    long uncommittedSince) {
  public static final PartitionActivity NONE = new PartitionActivity(null, 0, List.of(), 0, 0, 0);

  private static final Duration HISTORY = Duration.ofMinutes(1);

  /**
   * The owner's position reached this offset at this time. In buffered mode the position is how far
   * the owner has read, because the sink's commit may rest for minutes.
   */
  public record Move(long time, long offset) {}

  /** The activity after one more valid entry, which was written at this time. */
  public PartitionActivity after(JournalEntry entry, long time) {
    if (entry instanceof JournalEntry.Checkpoint next) {
      return new PartitionActivity(
          next,
          time,
          movesAfter(next.progress(), time),
          claimedAt,
          caseChangedAt,
          uncommittedSinceAfter(next.progress(), time));
    } else if (entry instanceof JournalEntry.Claim) {
      return new PartitionActivity(
          checkpoint, checkpointAt, moves, time, caseChangedAt, uncommittedSince);
    } else if (entry instanceof JournalEntry.CaseEntry) {
      return new PartitionActivity(
          checkpoint, checkpointAt, moves, claimedAt, time, uncommittedSince);
    }
    return this;
  }

  private long uncommittedSinceAfter(JournalEntry.Progress progress, long time) {
    if (progress.readPosition() <= progress.offset() || progress.handover() != null) {
      return 0;
    }
    boolean goesOn =
        uncommittedSince > 0
            && checkpoint != null
            && checkpoint.progress().offset() == progress.offset();
    return goesOn ? uncommittedSince : time;
  }

  private List<Move> movesAfter(JournalEntry.Progress progress, long time) {
    Move next = new Move(time, progress.readPosition());
    if (checkpoint != null
        && checkpoint.progress().offset() == progress.offset()
        && checkpoint.progress().readPosition() == next.offset) {
      return moves;
    }
    List<Move> kept = new ArrayList<>(moves);
    kept.add(next);
    while (kept.size() > 1 && kept.get(1).time < next.time - HISTORY.toMillis()) {
      kept.remove(0);
    }
    return List.copyOf(kept);
  }

  /** When the position last changed, or else when the first checkpoint was written. */
  public long movedAt() {
    return moves.isEmpty() ? 0 : moves.get(moves.size() - 1).time;
  }

  /** By how many offsets the position has advanced since a time within the last minute. */
  public long advanceSince(long time) {
    long advance = 0;
    for (int i = 1; i < moves.size(); i++) {
      if (moves.get(i).time > time) {
        advance += Math.max(0, moves.get(i).offset - moves.get(i - 1).offset);
      }
    }
    return advance;
  }

  /** How long a healthy buffered sink may keep a record uncommitted, if its profile knows. */
  public Optional<Duration> sinkCommitsWithin() {
    return buffered().map(JournalEntry.BufferedProgress::commitsWithinMs).map(Duration::ofMillis);
  }

  /** Whether the owner has stopped reading on purpose, until a buffered sink has committed. */
  public boolean awaitsSinksCommit() {
    return buffered().filter(JournalEntry.BufferedProgress::awaitsCommit).isPresent();
  }

  /** What the last checkpoint adds in buffered mode; empty in confirmed mode. */
  public Optional<JournalEntry.BufferedProgress> buffered() {
    return Optional.ofNullable(checkpoint).map(last -> last.progress().buffered());
  }

  public long lastDeliveryAt() {
    return checkpoint == null ? 0 : checkpoint.progress().lastDeliveryAt();
  }

  /** When the last owner gave the partition up; 0 if it has not, or did not say so. */
  public long handedOverAt() {
    return checkpoint != null && checkpoint.progress().handover() != null ? checkpointAt : 0;
  }
}
