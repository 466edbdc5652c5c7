package io.sidetrack.connect.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.Terminal;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectOptions;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.output.HealthPrinter;
import io.sidetrack.connect.cli.output.HoldPrinter;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.StatusJson;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.admin.ConnectorReport;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ParallelReads;
import io.sidetrack.connect.triage.health.Watch;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.ExampleMessage;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code sidetrack status}: summarises one connector, all connectors or a DLQ topic. With {@code
 * --check}, its exit code serves as a health check.
 */
@Command(
    name = "status",
    description = "Show whether a connector is delivering, what it has set aside, and why.")
public final class StatusCommand extends Subcommand {
  private static final int CAUSES_SHOWN = 20;

  @Parameters(
      arity = "0..1",
      paramLabel = "CONNECTOR",
      description = "The wrapped connector. Default: all of them.")
  private @Nullable String connector;

  @Option(
      names = "--topic",
      paramLabel = "DLQ",
      description =
          "Group the dead letters in this topic by cause, whichever tool wrote them, instead of a connector's cases.")
  private @Nullable String topic;

  @Mixin private StatusCheck check = new StatusCheck();
  @Mixin private ConnectionOptions connection = new ConnectionOptions();
  @Mixin private ConnectOptions connectOptions = new ConnectOptions();

  private final AtomicBoolean watchAnnounced = new AtomicBoolean();

  @Override
  public Integer call() {
    if (topic != null && connector != null) {
      throw new BadInputException("Name a connector or give --topic, not both.");
    }
    List<String> problems;
    try (ClusterClient cluster = connection.connect()) {
      problems = topic == null ? showConnectors(cluster) : showTopic(cluster, topic);
    }
    if (!check.isRequested()) {
      return ExitCode.OK;
    }
    problems.forEach(problem -> printNote("Check failed: " + problem));
    return problems.isEmpty() ? ExitCode.OK : ExitCode.ATTENTION;
  }

  /** Shows the named connector or all of them, and returns the problems that the check finds. */
  private List<String> showConnectors(ClusterClient cluster) {
    ConnectView connect = ConnectView.of(connectOptions.client());
    if (connect.warning() != null) {
      printNote("Warning: " + connect.warning());
    }
    List<ConnectorReport> reports =
        connector == null
            ? readAll(cluster, connect)
            : List.of(readOne(cluster, connect, connector));
    reports.stream()
        .flatMap(report -> report.warnings().stream())
        .filter(warning -> !warning.equals(connect.warning()))
        .forEach(warning -> printNote("Warning: " + warning));
    if (connection.json()) {
      List<ObjectNode> json = reports.stream().map(this::toJson).toList();
      out().println(JsonOutput.toPrettyJson(connector == null ? json : json.get(0)));
    } else if (connector == null) {
      showAllConnectors(reports);
    } else {
      showConnector(reports.get(0));
    }
    return reports.isEmpty()
        ? List.of("there is no connector to check")
        : reports.stream().flatMap(report -> check.problemsOf(report).stream()).distinct().toList();
  }

  private List<ConnectorReport> readAll(ClusterClient cluster, ConnectView connect) {
    List<ConnectorReport> withJournal =
        ParallelReads.map(
                WrappedConnector.findAll(cluster), c -> readUnlessDeleted(cluster, connect, c))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    List<String> names = withJournal.stream().map(report -> report.status().connector()).toList();
    return Stream.of(
            withJournal,
            ParallelReads.map(
                connect.wrappedExcept(names),
                c -> ConnectorReport.readWithoutJournal(cluster, c, connect)))
        .flatMap(List::stream)
        .sorted(Comparator.comparing(report -> report.status().connector()))
        .toList();
  }

  private Optional<ConnectorReport> readUnlessDeleted(
      ClusterClient cluster, ConnectView connect, WrappedConnector listed) {
    return JournalLocator.readUnlessDeleted(
        cluster, listed.journal(), () -> ConnectorReport.read(cluster, listed, connect, watch()));
  }

  private ConnectorReport readOne(ClusterClient cluster, ConnectView connect, String name) {
    Optional<WrappedConnector> withJournal = WrappedConnector.findIfPresent(cluster, name);
    if (withJournal.isPresent()) {
      return ConnectorReport.read(cluster, withJournal.get(), connect, watch());
    }
    return connect.wrappedExcept(List.of()).stream()
        .filter(wrapped -> wrapped.name().equals(name))
        .findFirst()
        .map(wrapped -> ConnectorReport.readWithoutJournal(cluster, wrapped, connect))
        .orElseThrow(
            () ->
                connect.runsUnwrapped(name)
                    ? new TriageException("Connector '" + name + "' is not wrapped.")
                    : WrappedConnector.notFound(cluster, name));
  }

  private Watch watch() {
    return new Watch(
        Watch.UNTIL_CERTAIN.patience(),
        check.maxStall(),
        () -> {
          if (Terminal.isPresent() && !watchAnnounced.getAndSet(true)) {
            printNote("Watching for progress...");
          }
        });
  }

