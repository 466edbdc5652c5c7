package io.sidetrack.connect.console;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.ExampleMessage;
import io.sidetrack.connect.triage.query.RequestStatuses;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The route that lists a connector's open cases. */
final class CaseRoutes {
  private final ConnectorRegistry connectors;

  /**
   * One page of the list of cases.
   *
   * @param cause the error summary of the cause that the list is filtered by
   * @param doubt a warning that the CEL condition could not be evaluated for some records
   * @param causeExample the {@linkplain ExampleMessage message} of one record with that cause
   * @param hints what to type in place of comparisons that cannot be meant
   * @param history the events of the record whose id was searched for, if it has no open case
   */
  record CaseListResponse(
      ConnectorSummary connector,
      Page<CaseRow> cases,
      @Nullable String cause,
      @Nullable String doubt,
      @Nullable String causeExample,
      List<String> hints,
      @Nullable Page<Event> history) {}

  CaseRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors/{name}/cases", request -> request.json(listCases(request)));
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
    RequestStatuses statuses = dlqAdmin.requestStatuses();
    dlqAdmin
        .recordReader()
        .read(
            found.cases().rows(),
            stored -> rows.add(CaseRow.of(stored, dlqAdmin.codecs(), statuses)));
    ConnectorStatus status = dlqAdmin.readStatus();
    Failure failure =
        status.causes().stream()
            .filter(each -> each.fingerprint().equals(search.cause()))
            .flatMap(each -> Stream.ofNullable(each.failure()))
            .findFirst()
            .orElse(null);
    Page<Event> history =
        search
            .searchedId(dlqAdmin)
            .filter(id -> dlqAdmin.journal().findCases(id).isEmpty())
            .map(id -> Page.first(connector.recentEvents().historyOf(id, 0)))
            .orElse(null);
    return new CaseListResponse(
        ConnectorSummary.of(connector, status),
        found.cases().withRows(rows),
        failure == null ? search.cause() : failure.summary(),
        found.evaluationErrors(),
        ExampleMessage.of(failure),
        found.hints(),
        history);
  }
}
