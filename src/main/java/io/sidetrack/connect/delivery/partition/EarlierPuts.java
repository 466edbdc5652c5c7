package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;

/**
 * Knows which of a partition's records an earlier put may have written. If such a record fails on a
 * duplicate key, the duplicate may be its own row, and its dead letter says so.
 */
public final class EarlierPuts {
  private long repeatedBelow;

  /**
   * Whether a record that the sink refused with this error, alone or by name, was surely not
   * written by that put. After a timeout or an unknown error, it may have been.
   */
  public static boolean rulesOutWrite(ClassifiedError ownError) {
    return ownError.verdict() == Verdict.DEAD_LETTER
        || ownError.trait() == ClassifiedError.Trait.DUPLICATE_KEY;
  }

  /** Notes a put that may have written the record. */
  void notePut(long offset, boolean repeated) {
    if (repeated) {
      repeatedBelow = Math.max(repeatedBelow, offset + 1);
    }
  }

  /**
   * Whether a record that the task no longer keeps may have been put more than once. Only the
   * highest such offset is remembered.
   */
  public boolean mayHaveBeenRepeated(long offset) {
    return offset < repeatedBelow;
  }
}
