package io.sidetrack.connect.simulation;

/** A way for the sink to be down. */
enum Outage {
  NONE,
  /** A rule knows it: the connection is refused. */
  CONNECTION,
  /** A rule knows it, and it stops only the first topic. */
  MISSING_TABLE,
  /** The converter cannot reach its registry. */
  REGISTRY,
  /** Every write times out. */
  OVERLOAD,
  /** Six writes in ten time out, at random. */
  FLAKY,
  /** Six conversions in ten time out at the registry, at random. */
  FLAKY_REGISTRY,
  /** No rule knows it. */
  UNKNOWN
}
