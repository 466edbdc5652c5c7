package io.sidetrack.connect.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A sink's rate when wrapped, with and without bad records, against its own clean rate. */
final class RatioSuite implements Suite {
  private static final int[] ONE_BAD_IN = {1000, 100};

  private final Function<BenchEnvironment, Target> sink;
  private final int records;
  private final double cleanGoal;
  private final double[] goals;

  /** With no {@code goals} for 0.1% and 1% bad, only clean runs are made. */
  RatioSuite(
      Function<BenchEnvironment, Target> sink, int records, double cleanGoal, double... goals) {
    this.sink = sink;
    this.records = records;
    this.cleanGoal = cleanGoal;
    this.goals = goals;
  }

  @Override
  public void run(BenchEnvironment environment) {
    List<SourceBacklog> flawed = new ArrayList<>();
    try (Target target = sink.apply(environment);
        SourceBacklog clean =
            SourceBacklog.orders(environment, environment.scaledSize(records), 0)) {
      Comparison comparison =
          new Comparison(environment, target.name())
              .add("unwrapped", () -> BenchRun.plain(environment, target, clean).once())
              .add(
                  "unwrapped again (control)",
                  () -> BenchRun.plain(environment, target, clean).once())
              .add(
                  "wrapped, clean",
                  cleanGoal,
                  () -> BenchRun.wrapped(environment, target, clean).once());
      for (int i = 0; i < goals.length; i++) {
        // Fewer records where the rate is lower, so that every run takes about as long.
        int bad = Math.max(1, environment.scaledSize((int) (records * goals[i])) / ONE_BAD_IN[i]);
        SourceBacklog backlog = SourceBacklog.orders(environment, bad * ONE_BAD_IN[i], bad);
        flawed.add(backlog);
        comparison.add(
            "wrapped, " + (i == 0 ? "0.1" : "1") + "% bad",
            goals[i],
            () -> BenchRun.wrapped(environment, target, backlog).once());
      }
      comparison.run(environment.rounds(9));
    } finally {
      flawed.forEach(SourceBacklog::close);
    }
  }
}
