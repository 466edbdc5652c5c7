package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.option.OptionConverters;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.triage.admin.ConnectorReport;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import io.sidetrack.connect.triage.health.HealthRules;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options of {@code status --check}, and the problems that they make of a report. */
final class StatusCheck {
  @Option(
      names = "--check",
      description =
          "Exit with 1 if a connector is not delivering, may have lost a case, or exceeds one of the limits below.")
  private boolean requested;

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

  @Option(
      names = "--max-lag",
      paramLabel = "N",
      converter = ToCount.class,
      description =
          "The largest lag that passes the check. Default: 10,000, or more while the connector keeps up.")
  private @Nullable Long maxLag;

  @Option(
      names = "--max-stall",
      paramLabel = "DURATION",
      converter = OptionConverters.ToDuration.class,
      description =
          "The longest time without progress, in a partition where records wait, that passes the check. Default: 45s.")
  private Duration maxStall = HealthRules.STALL;

  /** A whole number that is 0 or more. */
  static final class ToCount implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      if (!text.strip().matches("\\d{1,18}")) {
        throw new TypeConversionException("'" + text + "' is not a whole number such as 50000");
      }
      return Long.valueOf(text.strip());
    }
  }

  boolean isRequested() {
    return requested;
  }

  long maxDead() {
    return maxDead;
  }

  Duration maxStall() {
    return maxStall;
  }

  List<String> problemsOf(ConnectorReport report) {
    ConnectorStatus status = report.status();
    String name = status.connector();
    List<String> problems = deliveryProblemsOf(name, report.health());
    int lost = report.lostCases().size();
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
    problems.addAll(report.health().warnings());
    return problems;
  }

  /** The limits decide about a connector that is behind or stalled. Any worse state fails. */
  private List<String> deliveryProblemsOf(String name, ConnectorHealth health) {
    List<String> problems = new ArrayList<>();
    String summary = health.summary(name);
    boolean limitsDecide =
        health.tasks().stream().map(ConnectorHealth.Task::state).allMatch(StatusCheck::limitsDecide)
            && limitsDecide(health.state());
    if (!limitsDecide) {
      problems.add(summary);
      return problems;
    }
    long lag = health.lag() == null ? 0 : health.lag();
    if (maxLag == null ? health.isBehind() : lag > maxLag) {
      problems.add(summary + ", with a lag of " + HumanFormat.countWithNoun(lag, "record"));
    }
    if (health.hasWaitedFor(maxStall)) {
      problems.add(
          summary
              + ", and records have waited "
              + HumanFormat.age(health.waitingSince())
              + " with no progress");
    }
    return problems;
  }

  private static boolean limitsDecide(DeliveryState state) {
    return state.isHealthy() || state == DeliveryState.BEHIND || state == DeliveryState.STALLED;
  }
}
