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
  /** No rule knows it. */
  UNKNOWN
}
