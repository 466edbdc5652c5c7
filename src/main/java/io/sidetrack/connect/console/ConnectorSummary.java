package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.triage.admin.ConnectorReport;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import io.sidetrack.connect.triage.health.Watch;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A connector's state and case counts, as the overview and each of the connector's pages show them.
 *
 * @param hasJournal false for a connector that only Connect knows, which has no pages of its own
 * @param flow the {@linkplain ConnectorHealth#coarseState coarse state}
 */
record ConnectorSummary(
    String name,
    String topics,
    String mode,
    String ordering,
    boolean hasJournal,
    DeliveryState flow,
    HealthView health,
    List<HoldView> holds,
    long dead,
    long retrying,
    long waiting,
    long parked,
    long oldest,
    List<String> journalWarnings) {

  /**
   * A hold, as the page's warning banner shows it.
   *
   * @param skip the CLI command that sets the held record aside; null if the hold names no record
   * @param blamesTarget whether the whole sink is out, so that a skip is unlikely to help
   */
  record HoldView(
      List<String> topics,
      long since,
      String code,
      String error,
      String advice,
      @Nullable RecordAddress record,
      @Nullable String fingerprint,
      @Nullable String probes,
      @Nullable String skip,
      boolean blamesTarget) {
    static HoldView of(ConnectorStatus.HoldGroup held, String connector) {
      Hold hold = held.hold();
      List<String> topics =
          held.partitions().stream().map(TopicPartition::topic).distinct().toList();
      return new HoldView(
          topics,
          hold.since(),
          hold.code(),
          hold.error(),
          hold.advice(),
          hold.record(),
          hold.fingerprint(),
          hold.probes(),
          held.skipCommand(connector),
          hold.blamesTarget());
    }
  }

  static ConnectorSummary of(ConnectorRegistry.OpenConnector connector) {
    return of(connector, connector.admin().readStatus());
  }

  static ConnectorSummary of(ConnectorRegistry.OpenConnector connector, ConnectorStatus status) {
    DlqAdmin admin = connector.admin();
    return of(
        connector.name(),
        admin.connector(),
        true,
        status,
        admin.readHealth(connector.connect().get(), Watch.BRIEF),
        admin.journalWarnings());
  }

  static ConnectorSummary withoutJournal(WrappedConnector connector, ConnectorReport report) {
    return of(connector.name(), connector, false, report.status(), report.health(), List.of());
  }

  /** The journal of a stopped connector may still have holds, which are left out. */
  private static ConnectorSummary of(
      String name,
      WrappedConnector connector,
      boolean hasJournal,
      ConnectorStatus status,
      ConnectorHealth health,
      List<String> journalWarnings) {
    ConnectorDescription description = connector.description();
    return new ConnectorSummary(
        name,
        requireNonNullElse(description.topicsRegex(), String.join(", ", description.topics())),
        health.mode(),
        status.ordering(),
        hasJournal,
        health.coarseState(),
        HealthView.of(health, name),
        health.areHoldsCurrent()
            ? status.holds().stream().map(held -> HoldView.of(held, name)).toList()
            : List.of(),
        status.dead(),
        status.retrying(),
        status.waiting(),
        status.parked(),
        status.oldest(),
        journalWarnings);
  }
}
