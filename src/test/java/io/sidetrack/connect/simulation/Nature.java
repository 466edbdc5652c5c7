package io.sidetrack.connect.simulation;

/** What the converters and the sink make of a record. A correction makes any record good. */
enum Nature {
  GOOD,
  /** Refused with an error that a rule sends to the DLQ. */
  BAD,
  /** Refused for ever with an error that no rule knows. */
  BAD_UNKNOWN,
  /** Refused until its time comes, like a child whose parent row is late. */
  EARLY,
  /** The same, with an error that no rule knows. */
  EARLY_UNKNOWN,
  UNDECODABLE,
  /** A transform drops it. */
  FILTERED,
  /** Refused with an error that a user's rule says to drop. */
  UNWANTED
}
