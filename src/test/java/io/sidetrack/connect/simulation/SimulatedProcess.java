package io.sidetrack.connect.simulation;

/** What a task's {@link FakeStore} needs to know of the task, in either mode. */
abstract class SimulatedProcess {
  /** The task's calls to Kafka stay in flight and do not complete. */
  boolean writesStalled;

  /** The task's consumers of the journal and of requests fetch nothing. */
  boolean readsNothing;

  /** The task's consumer of the journal fetches nothing past this offset. */
  long journalReadLimit = Long.MAX_VALUE;

  /**
   * Counts one step. Each call from {@code delivery} to the sink or the store is a step, at which
   * the process may crash.
   */
  abstract void step();
}