  private ObjectNode toJson(ConnectorReport report) {
    ObjectNode json = StatusJson.of(report.status(), report.health(), check.problemsOf(report));
    json.put("unreadableJournalRecords", report.unreadableJournalRecords());
    ArrayNode lost = json.putArray("lostCases");
    report.lostCases().forEach(id -> lost.add(id.toString()));
    return json;
  }

  private void showAllConnectors(List<ConnectorReport> all) {
    if (all.isEmpty()) {
      printResult(
          "No wrapped connector has started on this cluster, or you may not read its journal.");
    } else {
      HealthPrinter.printFleet(out(), all);
    }
  }

  private void showConnector(ConnectorReport report) {
    ConnectorStatus status = report.status();
    HealthPrinter.print(out(), status.connector(), report.health());
    // No task is left to end the holds of a connector that is no longer wrapped.
    List<ConnectorStatus.HoldGroup> holds =
        report.health().state().isRetired() ? List.of() : status.holds();
    for (ConnectorStatus.HoldGroup held : holds) {
      out().println();
      HoldPrinter.print(out(), held);
      // In an outage of the whole sink, the next record would only fail like the one that is
      // skipped.
      if (!held.hold().blamesTarget()) {
        HoldPrinter.printSkipHint(out(), held, status.connector());
      }
    }
    for (ConnectorStatus.SkippedCause skipped : status.skippedCauses()) {
      out().println();
      printResult(HoldPrinter.describeSkippedCause(skipped));
    }
    out().println();
    showCounts(status);
    if (status.pendingRequests() > 0) {
      printResult(
          "Accepted and not yet carried out: "
              + HumanFormat.countWithNoun(status.pendingRequests(), "request"));
    }
    showCauses(status.causes(), Quoting.shellWord(status.connector()));
  }

  private void showCounts(ConnectorStatus status) {
    if (status.openCount() == 0) {
      printResult("No open cases.");
      return;
    }
    printResult(
        "%s: %s dead, %s retrying, %s waiting. The oldest is %s old."
            .formatted(
                HumanFormat.countWithNoun(status.openCount(), "open case"),
                HumanFormat.number(status.dead()),
                HumanFormat.number(status.retrying()),
                HumanFormat.number(status.waiting()),
                HumanFormat.age(status.oldest())));
    if (status.parked() > 0) {
      printResult(
          "Parked (set aside untried among failing records, and due for a first try): %s. The longest wait is %s."
              .formatted(
                  HumanFormat.countWithNoun(status.parked(), "waiting record"),
                  HumanFormat.age(status.oldestWaiting())));
    } else if (status.waiting() > 0) {
      printResult(
          "The longest wait behind another record is "
              + HumanFormat.age(status.oldestWaiting())
              + ".");
    }
  }

  private void showCauses(List<ConnectorStatus.Cause> causes, String target) {
    if (causes.isEmpty()) {
      return;
    }
    TextTable table =
        new TextTable().addRow("CAUSE", "DEAD", "RETRYING", "BEHIND", "OLDEST", "ERROR");
    for (ConnectorStatus.Cause cause : causes.stream().limit(CAUSES_SHOWN).toList()) {
      Failure failure = cause.failure();
      table.addRow(
          cause.fingerprint(),
          HumanFormat.number(cause.dead()),
          HumanFormat.number(cause.retrying()),
          HumanFormat.number(cause.behind()),
          HumanFormat.age(cause.oldest()),
          failure == null
              ? "-"
              : TerminalEscaper.escapeLine(
                  HumanFormat.withCode(failure.code(), failure.summary()), 160));
      String example = ExampleMessage.of(failure);
      if (example != null) {
        table.addRow(
            "", "", "", "", "", TerminalEscaper.escapeLine("For example: " + example, 160));
      }
    }
    out().println();
    table.print(out(), "");
    if (causes.size() > CAUSES_SHOWN) {
      printResult(
          "--json gives "
              + HumanFormat.countWithNoun(causes.size() - CAUSES_SHOWN, "more cause")
              + ".");
    }
    out().println();
    printResult(
        "Look at one: sidetrack show "
            + target
            + " "
            + Quoting.shellWord(causes.get(0).example().toString()));
  }

  private List<String> showTopic(ClusterClient cluster, String dlq) {
    CaseCounts counts = new CaseCounts();
    new StoredRecordReader(cluster).scan(dlq, null, counts::add);
    long deadLetters = counts.count(OpenCase.State.DEAD);
    String summary = dlq + " holds " + HumanFormat.countWithNoun(deadLetters, "dead letter");
    List<String> problems = deadLetters > check.maxDead() ? List.of(summary) : List.of();
    if (connection.json()) {
      out().println(JsonOutput.toPrettyJson(StatusJson.of(dlq, counts, problems)));
    } else {
      printResult(
          summary
              + (deadLetters == 0
                  ? "."
                  : ". The oldest is " + HumanFormat.age(counts.oldestSetAsideAt()) + " old."));
      showCauses(counts.causes(), "--topic " + Quoting.shellWord(dlq));
    }
    return problems;
  }
}
