package io.sidetrack.connect.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/**
 * Times several kinds of run against the first kind. Each round runs every kind once, in rotating
 * order, so that a slow period of the machine favours no kind. Each ratio compares runs of the same
 * round.
 */
final class Comparison {
  /** During these rounds the JIT compiler uses as much CPU as the task. */
  private static final int WARM_UP_ROUNDS = 3;

  private static final class Kind {
    final String label;
    final String goal;
    final Supplier<BenchRun.Timing> run;
    final Measurements rates = new Measurements();
    final Measurements ratios = new Measurements();
    final Measurements cpu = new Measurements();
    BenchRun.Timing last;

    Kind(String label, String goal, Supplier<BenchRun.Timing> run) {
      this.label = label;
      this.goal = goal;
      this.run = run;
    }
  }

  private final BenchEnvironment environment;
  private final String title;
  private final List<Kind> kinds = new ArrayList<>();

  Comparison(BenchEnvironment environment, String title) {
    this.environment = environment;
    this.title = title;
  }

  Comparison add(String label, Supplier<BenchRun.Timing> run) {
    kinds.add(new Kind(label, "", run));
    return this;
  }

  Comparison add(String label, double goal, Supplier<BenchRun.Timing> run) {
    kinds.add(new Kind(label, "%.2f".formatted(goal), run));
    return this;
  }

  /** Runs the warm-up rounds and then the measured rounds, and prints the table. */
  void run(int rounds) {
    run(Math.min(rounds, WARM_UP_ROUNDS), rounds);
  }

  void run(int warmUpRounds, int rounds) {
    List<Kind> order = new ArrayList<>(kinds);
    for (int round = 0; round < warmUpRounds; round++) {
      order.forEach(kind -> time(kind, "warm-up"));
    }
    for (int round = 1; round <= rounds; round++) {
      Collections.rotate(order, 1);
      for (Kind kind : order) {
        time(kind, "round " + round);
      }
      for (Kind kind : kinds) {
        kind.rates.add(kind.last.rate());
        kind.ratios.add(kind.last.rate() / kinds.get(0).last.rate());
        kind.cpu.add(kind.last.cpuMicrosPerRecord());
      }
    }
    MarkdownTable table =
        new MarkdownTable(
            title, "run", "records", "records/s", "ratio", "goal", "worker CPU, µs/record");
    for (Kind kind : kinds) {
      table.row(
          kind.label,
          kind.last.records(),
          kind.rates.format("%,.0f"),
          kind == kinds.get(0) ? "1" : kind.ratios.format("%.2f"),
          kind.goal,
          kind.cpu.format("%.1f"));
    }
    environment.print(table);
  }

  private void time(Kind kind, String round) {
    kind.last = environment.profile(title + " " + kind.label, kind.run);
    environment.progress(
        "%s, %s, %s: %.2f s, %,.0f records/s, %.1f us of CPU each"
            .formatted(
                title,
                round,
                kind.label,
                kind.last.seconds(),
                kind.last.rate(),
                kind.last.cpuMicrosPerRecord()));
  }
}
