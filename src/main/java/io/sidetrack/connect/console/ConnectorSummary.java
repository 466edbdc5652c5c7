package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A connector's state and case counts, as the overview and each of the connector's pages show them.
 */
record ConnectorSummary(
    String name,
    String topics,
    String ordering,
    ConnectorStatus.Flow flow,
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
      @Nullable String skip) {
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
          held.skipCommand(connector));
    }
  }

  static ConnectorSummary of(ConnectorRegistry.OpenConnector connector) {
    return of(connector, connector.admin().readStatus());
  }

  /**
   * Holds are listed only while the connector is holding. The journal of a stopped connector may
   * still have the holds that its tasks last wrote.
   */
  static ConnectorSummary of(ConnectorRegistry.OpenConnector connector, ConnectorStatus status) {
    ConnectorDescription description = connector.admin().connector().description();
    return new ConnectorSummary(
        connector.name(),
        requireNonNullElse(description.topicsRegex(), String.join(", ", description.topics())),
        status.ordering(),
        status.flow(),
        status.flow() == ConnectorStatus.Flow.HOLDING
            ? status.holds().stream().map(held -> HoldView.of(held, connector.name())).toList()
            : List.of(),
        status.dead(),
        status.retrying(),
        status.waiting(),
        status.parked(),
        status.oldest(),
        connector.admin().journalWarnings());
  }
}
