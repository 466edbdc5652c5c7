package io.sidetrack.connect.cli.command;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.OptionConverters;
import io.sidetrack.connect.cli.output.HoldPrinter;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.StatusJson;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.JournalDamage;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

  @Option(
      names = "--check",
      description =
          "Exit with 1 if a connector is holding or not running, may have lost a case, or exceeds --max-dead or --max-wait.")
  private boolean check;

  @Option(
      names = "--max-dead",
      paramLabel = "N",
      description = "The most dead cases that pass the check. Default: 0.")
  private long maxDead;

  @Option(
      names = "--max-wait",
      paramLabel = "DURATION",
      converter = OptionConverters.ToDuration.class,
      description =
          "The longest wait, of a waiting or parked record, that passes the check. Default: 15m.")
  private Duration maxWait = Duration.ofMinutes(15);

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    if (topic != null && connector != null) {
      throw new BadInputException("Name a connector or give --topic, not both.");
    }
    List<String> problems;
    try (ClusterClient cluster = connection.connect()) {
      if (topic != null) {
        problems = showTopic(cluster, topic);
      } else if (connector != null) {
        problems = showConnector(readStatus(cluster, WrappedConnector.find(cluster, connector)));
      } else {
        problems =
            showAllConnectors(
                WrappedConnector.findAll(cluster).stream()
                    .map(s -> readStatus(cluster, s))
                    .toList());
      }
    }
    if (check) {
      problems.forEach(problem -> printNote("Check failed: " + problem));
    }
    return check && !problems.isEmpty() ? ExitCode.ATTENTION : ExitCode.OK;
  }

  /** A connector's status, with what its journal holds that cannot be read. */
  private record Report(ConnectorStatus status, JournalDamage damage) {}

  private Report readStatus(ClusterClient cluster, WrappedConnector wrapped) {
    try (DlqAdmin dlqAdmin = DlqAdmin.open(cluster, wrapped, Map.of())) {
      dlqAdmin.journalWarnings().forEach(warning -> printNote("Warning: " + warning));
      return new Report(dlqAdmin.readStatus(), dlqAdmin.journal().damage());
    }
  }

  private ObjectNode toJson(Report report) {
    ObjectNode json = StatusJson.of(report.status, failedChecks(report));
    json.put("unreadableJournalRecords", report.damage.skipped());
    ArrayNode lost = json.putArray("lostCases");
    report.damage.lostCases().forEach(id -> lost.add(id.toString()));
    return json;
  }

  private List<String> failedChecks(Report report) {
    ConnectorStatus status = report.status;
    String name = status.connector();
    List<String> problems = new ArrayList<>();
    if (status.flow() != ConnectorStatus.Flow.FLOWING) {
      problems.add(name + " is " + describeFlow(status));
    }
    int lost = report.damage.lostCases().size();
    if (lost > 0) {
      problems.add(name + " may have lost " + HumanFormat.countWithNoun(lost, "case"));
    }
    if (status.dead() > maxDead) {
      problems.add(name + " has " + HumanFormat.countWithNoun(status.dead(), "dead case"));
    }
    if (status.waiting() > 0
        && System.currentTimeMillis() - status.oldestWaiting() > maxWait.toMillis()) {
      problems.add(
          name + " has a record that has waited " + HumanFormat.age(status.oldestWaiting()));
    }
    return problems;
  }

  private static String describeFlow(ConnectorStatus status) {
    return status.flow().toString().replace('-', ' ');
  }

  private List<String> showAllConnectors(List<Report> all) {
    if (connection.json()) {
      out().println(JsonOutput.toPrettyJson(all.stream().map(this::toJson).toList()));
    } else if (all.isEmpty()) {
      printResult(
          "No wrapped connector has started on this cluster, or you may not read its journal.");
    } else {
      TextTable table =
          new TextTable().addRow("CONNECTOR", "STATE", "DEAD", "RETRYING", "WAITING", "OLDEST");
      for (Report report : all) {
        ConnectorStatus status = report.status;
        table.addRow(
            status.connector(),
            describeFlow(status),
            HumanFormat.number(status.dead()),
            HumanFormat.number(status.retrying()),
            HumanFormat.number(status.waiting()),
            HumanFormat.age(status.oldest()));
      }
      table.print(out(), "");
    }
    return all.isEmpty()
        ? List.of("there is no connector to check")
        : all.stream().flatMap(report -> failedChecks(report).stream()).toList();
  }

  private List<String> showConnector(Report report) {
    ConnectorStatus status = report.status;
    if (connection.json()) {
      out().println(JsonOutput.toPrettyJson(toJson(report)));
      return failedChecks(report);
    }
    printResult(status.connector() + " is " + describeFlow(status) + ".");
    if (status.flow() == ConnectorStatus.Flow.NOT_RUNNING) {
      printResult(
          "None of its tasks is in its consumer group. Ask Connect whether it is stopped or has failed.");
    }
    for (ConnectorStatus.HoldGroup held : status.holds()) {
      out().println();
      HoldPrinter.print(out(), held, status.connector());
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
    return failedChecks(report);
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
    List<String> problems = deadLetters > maxDead ? List.of(summary) : List.of();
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
