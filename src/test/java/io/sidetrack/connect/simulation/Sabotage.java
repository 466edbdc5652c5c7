package io.sidetrack.connect.simulation;

/** A rule broken on purpose, from outside {@code delivery}, to show that a checker notices. */
enum Sabotage {
  NONE,
  /** The worker commits its own position, as stock Connect does. */
  COMMIT_UNCHECKED,
  /** The store acknowledges a letter that it never wrote. */
  LOSE_FAILED_RECORDS,
  /** A failed batch is reported record by record, good ones too. */
  REPORT_WHOLE_BATCH,
  /** An unknown error is taken for the record's own. */
  TRUST_UNKNOWN_ERRORS,
  /** Every hold is taken for the whole target's, as release 0.1.0 took it. */
  NEVER_PROBE,
  /** A truncate is taken for an ordinary record. */
  NOTHING_IN_PLACE,
  /** A letter loses its original headers. */
  STRIP_HEADERS,
  /** The journal forgets that a case was overtaken. */
  FORGET_OVERTAKEN,
  /** A former owner's entries count. */
  IGNORE_EPOCHS,
  /** A replay goes to the source topic. */
  REPLAY_TO_SOURCE
}
