package io.sidetrack.connect.verdict;

import java.util.Locale;

/** What happens after a failure. */
public enum Verdict {
  /** Isolate the record, then send it to the DLQ. */
  DEAD_LETTER,
  /** Isolate the record, then send it through the retry chain to the DLQ. */
  RETRY,
  /** Blame no record: pause, back off and try again. */
  HOLD,
  /** Isolate the record, then stop the task. */
  FAIL,
  /** Isolate the record, then count it, log it and skip it. */
  DROP;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
