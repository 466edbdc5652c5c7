package io.sidetrack.connect.simulation;

/**
 * How the converters and the sink treat a record. An operator's correction makes any record good.
 */
enum RecordKind {
  GOOD,
  /** Refused with an error that a rule sends to the DLQ. */
  BAD,
  /** Refused as a duplicate key. */
  DUPLICATE,
  /** Refused for ever with an error that no rule knows. */
  BAD_UNKNOWN,
  /** Refused until a set time, like a child row whose parent row arrives late. */
  EARLY,
  /** Refused until a set time, with an error that no rule knows. */
  EARLY_UNKNOWN,
  /**
   * Refused for ever with the same error as a missing table, like a record with a field that has no
   * column.
   */
  STRAY_FIELD,
  /** Refused for ever with an error that may mean overload, like a row whose trigger times out. */
  TOO_SLOW,
  /**
   * Refused until a set time with an error that may mean overload, like a record whose shard is
   * down.
   */
  DEAD_SHARD,
  /** The converter's registry refuses its schema for ever. */
  FORBIDDEN_SCHEMA,
  /** Refused for ever with an error that a user's rule says to hold for. */
  HELD_BY_RULE,
  /** A record that must keep its place among all the records of its partition. */
  TRUNCATE,
  /** A truncate that is refused until a set time. */
  EARLY_TRUNCATE,
  UNDECODABLE,
  /** Dropped by a transform. */
  FILTERED,
  /** Refused with an error that a user's rule says to drop. */
  UNWANTED
}
