package io.sidetrack.connect.bench;

/** Time and heap at ten times the records, and at ten times the partitions. */
final class GrowthSuite implements Suite {
  private static final int RECORDS = 100_000;
  private static final int PARTITIONS = 10;
  private static final int ONE_BAD_IN = 1000;

  @Override
  public void run(BenchEnvironment environment) {
    MarkdownTable table =
        new MarkdownTable(
            "Growth: one task, a sink that does nothing, 0.1% undecodable",
            "records",
            "partitions",
            "start, s",
            "delivery, s",
            "worker CPU, µs/record",
            "heap of the task, MB");
    measure(environment, table, environment.scaledSize(RECORDS), PARTITIONS);
    measure(environment, table, environment.scaledSize(10 * RECORDS), PARTITIONS);
    measure(environment, table, environment.scaledSize(RECORDS), 10 * PARTITIONS);
    environment.print(table);
  }

  private static void measure(
      BenchEnvironment environment, MarkdownTable table, int records, int partitions) {
    Measurements start = new Measurements();
    Measurements delivery = new Measurements();
    Measurements cpu = new Measurements();
    Measurements heap = new Measurements();
    Target target = new CountingTarget();
    try (SourceBacklog backlog =
        SourceBacklog.undecodable(environment, partitions, records, records / ONE_BAD_IN)) {
      for (int round = 0; round < environment.rounds(3); round++) {
        double heapBefore = environment.liveHeap();
        try (BenchRun run = BenchRun.wrapped(environment, target, backlog)) {
          BenchRun.Timing timing =
              environment.profile(
                  "growth " + records + " in " + partitions,
                  () -> {
                    long asked = System.nanoTime();
                    run.deploy();
                    start.add((run.await(run::hasStarted) - asked) / 1e9);
                    return run.time();
                  });
          delivery.add(timing.seconds());
          cpu.add(timing.cpuMicrosPerRecord());
          heap.add(environment.liveHeap() - heapBefore);
        }
      }
    }
    table.row(
        records,
        partitions,
        start.format("%.2f"),
        delivery.format("%.2f"),
        cpu.format("%.1f"),
        heap.format("%.1f"));
  }
}
