package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.DeployedConnector;

/**
 * Measures backlogs in which every record is set aside, because it is undecodable or waits behind a
 * failed record of its key.
 */
final class FloodSuite implements Suite {
  private static final int RECORDS = 100_000;
  private static final double GOAL = 0.5;

  @Override
  public void run(BenchEnvironment environment) {
    int records = environment.scaledSize(RECORDS);
    try (Target target = PostgresTarget.plainJdbc(environment);
        SourceBacklog clean = SourceBacklog.orders(environment, records, 0);
        SourceBacklog garbage = SourceBacklog.undecodable(environment, 1, records, records);
        SourceBacklog oneKey = SourceBacklog.oneKey(environment, records)) {
      new Comparison(
              environment,
              "Floods, into the plain JDBC batch sink",
              "unwrapped, clean",
              () -> BenchRun.plain(environment, target, clean).once())
          .add(
              "undecodable, to the DLQ",
              GOAL,
              () -> BenchRun.wrapped(environment, target, garbage).once())
          .add("draining from behind one key", GOAL, () -> drain(environment, target, oneKey))
          .warmUp(3)
          .measure(5);
    }
  }

  /**
   * Fails the first record until all the others wait behind it. The timing starts when the first
   * record is delivered.
   */
  private static BenchRun.Timing drain(
      BenchEnvironment environment, Target target, SourceBacklog backlog) {
    try (BenchRun run = BenchRun.wrapped(environment, target, backlog)) {
      target.refuseFirst(true);
      DeployedConnector connector =
          run.set("sidetrack.retry.delays", "1s*1000")
              .set("sidetrack.rules", "later")
              .set("sidetrack.rules.later.when", "error.code == '23514'")
              .set("sidetrack.rules.later.verdict", "retry")
              .deploy();
      connector.awaitNoLag(backlog.topic());
      target.refuseFirst(false);
      return run.timeFrom(() -> target.hasAtLeast(1));
    }
  }
}
