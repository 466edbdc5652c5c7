package io.sidetrack.connect.bench;

import java.util.function.Function;

/** A sink's rate when wrapped, with and without bad records, against its own clean rate. */
final class RatioSuite implements Suite {
  private static final int[] ONE_BAD_IN = {1000, 100};
  private static final int WARM_UP_ROUNDS = 2;

  /** The records in each run that counts and in each that warms up, and the rounds that count. */
  record Size(int records, int warmUpRecords, int rounds) {}

  private final Function<BenchEnvironment, Target> sink;
  private final Size size;
  private final double cleanGoal;
  private final double[] goals;

  /** With no {@code goals} for 0.1% and 1% bad, only clean runs are made. */
  RatioSuite(
      Function<BenchEnvironment, Target> sink, Size size, double cleanGoal, double... goals) {
    this.sink = sink;
    this.size = size;
    this.cleanGoal = cleanGoal;
    this.goals = goals;
  }

  @Override
  public void run(BenchEnvironment environment) {
    try (Target target = sink.apply(environment);
        OrderBacklogs backlogs = new OrderBacklogs(environment)) {
      comparison(environment, target, backlogs, size.warmUpRecords()).warmUp(WARM_UP_ROUNDS);
      comparison(environment, target, backlogs, size.records()).measure(size.rounds());
    }
  }

  private Comparison comparison(
      BenchEnvironment environment, Target target, OrderBacklogs backlogs, int records) {
    SourceBacklog clean = backlogs.clean(records);
    Comparison comparison =
        new Comparison(
                environment,
                target.name(),
                "unwrapped",
                () -> BenchRun.plain(environment, target, clean).once())
            .addControl()
            .add(
                "wrapped, clean",
                cleanGoal,
                () -> BenchRun.wrapped(environment, target, clean).once());
    for (int i = 0; i < goals.length; i++) {
      SourceBacklog flawed = backlogs.withOneBadIn(ONE_BAD_IN[i], records);
      comparison.add(
          "wrapped, " + (i == 0 ? "0.1" : "1") + "% bad",
          goals[i],
          () -> BenchRun.wrapped(environment, target, flawed).once());
    }
    return comparison;
  }
}
