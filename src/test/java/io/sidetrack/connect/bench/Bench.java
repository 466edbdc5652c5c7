package io.sidetrack.connect.bench;

import com.sun.management.OperatingSystemMXBean;
import io.sidetrack.connect.bench.RatioSuite.Size;
import io.sidetrack.connect.rig.Broker;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs the named suites, or all of them. */
@Command(
    name = "bin/bench",
    sortOptions = false,
    description = "Measures Sidetrack. Markdown tables go to standard output, progress to errors.")
public final class Bench implements Callable<Integer> {
  private static final Map<String, Suite> SUITES = new LinkedHashMap<>();

  static {
    Size database = new Size(200_000, 20_000, 3);
    SUITES.put("debezium", new RatioSuite(PostgresTarget::debezium, database, 0.95, 0.40, 0.08));
    SUITES.put(
        "mongodb", new RatioSuite(environment -> new MongoTarget(), database, 0.95, 0.70, 0.40));
    SUITES.put(
        "jdbc",
        new RatioSuite(PostgresTarget::plainJdbc, new Size(200_000, 50_000, 5), 0.95, 0.70, 0.70));
    SUITES.put(
        "no-op",
        new RatioSuite(environment -> new CountingTarget(), new Size(400_000, 400_000, 9), 0.85));
    SUITES.put("concurrency", new ConcurrencySuite());
    SUITES.put("iceberg", new IcebergSuite());
    SUITES.put("floods", new FloodSuite());
    SUITES.put("probing", new ProbingSuite());
    SUITES.put("latency", new LatencySuite());
    SUITES.put("idle", new IdleSuite());
    SUITES.put("clients", new ClientsSuite());
    SUITES.put("growth", new GrowthSuite());
    SUITES.put("hold", new HoldSuite());
    SUITES.put("workers", new WorkersSuite());
    SUITES.put("cases", new CasesSuite());
    SUITES.put("console", new ConsoleSuite());
    SUITES.put("converter", new ConverterSuite());
    SUITES.put("cli", new CliSuite());
    SUITES.put("cli-bulk", new CliBulkSuite());
  }

  @Spec private CommandSpec command;

  @Parameters(
      paramLabel = "SUITE",
      completionCandidates = Names.class,
      description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
  private List<String> names;

  @Option(
      names = "--rounds",
      description =
          "Rounds that count. Default: each suite's own, but one for a run of over a minute.")
  private Integer rounds;

  @Option(
      names = "--runs",
      paramLabel = "WORD",
      split = ",",
      description =
          "Beside the baseline and its control, make only the runs that have one of these words in"
              + " their label, such as clean, 1%% or concurrency=8.")
  private List<String> runs = List.of();

  @Option(names = "--scale", description = "Multiplies record counts and waits. Default: 1.")
  private double scale = 1;

  @Option(
      names = "--first-release",
      paramLabel = "ZIP",
      description = "The CLI's archive of release 0.1.0. Default: one built from git's history.")
  private Path firstRelease;

  @Option(names = "--jfr", description = "Profile the worker's timed runs into target/bench.")
  private boolean jfr;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  private boolean help;

  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return SUITES.keySet().iterator();
    }
  }

  public static void main(String[] arguments) {
    Locale.setDefault(Locale.ROOT);
    System.exit(new CommandLine(new Bench()).execute(arguments));
  }

  @Override
  public Integer call() {
    List<String> chosen = names == null ? List.copyOf(SUITES.keySet()) : names;
    if (!SUITES.keySet().containsAll(chosen)) {
      throw new ParameterException(command.commandLine(), "The suites are " + SUITES.keySet());
    } else if (!(scale > 0) || (rounds != null && rounds < 1)) {
      throw new ParameterException(command.commandLine(), "--rounds and --scale must be above 0");
    }
    System.out.println(setting());
    BenchEnvironment environment = new BenchEnvironment(rounds, runs, scale, firstRelease, jfr);
    List<String> failed = new ArrayList<>();
    for (String name : chosen) {
      Instant start = Instant.now();
      try {
        SUITES.get(name).run(environment);
      } catch (Exception | AssertionError e) {
        e.printStackTrace();
        failed.add(name);
      }
      environment.progress(
          name + " took " + Duration.between(start, Instant.now()).toSeconds() + " s");
    }
    if (!failed.isEmpty()) {
      environment.progress("FAILED: " + failed + ". The servers' logs are in target/rig.");
    }
    return failed.isEmpty() ? 0 : 1;
  }

  private String setting() {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    return "`bin/bench %s` on %d cores and %d GiB (%s, %s), Java %s, Kafka %s. Load at the start: %.1f.%n"
        .formatted(
            String.join(" ", command.commandLine().getParseResult().originalArgs()),
            system.getAvailableProcessors(),
            system.getTotalMemorySize() >> 30,
            system.getName(),
            system.getArch(),
            System.getProperty("java.version"),
            Broker.VERSION,
            system.getSystemLoadAverage())
        .replace(" `", "`");
  }
}
