package io.sidetrack.connect.cli.output;

import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.admin.ConnectorReport;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.HealthRules;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Describes whether connectors and their tasks are delivering, for people to read. */
public final class HealthPrinter {
  private static final String INDENT = "  ";
  private static final int PARTITIONS_SHOWN = 4;

  private HealthPrinter() {}

  /** Prints one connector's state, lag and last delivery, and its tasks if they differ. */
  public static void print(PrintWriter out, String name, ConnectorHealth health) {
    printLine(out, health.summary(name) + ".");
    health.details().forEach(sentence -> printLine(out, sentence));
    TextTable facts = new TextTable();
    if (health.mode().equals(WrappedConnector.BUFFERED)) {
      facts.addRow("Mode", health.mode());
    }
    if (health.lag() != null) {
      facts.addRow("Lag", HumanFormat.countWithNoun(health.lag(), "record"));
    }
    if (health.uncommitted() != null) {
      facts.addRow("Uncommitted", describe(health.uncommitted()));
    }
    long delivered = health.lastDelivery();
    facts.addRow(
        "Last delivery", delivered == 0 ? "none known" : HumanFormat.timeAndAge(delivered));
    if (health.hasWaitedFor(HealthRules.STALL)) {
      facts.addRow("No progress since", HumanFormat.timeAndAge(health.waitingSince()));
    }
    facts.print(out, INDENT);
    if (health.tasksDiffer()) {
      out.println();
      printTasks(out, health);
    }
  }

  private static String describe(ConnectorHealth.Uncommitted uncommitted) {
    String records = HumanFormat.countWithNoun(uncommitted.records(), "record");
    return uncommitted.records() == 0
        ? records
        : records
            + ", waiting for the sink's commit since "
            + HumanFormat.timeAndAge(uncommitted.since());
  }

  private static void printTasks(PrintWriter out, ConnectorHealth health) {
    TextTable table = new TextTable().addRow("TASK", "STATE", "LAG", "LAST DELIVERY", "PARTITIONS");
    for (ConnectorHealth.Task task : health.tasks()) {
      table.addRow(
          idOf(task),
          health.describe(task),
          lagOf(task),
          ago(task.lastDelivery()),
          CommaLists.joinFirst(
              PARTITIONS_SHOWN,
              task.partitions().stream().map(ConnectorHealth.Partition::source).toList()));
    }
    table.print(out, INDENT);
    for (ConnectorHealth.Task task : health.tasks()) {
      if (task.error() != null) {
        String where = task.worker() == null ? "" : " on " + task.worker();
        printLine(out, "Task " + idOf(task) + " failed" + where + ": " + task.error());
      }
    }
  }

  /** Prints a row for each connector, and under it one for each task if the tasks differ. */
  public static void printFleet(PrintWriter out, List<ConnectorReport> reports) {
    TextTable table =
        new TextTable()
            .addRow(
                "CONNECTOR",
                "STATE",
                "DEAD",
                "RETRYING",
                "WAITING",
                "OLDEST",
                "LAG",
                "LAST DELIVERY");
    for (ConnectorReport report : reports) {
      ConnectorStatus status = report.status();
      ConnectorHealth health = report.health();
      table.addRow(
          status.connector(),
          health.describe(),
          HumanFormat.number(status.dead()),
          HumanFormat.number(status.retrying()),
          HumanFormat.number(status.waiting()),
          HumanFormat.age(status.oldest()),
          numberOrDash(health.lag()),
          ago(health.lastDelivery()));
      if (health.tasksDiffer() && health.tasks().size() > 1) {
        for (ConnectorHealth.Task task : health.tasks()) {
          String label = "- task " + idOf(task);
          table.addRow(
              label, health.describe(task), "", "", "", "", lagOf(task), ago(task.lastDelivery()));
        }
      }
    }
    table.print(out, "");
    printUncommitted(out, reports);
    if (reports.stream().anyMatch(report -> report.health().state().isRetired())) {
      out.println();
      out.println("To retire a connector that is no longer wrapped: sidetrack forget CONNECTOR");
    }
  }

  /** These lines follow the table, whose columns are the same whatever the connectors' modes. */
  private static void printUncommitted(PrintWriter out, List<ConnectorReport> reports) {
    TextTable table = new TextTable();
    for (ConnectorReport report : reports) {
      ConnectorHealth.Uncommitted uncommitted = report.health().uncommitted();
      if (uncommitted != null) {
        table.addRow(report.status().connector(), describe(uncommitted));
      }
    }
    if (reports.stream().anyMatch(report -> report.health().uncommitted() != null)) {
      out.println();
      out.println("Uncommitted, in buffered mode:");
      table.print(out, INDENT);
    }
  }

  private static String idOf(ConnectorHealth.Task task) {
    return Objects.toString(task.id(), "?");
  }

  private static String lagOf(ConnectorHealth.Task task) {
    return numberOrDash(task.partitions().isEmpty() ? null : task.lag());
  }

  private static String numberOrDash(@Nullable Long number) {
    return number == null ? "-" : HumanFormat.number(number);
  }

  private static String ago(long epochMillis) {
    return epochMillis == 0 ? "-" : HumanFormat.age(epochMillis) + " ago";
  }

  private static void printLine(PrintWriter out, String text) {
    out.println(TerminalEscaper.escapeLine(text));
  }
}
