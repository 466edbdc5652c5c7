package io.sidetrack.connect.simulation;

/** What the converters and the sink make of a record. A correction makes any record good. */
enum RecordKind {
  GOOD,
  /** Refused with an error that a rule sends to the DLQ. */
  BAD,
  /** Refused for ever with an error that no rule knows. */
  BAD_UNKNOWN,
  /** Refused until its time comes, like a child whose parent row is late. */
  EARLY,
  /** The same, with an error that no rule knows. */
  EARLY_UNKNOWN,
  /** Refused for ever with the error of a missing table, like a record with a stray field. */
  STRAY_FIELD,
  /** Refused for ever with an error that may be load, like a row whose trigger times out. */
  TOO_SLOW,
  /** The same until its time comes, like a record of a shard that is down. */
  DEAD_SHARD,
  /** The converter's registry refuses its schema for ever. */
  FORBIDDEN_SCHEMA,
  /** Refused for ever with an error that a user's rule says to hold for. */
  HELD_BY_RULE,
  /** It keeps its place in its partition. */
  TRUNCATE,
  /** It keeps its place, and is refused until its time comes. */
  EARLY_TRUNCATE,
  UNDECODABLE,
  /** A transform drops it. */
  FILTERED,
  /** Refused with an error that a user's rule says to drop. */
  UNWANTED
}
