package io.sidetrack.connect.delivery.cases;

import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The four orderings, for one partition: which cases make a later record of their key wait, and
 * which ones it passes. Waiting is derived from the open cases, so its end is never written and a
 * crash cannot lose it.
 */
public final class KeyOrderingPolicy {
  private final Ordering ordering;
  private final CasesByKey blocking = new CasesByKey();
  private final CasesByKey passable = new CasesByKey();

  KeyOrderingPolicy(Ordering ordering) {
    this.ordering = ordering;
  }

  /** While this holds, no record's key needs hashing. */
  public boolean isEmpty() {
    return blocking.isEmpty() && passable.isEmpty();
  }

  void add(Case c) {
    CasesByKey chains = indexFor(c);
    if (chains != null) {
      chains.add(c);
    }
  }

  void remove(Case c) {
    CasesByKey chains = indexFor(c);
    if (chains != null) {
      chains.remove(c);
    }
  }

  /** Whether later records of the case's key wait for it. */
  public boolean blocks(Case c) {
    return indexFor(c) == blocking;
  }

  /** The key's one blocking case that waits for no other. */
  @Nullable Case oldestBlocking(long keyHash) {
    return blocking.oldest(keyHash);
  }

  public boolean waits(Case c) {
    return waits(c.keyHash(), c.slot(), c.tombstone());
  }

  public boolean waits(long keyHash, long slot, boolean tombstone) {
    if (supersedes(tombstone)) {
      return false;
    }
    Case first = oldestBlocking(keyHash);
    return first != null && first.slot() < slot;
  }

  /** A sink may ignore a tombstone, so a tombstone stands in for nothing. */
  public boolean supersedes(boolean tombstone) {
    return ordering == Ordering.LATEST && !tombstone;
  }

  /** The older cases of its key that a delivered record has gone ahead of. */
  public List<Case> passedBy(long keyHash, long slot) {
    List<Case> passed = List.of();
    if (ordering == Ordering.LATEST) {
      passed = addCasesBelow(blocking, keyHash, slot, passed);
    }
    return addCasesBelow(passable, keyHash, slot, passed);
  }

  private static List<Case> addCasesBelow(
      CasesByKey chains, long keyHash, long slot, List<Case> found) {
    Case c = chains.oldest(keyHash);
    if (c == null) {
      return found;
    }
    List<Case> all = new ArrayList<>(found);
    for (; c != null && c.slot() < slot; c = CasesByKey.after(c)) {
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
    // Once overtaken, a case has nothing more to learn unless it can still be superseded.
    return c.overtaken() && ordering != Ordering.LATEST ? null : passable;
  }
}
