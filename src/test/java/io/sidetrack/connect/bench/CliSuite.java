package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.InstalledCli;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Times {@code status} on 1,000 cases against release 0.1.0, each from its own archive. */
final class CliSuite implements Suite {
  private static final int CASES = 1000;

  private static final class Kind {
    final String label;
    final String goal;
    final Measurements seconds = new Measurements();
    final Measurements ratios = new Measurements();
    double last;

    Kind(String label, String goal) {
      this.label = label;
      this.goal = goal;
    }
  }

  @Override
  public void run(BenchEnvironment environment) {
    InstalledCli old = InstalledCli.unzip(environment.firstRelease(), "old-cli");
    Path current = InstalledCli.unzip(InstalledCli.ARCHIVE, "cli").home();
    SeededCases cases = new SeededCases(environment, CASES);
    Kind baseline = new Kind(FirstRelease.VERSION, "");
    Kind control = new Kind(FirstRelease.VERSION + " again (control)", "");
    Kind first = new Kind("first run, with an empty cache", "");
    Kind archived = new Kind("from its start until the class data archive is ready", "");
    Kind second = new Kind("second run", "at most 0.60");
    List<Kind> kinds = List.of(baseline, control, first, archived, second);

    List<Runnable> order = new ArrayList<>();
    order.add(() -> baseline.last = cases.timeStatus(old));
    order.add(() -> control.last = cases.timeStatus(old));
    order.add(
        () -> {
          InstalledCli cli = InstalledCli.in(current);
          long start = System.nanoTime();
          first.last = cases.timeStatus(cli);
          cli.awaitClassArchives();
          archived.last = (System.nanoTime() - start) / 1e9;
          second.last = cases.timeStatus(cli);
        });
    // This run warms the broker up.
    cases.timeStatus(old);
    for (int round = 1; round <= environment.rounds(7); round++) {
      Collections.rotate(order, 1);
      order.forEach(Runnable::run);
      for (Kind kind : kinds) {
        kind.seconds.add(kind.last);
        kind.ratios.add(kind.last / baseline.last);
        environment.progress(
            "status, round %d, %s: %.2f s".formatted(round, kind.label, kind.last));
      }
    }

    MarkdownTable table =
        new MarkdownTable("status on %,d cases".formatted(CASES), "run", "s", "ratio", "goal");
    for (Kind kind : kinds) {
      String ratio = kind == baseline ? "1" : kind.ratios.format("%.2f");
      table.row(kind.label, kind.seconds.format("%.2f"), ratio, kind.goal);
    }
    environment.print(table);
  }
}
