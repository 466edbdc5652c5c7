package io.sidetrack.connect.bench;

/** One benchmark. It prints its tables, and throws if a run's outcome is wrong. */
interface Suite {
  void run(BenchEnvironment environment) throws Exception;
}
