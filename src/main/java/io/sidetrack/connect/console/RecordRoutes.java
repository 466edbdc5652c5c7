package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The route that shows one record, with its case and its history. */
final class RecordRoutes {
  private final ConnectorRegistry connectors;

  /**
   * Everything on a record's page.
   *
   * @param open the record's open case; null if it has none
   * @param letter the stored record; null if it has no open case, or has been deleted from Kafka
   * @param hold the hold, if delivery is held at this record; otherwise null
   * @param actions the requests that the connector would accept for the record, if need be in place
   *     of its pending request
   * @param ahead the case that the record waits for
   * @param behind the cases that wait for the record
   */
  record RecordResponse(
      @Nullable CaseRow open,
      @Nullable RecordView letter,
      ConnectorSummary.@Nullable HoldView hold,
      List<OperatorRequest.Action> actions,
      Page<CaseRow> ahead,
      Page<CaseRow> behind,
      Page<Event> history,
      VersionsView versions) {}

  RecordRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors/{name}/cases/{id}", request -> request.json(showRecord(request)));
  }

  private RecordResponse showRecord(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    DlqAdmin dlqAdmin = connector.admin();
    RecordAddress id = RequestParams.parseId(request.pathParam("id"));
    StoredRecord stored = readRecordOfOpenCase(dlqAdmin, id).orElse(null);
    ConnectorSummary.HoldView hold =
        dlqAdmin
            .holdAt(id)
            .map(held -> ConnectorSummary.HoldView.of(held, connector.name()))
            .orElse(null);
    boolean skippable = dlqAdmin.skipTargets().refusalReason(id) == null;
    if (stored == null) {
      List<Event> history = connector.recentEvents().historyOf(id, 0);
      if (history.isEmpty() && hold == null) {
        throw new NotFoundResponse(
            id + " has no open case in " + connector.name() + ", and no events.");
      }
      Page<CaseRow> none = Page.first(List.of());
      List<OperatorRequest.Action> actions =
          skippable ? List.of(OperatorRequest.Action.SKIP) : List.of();
      return new RecordResponse(
          null,
          null,
          hold,
          actions,
          none,
          none,
          Page.first(history),
          versionsOf(dlqAdmin, id, history));
    }
    CaseSummary openCase = requireNonNull(stored.openCase());
    boolean gone = stored.copyStatus() == StoredRecord.CopyStatus.GONE;
    List<Event> history = connector.recentEvents().historyOf(id, openCase.entry().since());
    return new RecordResponse(
        CaseRow.of(stored, dlqAdmin.codecs(), dlqAdmin.requestStatuses()),
        gone ? null : RecordView.of(stored.failedRecord(), dlqAdmin.codecs()),
        hold,
        Arrays.stream(OperatorRequest.Action.values())
            .filter(
                action ->
                    action == OperatorRequest.Action.SKIP
                        ? skippable
                        : openCase.replacingPendingRequest().refusalReason(action, true) == null)
            .filter(action -> !gone || action != OperatorRequest.Action.REPLAY)
            .toList(),
        Page.first(dlqAdmin.journal().caseBlocking(openCase).stream().toList()).map(CaseRow::of),
        Page.first(dlqAdmin.journal().casesWaitingFor(openCase)).map(CaseRow::of),
        Page.first(history),
        versionsOf(dlqAdmin, id, history));
  }

  private static VersionsView versionsOf(
      DlqAdmin dlqAdmin, RecordAddress id, List<Event> newestFirst) {
    return VersionsView.of(
        dlqAdmin.readVersions(id, Lists.reverse(newestFirst)), dlqAdmin.codecs());
  }

  /** Reads the stored record of the first open case with this id. */
  static Optional<StoredRecord> readRecordOfOpenCase(DlqAdmin dlqAdmin, RecordAddress id) {
    return dlqAdmin.recordReader().read(dlqAdmin.journal().findCases(id)).stream().findFirst();
  }
}
