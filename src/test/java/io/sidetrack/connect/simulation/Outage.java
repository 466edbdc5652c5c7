package io.sidetrack.connect.simulation;

/** A way for the sink to be down. */
enum Outage {
  NONE,
  /** The connection is refused, which a rule recognises. */
  CONNECTION,
  /** A table is missing, which a rule recognises. It stops only the first topic. */
  MISSING_TABLE,
  /** The converter cannot reach its registry. */
  REGISTRY,
  /** Every write times out. */
  OVERLOAD,
  /** Six writes in ten time out, at random. */
  FLAKY,
  /** Six conversions in ten time out at the registry, at random. */
  FLAKY_REGISTRY,
  /** Every write fails with an error that no rule recognises. */
  UNKNOWN
}
