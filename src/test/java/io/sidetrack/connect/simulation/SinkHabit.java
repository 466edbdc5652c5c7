package io.sidetrack.connect.simulation;

/**
 * What a sink of any {@link SinkKind} may also do now and then, for as long as a run has faults. A
 * scripted test sets the matching field of {@link Simulation} instead.
 */
enum SinkHabit {
  /** A put outlasts the adapter's wait, and may outlast the confirm timeout or count as blocked. */
  SLOW_PUT,
  /** A start, or the stop before it, hangs. It may hang until the adapter's deadline. */
  HANGING_START,
  /** Confirms a batch with failed records in it, and reports those records later. */
  LATE_REPORT,
  /** Takes a long time to close, and writes the records that it has not confirmed meanwhile. */
  FLUSH_IN_CLOSE
}
