package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.letter.journal.AcceptedSkip;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The skip requests that one partition has accepted and not yet finished. They are saved in the
 * partition's checkpoint in the journal. The same entry saves how far requests have been read from
 * {@code retry-1}, so a crash neither loses nor repeats a request.
 */
public final class PendingSkips {
  private final List<AcceptedSkip> skips = new ArrayList<>();

  public boolean isEmpty() {
    return skips.isEmpty();
  }

  public List<AcceptedSkip> list() {
    return List.copyOf(skips);
  }

  /** How many skips of single records wait. A skip by cause is in force, and waits for nothing. */
  public long countOfRecords() {
    return skips.stream().filter(skip -> skip.cause() == null).count();
  }

  /** The skips to save in a checkpoint, or null if there are none. */
  @Nullable List<AcceptedSkip> forCheckpoint() {
    return skips.isEmpty() ? null : list();
  }

  /** Adds a request. A skip by cause replaces an earlier skip of the same cause. */
  public void add(AcceptedSkip skip) {
    skips.removeIf(other -> other.cause() != null && other.cause().equals(skip.cause()));
    skips.add(skip);
  }

  public void remove(AcceptedSkip skip) {
    skips.remove(skip);
  }

  /**
   * The skip request that names this record by its slot, or names its error by the fingerprint. It
   * is null if there is no such request.
   */
  public @Nullable AcceptedSkip find(long slot, String fingerprint) {
    for (AcceptedSkip skip : skips) {
      if (skip.slot() == null ? fingerprint.equals(skip.cause()) : skip.slot() == slot) {
        return skip;
      }
    }
    return null;
  }

  /**
   * Notes that a record was skipped. A skip by cause stays pending, for the next record with that
   * cause.
   */
  public void onCarriedOut(AcceptedSkip skip) {
    if (skip.cause() == null) {
      remove(skip);
    }
  }

  /** Ends the skips by cause, which last only until the sink confirms a record. */
  void endSkipsByCause() {
    if (!skips.isEmpty()) {
      skips.removeIf(skip -> skip.cause() != null);
    }
  }
}
