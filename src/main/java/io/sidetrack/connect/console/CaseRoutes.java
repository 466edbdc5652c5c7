package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The routes that list a connector's open cases, show one record, and check an edit of a record.
 */
final class CaseRoutes {
  private final ConnectorRegistry connectors;

  /**
   * One page of the list of cases.
   *
   * @param cause the error summary of the cause that the list is filtered by
   * @param doubt a warning that the CEL condition could not be evaluated for some records
   */
  record CaseListResponse(
      ConnectorSummary connector,
      Page<CaseRow> cases,
      @Nullable String cause,
      @Nullable String doubt) {}

  /**
   * Everything on a record's page.
   *
   * @param open the record's open case; null if it has none
   * @param letter the stored record; null if it has no open case, or has been deleted from Kafka
   * @param hold the hold, if delivery is held at this record; otherwise null
   * @param actions the requests that the connector would accept for the record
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
      Page<Event> history) {}

  /** The fields that an edit changes, or the reason why the edit cannot be replayed. */
  record EditCheckResponse(List<FieldChange> changes, @Nullable String problem) {}

  CaseRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors/{name}/cases", request -> request.json(listCases(request)));
    routes.get("/api/connectors/{name}/cases/{id}", request -> request.json(showRecord(request)));
    routes.post(
        "/api/connectors/{name}/cases/{id}/check", request -> request.json(checkEdit(request)));
  }

  private CaseListResponse listCases(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    DlqAdmin dlqAdmin = connector.admin();
    CaseSearch search =
        new CaseSearch(
            request.queryParam("state"),
            request.queryParam("cause"),
            request.queryParam("q"),
            request.queryParam("where"));
    CaseSearch.Result found =
        search.find(dlqAdmin, RequestParams.parsePage(request.queryParam("page")));
    List<CaseRow> rows = new ArrayList<>();
    dlqAdmin
        .recordReader()
        .read(found.cases().rows(), stored -> rows.add(CaseRow.of(stored, dlqAdmin.codecs())));
    ConnectorStatus status = dlqAdmin.readStatus();
    String cause =
        status.causes().stream()
            .filter(each -> each.fingerprint().equals(search.cause()))
            .flatMap(each -> Stream.ofNullable(each.failure()))
            .map(Failure::summary)
            .findFirst()
            .orElse(search.cause());
    return new CaseListResponse(
        ConnectorSummary.of(connector, status),
        found.cases().withRows(rows),
        cause,
        found.evaluationErrors());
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
      return new RecordResponse(null, null, hold, actions, none, none, Page.first(history));
    }
    CaseSummary openCase = requireNonNull(stored.openCase());
    boolean gone = stored.copyStatus() == StoredRecord.CopyStatus.GONE;
    return new RecordResponse(
        CaseRow.of(openCase, null, null, stored.failedRecord().maybeDelivered()),
        gone ? null : RecordView.of(stored.failedRecord(), dlqAdmin.codecs()),
        hold,
        Arrays.stream(OperatorRequest.Action.values())
            .filter(
                action ->
                    action == OperatorRequest.Action.SKIP
                        ? skippable
                        : openCase.refusalReason(action, true) == null)
            .filter(action -> !gone || action != OperatorRequest.Action.REPLAY)
            .toList(),
        Page.first(dlqAdmin.journal().caseBlocking(openCase).stream().toList()).map(CaseRow::of),
        Page.first(dlqAdmin.journal().casesWaitingFor(openCase)).map(CaseRow::of),
        Page.first(connector.recentEvents().historyOf(id, openCase.entry().since())));
  }

  private EditCheckResponse checkEdit(Context request) {
    DlqAdmin dlqAdmin = connectors.openAndRefresh(request.pathParam("name")).admin();
    StoredRecord stored =
        readRecordOfOpenCase(dlqAdmin, RequestParams.parseId(request.pathParam("id")))
            .orElseThrow(() -> new ConflictResponse("The record's case has closed."));
    try {
      RecordBytes corrected =
          request.bodyAsClass(RecordEdit.class).applyTo(stored, dlqAdmin.codecs());
      return new EditCheckResponse(dlqAdmin.codecs().diff(stored.record(), corrected), null);
    } catch (DataException e) {
      return new EditCheckResponse(List.of(), e.getMessage());
    }
  }

  /** Reads the stored record of the first open case with this id. */
  static Optional<StoredRecord> readRecordOfOpenCase(DlqAdmin dlqAdmin, RecordAddress id) {
    return dlqAdmin.recordReader().read(dlqAdmin.journal().findCases(id)).stream().findFirst();
  }
}
