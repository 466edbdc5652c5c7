package io.sidetrack.connect.console;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.ConnectorStatus;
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
   */
  record CaseListResponse(
      ConnectorSummary connector,
      Page<CaseRow> cases,
      @Nullable String cause,
      @Nullable String doubt) {}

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
}
