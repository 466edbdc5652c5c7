package io.sidetrack.connect.bench;

/** Time and heap at ten times the records, and at ten times the partitions. */
final class GrowthSuite implements Suite {
  private static final int RECORDS = 100_000;
  private static final int PARTITIONS = 10;
  private static final int ONE_BAD_IN = 1000;

  @Override
  public void run(Lab lab) {
    Table table =
        new Table(
            "Growth: one task, a sink that does nothing, 0.1% undecodable",
            "records",
            "partitions",
            "start, s",
            "delivery, s",
            "worker CPU, µs/record",
            "heap of the task, MB");
    measure(lab, table, lab.size(RECORDS), PARTITIONS);
    measure(lab, table, lab.size(10 * RECORDS), PARTITIONS);
    measure(lab, table, lab.size(RECORDS), 10 * PARTITIONS);
    lab.print(table);
  }

  private static void measure(Lab lab, Table table, int records, int partitions) {
    Samples start = new Samples();
    Samples delivery = new Samples();
    Samples cpu = new Samples();
    Samples heap = new Samples();
    Target target = new CountingTarget();
    try (Backlog backlog = Backlog.undecodable(lab, partitions, records, records / ONE_BAD_IN)) {
      for (int round = 0; round < lab.rounds(3); round++) {
        double heapBefore = lab.liveHeap();
        try (Run run = Run.wrapped(lab, target, backlog)) {
          Run.Timing timing =
              lab.profile(
                  "growth " + records + " in " + partitions,
                  () -> {
                    long asked = System.nanoTime();
                    run.deploy();
                    start.add((run.await(run::hasStarted) - asked) / 1e9);
                    return run.time();
                  });
          delivery.add(timing.seconds());
          cpu.add(timing.cpuMicrosPerRecord());
          heap.add(lab.liveHeap() - heapBefore);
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
