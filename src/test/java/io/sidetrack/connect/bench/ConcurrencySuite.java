package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.ConnectorConfigs;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * What {@code sidetrack.concurrency} gains on one partition, when the database is the slow part.
 */
final class ConcurrencySuite implements Suite {
  private static final Duration ROW_DELAY = Duration.ofMillis(5);

  // Each count makes its runs last 10 to 20 s.
  private static final int SERIAL_RECORDS = 2_000;
  private static final int CONCURRENT_RECORDS = 16_000;
  private static final int CONCURRENT_RECORDS_WITH_BAD = 12_000;

  private static final int WARM_UP_DIVISOR = 4;
  private static final int ONE_BAD_IN = 1000;

  @Override
  public void run(BenchEnvironment environment) {
    try (PostgresTarget target = PostgresTarget.slowDebezium(environment, ROW_DELAY);
        OrderBacklogs backlogs = new OrderBacklogs(environment)) {
      new Runs(environment, target).comparison(backlogs, WARM_UP_DIVISOR).warmUp(1);
      Runs measured = new Runs(environment, target);
      measured.comparison(backlogs, 1).measure(3);
      measured.printConnections();
    }
  }

  /** The suite's runs, and the most database connections that each kind has had. */
  private static final class Runs {
    private final BenchEnvironment environment;
    private final PostgresTarget target;
    private final Map<String, Measurements> connections = new LinkedHashMap<>();

    Runs(BenchEnvironment environment, PostgresTarget target) {
      this.environment = environment;
      this.target = target;
    }

    Comparison comparison(OrderBacklogs backlogs, int divisor) {
      SourceBacklog few = backlogs.clean(SERIAL_RECORDS / divisor);
      SourceBacklog many = backlogs.clean(CONCURRENT_RECORDS / divisor);
      SourceBacklog flawed =
          backlogs.withOneBadIn(ONE_BAD_IN, CONCURRENT_RECORDS_WITH_BAD / divisor);
      String unwrapped = "unwrapped";
      String serial = "wrapped, concurrency=1, clean";
      String concurrent = "wrapped, concurrency=8, clean";
      String concurrentWithBad = "wrapped, concurrency=8, 0.1% bad";
      return new Comparison(
              environment,
              target.name(),
              unwrapped,
              counted(unwrapped, () -> BenchRun.plain(environment, target, few)))
          .addControl()
          .add(serial, 0.95, counted(serial, () -> BenchRun.wrapped(environment, target, few)))
          .add(concurrent, 6, counted(concurrent, () -> concurrent(many)))
          .add(concurrentWithBad, counted(concurrentWithBad, () -> concurrent(flawed)));
    }

    private BenchRun concurrent(SourceBacklog backlog) {
      return BenchRun.wrapped(environment, target, backlog).set(ConnectorConfigs.CONCURRENCY, "8");
    }

    /** Makes the run while its connections are counted. */
    private Supplier<BenchRun.Timing> counted(String label, Supplier<BenchRun> prepare) {
      Measurements peaks = new Measurements();
      connections.put(label, peaks);
      return () -> {
        BenchRun run = prepare.get();
        try (PeakSampler sampler = new PeakSampler(target::sinkConnections)) {
          BenchRun.Timing timing = run.once();
          peaks.add(sampler.peak());
          return timing;
        }
      };
    }

    void printConnections() {
      MarkdownTable table = new MarkdownTable("Database connections", "run", "peak");
      connections.forEach(
          (label, peaks) -> {
            if (peaks.count() > 0) {
              table.row(label, peaks.format("%.0f"));
            }
          });
      environment.print(table);
    }
  }
}
