package io.sidetrack.connect.simulation;

/**
 * A rule that the simulation breaks on purpose, from outside {@code delivery}, to show that the
 * checker of the matching promise notices.
 */
enum Sabotage {
  NONE,
  /** The worker commits its consumer's position, and ignores the offset that the task offers. */
  COMMIT_UNCHECKED,
  /** The store acknowledges a failed record that it never wrote. */
  LOSE_FAILED_RECORDS,
  /** The sink reports every record of a failed batch as failed, the good ones too. */
  REPORT_WHOLE_BATCH,
  /** An unknown error is classified as the record's own fault. */
  TRUST_UNKNOWN_ERRORS,
  /** No hold is probed: every hold is treated as an outage of the whole target. */
  NEVER_PROBE,
  /** A truncate is treated as an ordinary record. */
  NOTHING_IN_PLACE,
  /** A failed record loses its original headers. */
  STRIP_HEADERS,
  /** The journal forgets that a case was overtaken. */
  FORGET_OVERTAKEN,
  /** A former owner's journal entries count as valid. */
  IGNORE_EPOCHS,
  /** A partition changes hands while its sink still flushes in {@code close}. */
  HAND_OVER_BEFORE_CLOSE,
  /** The adapter passes a call that is under way off as an unconfirmed batch. */
  HIDE_SLOW_CALLS,
  /** The adapter only logs a late report. */
  SWALLOW_LATE_REPORTS,
  /** The adapter says that a batch was put although the sink's task never started. */
  ALWAYS_PUT,
  /** The adapter says that no failed batch was put. */
  NEVER_PUT,
  /** A replay goes to the source topic. */
  REPLAY_TO_SOURCE
}
