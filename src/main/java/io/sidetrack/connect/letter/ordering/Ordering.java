package io.sidetrack.connect.letter.ordering;

import java.util.Locale;

/**
 * The values of {@code sidetrack.ordering}: what happens to a later record of a key while an
 * earlier record of that key is set aside.
 *
 * <p>{@link #blocksKey} is the one rule for whether a case makes later records wait. The task
 * enforces that rule, and the tools use it to show which records wait for which.
 */
public enum Ordering {
  /** The later record waits while the case is retrying, and overtakes the case once it is dead. */
  KEY,
  /** The later record waits until the case is delivered, discarded or released. */
  STRICT,
  /**
   * The later record goes ahead and supersedes the case. If the later record is a tombstone,
   * however, it waits while the case is retrying, as under {@link #KEY}.
   */
  LATEST,
  /** The later record goes ahead, and the case is left as it is. */
  NONE;

  /**
   * Reads the ordering that a journal names. An unknown name, which only a later release could have
   * written, is read as the default, {@link #KEY}.
   */
  public static Ordering fromJournal(String name) {
    return switch (name) {
      case "strict" -> STRICT;
      case "latest" -> LATEST;
      case "none" -> NONE;
      default -> KEY;
    };
  }

  /**
   * Whether an open case blocks its key, so that later records of the key wait for the case. Under
   * {@link #LATEST} only a later tombstone waits, because any other record supersedes the case.
   *
   * @param hasKey false for a record with a null key, which has no order to keep
   */
  public boolean blocksKey(boolean hasKey, boolean dead, boolean released, boolean overtaken) {
    return hasKey && this != NONE && (!dead || waitsForDeadCase(released, overtaken));
  }

  /**
   * Whether later records go on waiting for a case after it has become a dead letter. They never
   * wait for an overtaken case, because the order of its key is already lost.
   */
  public boolean waitsForDeadCase(boolean released, boolean overtaken) {
    return this == STRICT && !released && !overtaken;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
