package io.sidetrack.connect.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The program behind {@code bin/conformance}. */
@Command(
    name = "bin/conformance",
    description = {
      "Wraps each sink, runs it on a broker and a worker of its own, and checks that Sidetrack's"
          + " guarantees hold for it. See docs/conformance.md."
    },
    sortOptions = false)
public final class Conformance implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", arity = "1..*", description = "A sink's description.")
  List<Path> files;

  @Option(
      names = "--set",
      paramLabel = "NAME=VALUE",
      description = "Sets a variable, in place of the environment's. May be repeated.")
  Map<String, String> variables = new HashMap<>();

  @Option(
      names = "--check",
      paramLabel = "CHECK",
      split = ",",
      description = "Runs only these of ${COMPLETION-CANDIDATES}.")
  List<Check> checks = List.of(Check.values());

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "Sets sidetrack.concurrency for every sink, in place of its description's.")
  Integer concurrency;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for each outcome. Default: ${DEFAULT-VALUE}.")
  int timeoutSeconds = 120;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Spec CommandSpec spec;

  private final Sandbox box;

  private Conformance(Sandbox box) {
    this.box = box;
  }

  public static void main(String[] args) {
    int exitCode;
    try (Sandbox box = new Sandbox()) {
      exitCode =
          run(
              box,
              new PrintWriter(System.out, true, UTF_8),
              new PrintWriter(System.err, true, UTF_8),
              args);
    }
    System.exit(exitCode);
  }

  /** Runs one command line, and returns its exit code. */
  static int run(Sandbox box, PrintWriter out, PrintWriter err, String... args) {
    return new CommandLine(new Conformance(box))
        .setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExecutionExceptionHandler(
            (e, command, parsed) -> {
              if (e instanceof BadInputException) {
                err.println("conformance: " + TerminalEscaper.escapeBlock(e.getMessage()));
                return ExitCode.BAD_INPUT;
              }
              e.printStackTrace(err);
              return ExitCode.ERROR;
            })
        .execute(args);
  }

  @Override
  public Integer call() {
    if (timeoutSeconds < 1) {
      throw new BadInputException("--timeout must be at least 1.");
    }
    if (concurrency != null && concurrency < 1) {
      throw new BadInputException("--concurrency must be at least 1.");
    }
    Map<String, String> settings =
        concurrency == null
            ? Map.of()
            : Map.of(ConnectorConfigs.CONCURRENCY, concurrency.toString());
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.putAll(variables);
    List<SinkDescription> sinks =
        files.stream()
            .map(file -> DescriptionReader.read(file, environment).with(settings))
            .toList();
    PrintWriter progress = spec.commandLine().getErr();

    progress.println("Starting a broker and a worker.");
    Worker worker = box.own(Suite.startWorker(box.broker(), sinks));
    progress.println("The worker's log is " + worker.process().logFile());
    List<SinkReport> reports =
        new Suite(worker, EnumSet.copyOf(checks), Duration.ofSeconds(timeoutSeconds), progress)
            .run(sinks);

    PrintWriter out = spec.commandLine().getOut();
    settings.forEach((key, value) -> out.printf("%nEvery sink ran with %s=%s.%n", key, value));
    reports.forEach(report -> report.print(out));
    return reports.stream().allMatch(SinkReport::passed) ? ExitCode.OK : ExitCode.ATTENTION;
  }
}
