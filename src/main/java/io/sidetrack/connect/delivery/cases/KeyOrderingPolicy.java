package io.sidetrack.connect.delivery.cases;

import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies the configured {@link Ordering} to one source partition. It says which open cases make a
 * later record of their key wait, and which cases a delivered record has gone ahead of.
 *
 * <p>Whether a record waits is always derived from the open cases. Nothing is written when a wait
 * ends, so a crash cannot leave a record waiting for ever.
 */
public final class KeyOrderingPolicy {
  private final Ordering ordering;

  /** The cases that later records of their key wait for. */
  private final CasesByKey blocking = new CasesByKey();

  /**
   * The dead cases that later records may pass, and that must then be marked as overtaken or closed
   * as superseded.
   */
  private final CasesByKey passable = new CasesByKey();

  KeyOrderingPolicy(Ordering ordering) {
    this.ordering = ordering;
  }

  /**
   * Whether no case affects later records, in which case the caller need not hash any record's key.
   */
  public boolean isEmpty() {
    return blocking.isEmpty() && passable.isEmpty();
  }

  void add(Case c) {
    CasesByKey index = indexFor(c);
    if (index != null) {
      index.add(c);
    }
  }

  void remove(Case c) {
    CasesByKey index = indexFor(c);
    if (index != null) {
      index.remove(c);
    }
  }

  /** Whether later records of the case's key wait for it. */
  public boolean blocks(Case c) {
    return indexFor(c) == blocking;
  }

  /**
   * The oldest case that blocks this key, or null if none does. That case is tried first, and the
   * key's other cases wait behind it.
   */
  public @Nullable Case oldestBlocking(long keyHash) {
    return blocking.oldest(keyHash);
  }

  public boolean mustWait(Case c) {
    return mustWait(c.keyHash(), c.slot(), c.tombstone());
  }

  public boolean mustWait(long keyHash, long slot, boolean tombstone) {
    if (supersedes(tombstone)) {
      return false;
    }
    Case first = oldestBlocking(keyHash);
    return first != null && first.slot() < slot;
  }

  /**
   * Whether a delivered record supersedes the older cases of its key. A tombstone never does,
   * because a sink may ignore tombstones.
   */
  public boolean supersedes(boolean tombstone) {
    return ordering == Ordering.LATEST && !tombstone;
  }

  /** The older cases of its key that a delivered record has gone ahead of. */
  public List<Case> casesPassedBy(long keyHash, long slot) {
    List<Case> passed = List.of();
    if (ordering == Ordering.LATEST) {
      passed = addCasesBelow(blocking, keyHash, slot, passed);
    }
    return addCasesBelow(passable, keyHash, slot, passed);
  }

  private static List<Case> addCasesBelow(
      CasesByKey index, long keyHash, long slot, List<Case> found) {
    Case c = index.oldest(keyHash);
    if (c == null) {
      return found;
    }
    List<Case> all = new ArrayList<>(found);
    for (; c != null && c.slot() < slot; c = CasesByKey.nextNewer(c)) {
      all.add(c);
    }
    return all;
  }

  private @Nullable CasesByKey indexFor(Case c) {
    boolean hasKey = c.keyHash() != OpenCase.NO_KEY;
    if (ordering.blocksKey(hasKey, c.dead(), c.released(), c.overtaken())) {
      return blocking;
    }
    if (!hasKey || ordering == Ordering.NONE) {
      return null;
    }
    // A case that is already overtaken needs no further tracking, except under LATEST, where a
    // later record can still supersede it.
    return c.overtaken() && ordering != Ordering.LATEST ? null : passable;
  }
}
