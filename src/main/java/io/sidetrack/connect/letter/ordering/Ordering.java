package io.sidetrack.connect.letter.ordering;

import java.util.Locale;

/** What happens to a later record of a key while an earlier one is set aside. */
public enum Ordering {
  /** It waits while the case is retrying, and overtakes it once it is dead. */
  KEY,
  /** It waits until the case is delivered, discarded or released. */
  STRICT,
  /** It goes ahead and supersedes the case. A tombstone acts as under {@link #KEY}. */
  LATEST,
  /** It goes ahead, and the case is left as it is. */
  NONE;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
