package io.sidetrack.connect.verdict;

import java.util.Locale;

/**
 * What Sidetrack does about an error. To isolate a record is to split the failed batch until that
 * record fails alone.
 */
public enum Verdict {
  /** Isolate the record, then send it to the DLQ. */
  DEAD_LETTER,
  /** Isolate the record, then send it through the retry topics to the DLQ. */
  RETRY,
  /** Treat the error as an outage: set no record aside, but pause, back off and try again. */
  HOLD,
  /** Isolate the record, then stop the task. */
  FAIL,
  /** Isolate the record, then count it, log it and go on without it. */
  DROP;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
