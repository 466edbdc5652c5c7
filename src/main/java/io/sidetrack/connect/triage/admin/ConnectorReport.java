package io.sidetrack.connect.triage.admin;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.HealthMonitor;
import io.sidetrack.connect.triage.health.Watch;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.JournalDamage;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * All that {@code sidetrack status} says about one connector.
 *
 * @param warnings sentences about what could not be read, in the journal or elsewhere
 */
public record ConnectorReport(
    ConnectorHealth health,
    ConnectorStatus status,
    long unreadableJournalRecords,
    List<RecordAddress> lostCases,
    List<String> warnings) {

  public static ConnectorReport read(
      ClusterClient cluster, WrappedConnector connector, ConnectView connect, Watch watch) {
    try (DlqAdmin dlqAdmin = DlqAdmin.open(cluster, connector, Map.of())) {
      ConnectorHealth health = dlqAdmin.readHealth(connect, watch);
      JournalDamage damage = dlqAdmin.journal().damage();
      return new ConnectorReport(
          health,
          dlqAdmin.readStatus(),
          damage.skipped(),
          List.copyOf(damage.lostCases()),
          Stream.concat(dlqAdmin.journalWarnings().stream(), health.warnings().stream()).toList());
    }
  }

  /** Reports on one of the connectors from {@link ConnectView#wrappedExcept}. */
  public static ConnectorReport readWithoutJournal(
      ClusterClient cluster, WrappedConnector connector, ConnectView connect) {
    ConnectorHealth health = HealthMonitor.readWithoutJournal(cluster, connector, connect);
    ConnectorStatus noCases =
        new CaseCounts().toStatus(connector.description(), List.of(), List.of());
    return new ConnectorReport(health, noCases, 0, List.of(), health.warnings());
  }
}
