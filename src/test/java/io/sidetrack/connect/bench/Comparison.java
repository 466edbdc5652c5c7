package io.sidetrack.connect.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/**
 * Times several kinds of run against a baseline. Each round runs every kind once, in rotating
 * order, so that a slow period of the machine favours no kind. Each ratio compares runs of the same
 * round.
 */
final class Comparison {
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
  private final Kind baseline;
  private final List<Kind> kinds = new ArrayList<>();

  Comparison(
      BenchEnvironment environment, String title, String label, Supplier<BenchRun.Timing> run) {
    this.environment = environment;
    this.title = title;
    baseline = new Kind(label, "", run);
    kinds.add(baseline);
  }

  /** Makes the baseline's run a second time in each round, which shows the noise in a ratio. */
  Comparison addControl() {
    kinds.add(new Kind(baseline.label + " again (control)", "", baseline.run));
    return this;
  }

  Comparison add(String label, Supplier<BenchRun.Timing> run) {
    return addIfChosen(new Kind(label, "", run));
  }

  Comparison add(String label, double goal, Supplier<BenchRun.Timing> run) {
    return addIfChosen(new Kind(label, "%.2f".formatted(goal), run));
  }

  private Comparison addIfChosen(Kind kind) {
    if (environment.isChosen(kind.label)) {
      kinds.add(kind);
    }
    return this;
  }

  /** Runs rounds that do not count, during which the JIT compiler uses as much CPU as the task. */
  Comparison warmUp(int rounds) {
    for (int round = 0; round < Math.min(rounds, environment.rounds(rounds)); round++) {
      kinds.forEach(kind -> time(kind, "warm-up"));
    }
    return this;
  }

  /** Runs the rounds that count, and prints the table. */
  void measure(int usualRounds) {
    List<Kind> order = new ArrayList<>(kinds);
    for (int round = 1; round <= environment.rounds(usualRounds); round++) {
      Collections.rotate(order, 1);
      for (Kind kind : order) {
        time(kind, "round " + round);
      }
      for (Kind kind : order) {
        kind.rates.add(kind.last.rate());
        kind.ratios.add(kind.last.rate() / baseline.last.rate());
        kind.cpu.add(kind.last.cpuMicrosPerRecord());
      }
      order.removeIf(kind -> kind != baseline && !environment.repeats(kind.last));
    }
    print();
  }

  private void print() {
    MarkdownTable table =
        new MarkdownTable(
            title,
            "run",
            "records",
            "rounds",
            "records/s",
            "ratio",
            "goal",
            "worker CPU, µs/record");
    for (Kind kind : kinds) {
      table.row(
          kind.label,
          kind.last.records(),
          kind.rates.count(),
          kind.rates.format("%,.0f"),
          kind == baseline ? "1" : kind.ratios.format("%.2f"),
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
