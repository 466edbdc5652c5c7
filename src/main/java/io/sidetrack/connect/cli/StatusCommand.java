package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.Census;
import io.sidetrack.connect.triage.Shelves;
import io.sidetrack.connect.triage.Status;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.WrappedSink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description = "Show whether a connector flows, what it has set aside, and why.")
final class StatusCommand extends Subcommand {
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
          "Group the letters in this topic, whoever wrote them, in place of a connector's.")
  private @Nullable String topic;

  @Option(
      names = "--check",
      description = "Exit with 1 if it is holding or not running, or is over a limit below.")
  private boolean check;

  @Option(
      names = "--max-dead",
      paramLabel = "N",
      description = "The most dead cases that pass the check. Default: 0.")
  private long maxDead;

  @Option(
      names = "--max-wait",
      paramLabel = "DURATION",
      converter = OptionTypes.Span.class,
      description =
          "The longest that a record may have waited, behind another or parked. Default: 15m.")
  private Duration maxWait = Duration.ofMinutes(15);

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    if (topic != null && connector != null) {
      throw new BadInputException("Name a connector or give --topic, not both.");
    }
    List<String> problems;
    try (Cluster cluster = connection.connect()) {
      if (topic != null) {
        problems = showTopic(cluster, topic);
      } else if (connector != null) {
        problems = showConnector(readStatus(cluster, WrappedSink.find(cluster, connector)));
      } else {
        problems =
            showAllConnectors(
                WrappedSink.all(cluster).stream().map(s -> readStatus(cluster, s)).toList());
      }
    }
    if (check) {
      problems.forEach(problem -> printNote("Check failed: " + problem));
    }
    return check && !problems.isEmpty() ? Exit.ATTENTION : Exit.OK;
  }

  private static Status readStatus(Cluster cluster, WrappedSink sink) {
    try (Triage dlqAdmin = Triage.open(cluster, sink, Map.of())) {
      return dlqAdmin.status();
    }
  }

  private List<String> failedChecks(Status status) {
    String name = status.connector();
    List<String> problems = new ArrayList<>();
    if (status.flow() != Status.Flow.FLOWING) {
      problems.add(name + " is " + describeFlow(status));
    }
    if (status.dead() > maxDead) {
      problems.add(name + " has " + Words.count(status.dead(), "dead case"));
    }
    if (status.waiting() > 0
        && System.currentTimeMillis() - status.oldestWaiting() > maxWait.toMillis()) {
      problems.add(name + " has a record that has waited " + Words.age(status.oldestWaiting()));
    }
    return problems;
  }

  private static String describeFlow(Status status) {
    return status.flow().toString().replace('-', ' ');
  }

  private List<String> showAllConnectors(List<Status> all) {
    if (connection.json()) {
      out()
          .println(
              JsonOutput.pretty(all.stream().map(s -> StatusJson.of(s, failedChecks(s))).toList()));
    } else if (all.isEmpty()) {
      printResult(
          "No wrapped connector has started on this cluster, or you may not read its journal.");
    } else {
      Columns table =
          new Columns().row("CONNECTOR", "STATE", "DEAD", "RETRYING", "WAITING", "OLDEST");
      for (Status status : all) {
        table.row(
            status.connector(),
            describeFlow(status),
            Words.number(status.dead()),
            Words.number(status.retrying()),
            Words.number(status.waiting()),
            Words.age(status.oldest()));
      }
      table.print(out(), "");
    }
    return all.isEmpty()
        ? List.of("there is no connector to check")
        : all.stream().flatMap(status -> failedChecks(status).stream()).toList();
  }

  private List<String> showConnector(Status status) {
    if (connection.json()) {
      out().println(JsonOutput.pretty(StatusJson.of(status, failedChecks(status))));
      return failedChecks(status);
    }
    printResult(status.connector() + " is " + describeFlow(status) + ".");
    if (status.flow() == Status.Flow.NOT_RUNNING) {
      printResult(
          "No task of it is in its consumer group. Ask Connect whether it is stopped or has failed.");
    }
    for (Status.Held held : status.holds()) {
      out().println();
      HoldText.print(out(), held, status.connector());
    }
    for (Status.SkippedCause skipped : status.skippedCauses()) {
      out().println();
      printResult(HoldText.describe(skipped));
    }
    out().println();
    showCounts(status);
    if (status.pendingRequests() > 0) {
      printResult(
          "Accepted and not yet carried out: " + Words.count(status.pendingRequests(), "request"));
    }
    showCauses(status.causes(), Quoting.shellWord(status.connector()));
    return failedChecks(status);
  }

  private void showCounts(Status status) {
    if (status.open() == 0) {
      printResult("No open cases.");
      return;
    }
    printResult(
        "%s: %s dead, %s retrying, %s waiting. The oldest is %s old."
            .formatted(
                Words.count(status.open(), "open case"),
                Words.number(status.dead()),
                Words.number(status.retrying()),
                Words.number(status.waiting()),
                Words.age(status.oldest())));
    if (status.parked() > 0) {
      printResult(
          "Parked untried, within a run of failures, and due at once: %s. The longest wait is %s."
              .formatted(
                  Words.count(status.parked(), "waiting record"),
                  Words.age(status.oldestWaiting())));
    } else if (status.waiting() > 0) {
      printResult(
          "The longest wait behind another record is " + Words.age(status.oldestWaiting()) + ".");
    }
  }

  private void showCauses(List<Status.Cause> causes, String target) {
    if (causes.isEmpty()) {
      return;
    }
    Columns table = new Columns().row("CAUSE", "DEAD", "RETRYING", "BEHIND", "OLDEST", "ERROR");
    for (Status.Cause cause : causes.stream().limit(CAUSES_SHOWN).toList()) {
      Failure failure = cause.failure();
      table.row(
          cause.fingerprint(),
          Words.number(cause.dead()),
          Words.number(cause.retrying()),
          Words.number(cause.behind()),
          Words.age(cause.oldest()),
          failure == null
              ? "-"
              : Printable.escapeLine(Words.withCode(failure.code(), failure.summary()), 160));
    }
    out().println();
    table.print(out(), "");
    if (causes.size() > CAUSES_SHOWN) {
      printResult("--json gives " + Words.count(causes.size() - CAUSES_SHOWN, "more cause") + ".");
    }
    out().println();
    printResult(
        "Look at one: sidetrack show "
            + target
            + " "
            + Quoting.shellWord(causes.get(0).example().toString()));
  }

  private List<String> showTopic(Cluster cluster, String dlq) {
    Census counts = new Census();
    new Shelves(cluster).scan(dlq, null, counts::add);
    long letters = counts.count(OpenCase.State.DEAD);
    String holds = dlq + " holds " + Words.count(letters, "letter");
    List<String> problems = letters > maxDead ? List.of(holds) : List.of();
    if (connection.json()) {
      out().println(JsonOutput.pretty(StatusJson.of(dlq, counts, problems)));
    } else {
      printResult(
          holds + (letters == 0 ? "." : ". The oldest is " + Words.age(counts.oldest()) + " old."));
      showCauses(counts.causes(), "--topic " + Quoting.shellWord(dlq));
    }
    return problems;
  }
}
