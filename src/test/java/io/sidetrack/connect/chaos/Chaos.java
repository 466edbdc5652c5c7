package io.sidetrack.connect.chaos;

import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.promises.RunHistory;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import java.time.Duration;
import java.time.LocalTime;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** The program behind {@code bin/chaos}. */
@Command(
    name = "bin/chaos",
    description = "Breaks a real cluster under load, then judges Sidetrack's promises.",
    showDefaultValues = true,
    sortOptions = false)
public final class Chaos implements Callable<Integer> {
  private static final Duration RECOVERY = Duration.ofMinutes(5);
  private static final int LEAD_IN_MS = 3000;

  @Option(names = "--faults", description = "How many faults.")
  int faults = 56;

  @Option(names = "--records", description = "How many records.")
  int records = 200_000;

  @Option(names = "--faulty-one-in", paramLabel = "N", description = "How rare bad records are.")
  int faultyOneIn = 400;

  @Option(names = "--ordering", description = "key, strict or latest.")
  Ordering ordering = Ordering.KEY;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      showDefaultValue = Visibility.NEVER,
      description = "Sets sidetrack.concurrency. By default it is not set.")
  Integer concurrency;

  @Option(names = "--seed", description = "Repeats a schedule, though not its exact timing.")
  long seed = new Random().nextInt(1_000_000);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Chaos()).setCaseInsensitiveEnumValuesAllowed(true).execute(args));
  }

  @Override
  public Integer call() {
    if (faults < 1
        || records < 1
        || faultyOneIn < 1
        || (concurrency != null && concurrency < 1)
        || ordering == Ordering.NONE) {
      System.err.println("The numbers must be at least 1, and the ordering key, strict or latest.");
      return CommandLine.ExitCode.USAGE;
    }
    return run().broken().isEmpty() ? 0 : 1;
  }

  ChaosReport run() {
    System.out.printf(
        "%s. The servers' logs are in %s.%n", describeOptions(), Folders.TARGET.resolve("rig"));
    try (Sandbox box = new Sandbox()) {
      ChaosEnvironment environment = new ChaosEnvironment(box, ordering, concurrency);
      AutomaticOperator operator = box.own(new AutomaticOperator(environment.broker));
      PaymentProducer traffic = new PaymentProducer(environment.broker.kafka(), seed, faultyOneIn);
      try {
        injectFaults(environment, traffic);
        awaitSettled(environment, operator);
      } finally {
        RunArtifacts.save(environment, traffic.sent());
      }
      RunHistory history = HistoryReader.observe(environment, traffic.sent(), operator.openCases());
      ChaosReport report = new ChaosReport(history, traffic.sent(), environment.accounts.rows());
      // The rewind comes after the promises are checked, because delivering records again could
      // hide a wrong row that has another cause.
      if (environment.rewindLateWrites()) {
        awaitSettled(environment, operator);
      }
      report.checkRowsAfterRewind(environment.accounts.rows());
      report.print(System.out, describeOptions());
      return report;
    }
  }

  private String describeOptions() {
    return "Seed %d, ordering %s%s"
        .formatted(seed, ordering, concurrency == null ? "" : ", concurrency " + concurrency);
  }

  /**
   * Injects each fault while records are being produced. One fault in four comes before the sink
   * has recovered from the previous fault.
   */
  private void injectFaults(ChaosEnvironment environment, PaymentProducer traffic) {
    Random random = new Random(seed);
    int done = 0;
    for (Fault fault : Fault.schedule(faults, random)) {
      int total = (int) ((long) records * ++done / faults);
      CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> traffic.sendUpTo(total));
      Fault.sleepRandomly(random, LEAD_IN_MS);
      LocalTime began = LocalTime.now();
      System.out.printf("%tT  %3d  %s%n", began, done, fault.inject(environment, random));
      sending.join();
      if (random.nextInt(4) > 0) {
        awaitLagAtMost(environment, records / faults / 2);
      }
    }
  }

  private static void awaitSettled(ChaosEnvironment environment, AutomaticOperator operator) {
    awaitLagAtMost(environment, 0);
    Wait.upTo(RECOVERY).alias("every case settles").until(operator::unsettledCases, List::isEmpty);
  }

  private static void awaitLagAtMost(ChaosEnvironment environment, long lag) {
    Wait.upTo(RECOVERY)
        .alias("the sink catches up")
        .ignoreExceptions()
        .until(
            () -> {
              environment.restartFailedTasks();
              return environment.lag();
            },
            now -> now <= lag);
  }
}
