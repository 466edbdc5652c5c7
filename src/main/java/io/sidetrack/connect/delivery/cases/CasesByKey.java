package io.sidetrack.connect.delivery.cases;

import org.jspecify.annotations.Nullable;

/**
 * For each key, a list of its cases from the oldest to the newest. The links are fields of {@link
 * Case}, to save memory, so a case can be in only one such index at a time.
 */
final class CasesByKey {
  private final CaseTable oldest = new CaseTable(c -> c.keyHash());

  boolean isEmpty() {
    return oldest.isEmpty();
  }

  @Nullable Case oldest(long keyHash) {
    return oldest.get(keyHash);
  }

  /** The next newer case of the same key, or null if this case is the newest. */
  static @Nullable Case nextNewer(Case c) {
    return c.newer.slot() > c.slot() ? c.newer : null;
  }

  void add(Case c) {
    Case first = oldest(c.keyHash());
    if (first == null) {
      oldest.put(c);
      return;
    }
    Case before = first.older;
    if (c.slot() < first.slot()) {
      oldest.put(c);
    } else {
      while (before.slot() > c.slot()) {
        before = before.older;
      }
    }
    c.older = before;
    c.newer = before.newer;
    c.older.newer = c;
    c.newer.older = c;
  }

  void remove(Case c) {
    if (c.newer == c) {
      oldest.remove(c.keyHash());
      return;
    }
    if (c.older.slot() > c.slot()) {
      oldest.put(c.newer);
    }
    c.older.newer = c.newer;
    c.newer.older = c.older;
    c.older = c;
    c.newer = c;
  }
}
