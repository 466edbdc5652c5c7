package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.JournalEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When the owners of one source partition last did something, as the timestamps of the journal's
 * records tell. Times are epoch milliseconds on the workers' clocks, and 0 means never.
 *
 * @param checkpoint the last checkpoint
 * @param moves the checkpoints that changed the offset, oldest first. It has those of the last
 *     {@link #HISTORY}, and one before them.
 * @param claimedAt when a task last claimed the partition
 * @param caseChangedAt when a case was last opened, changed or closed
 */
public record PartitionActivity(
    JournalEntry.@Nullable Checkpoint checkpoint,
    long checkpointAt,
    List<Move> moves,
    long claimedAt,
    long caseChangedAt) {
  public static final PartitionActivity NONE = new PartitionActivity(null, 0, List.of(), 0, 0);

  private static final Duration HISTORY = Duration.ofMinutes(1);

  /** The owner's position reached this offset at this time. */
  public record Move(long time, long offset) {}

  /** The activity after one more valid entry, which was written at this time. */
  public PartitionActivity after(JournalEntry entry, long time) {
    if (entry instanceof JournalEntry.Checkpoint next) {
      return new PartitionActivity(
          next,
          time,
          movesAfter(new Move(time, next.progress().offset())),
          claimedAt,
          caseChangedAt);
    } else if (entry instanceof JournalEntry.Claim) {
      return new PartitionActivity(checkpoint, checkpointAt, moves, time, caseChangedAt);
    } else if (entry instanceof JournalEntry.CaseEntry) {
      return new PartitionActivity(checkpoint, checkpointAt, moves, claimedAt, time);
    }
    return this;
  }

  private List<Move> movesAfter(Move next) {
    if (checkpoint != null && checkpoint.progress().offset() == next.offset) {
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

  public long lastDeliveryAt() {
    return checkpoint == null ? 0 : checkpoint.progress().lastDeliveryAt();
  }

  /** When the last owner gave the partition up; 0 if it has not, or did not say so. */
  public long handedOverAt() {
    return checkpoint != null && checkpoint.progress().handover() != null ? checkpointAt : 0;
  }
}
