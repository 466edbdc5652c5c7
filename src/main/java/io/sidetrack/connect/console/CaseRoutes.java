package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Change;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Status;
import io.sidetrack.connect.triage.Triage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The list of cases, a record's page, and the check of an edit. */
final class CaseRoutes {
  private final Sinks connectors;

  /**
   * A page of the list.
   *
   * @param cause the summary of the cause that it is narrowed to
   */
  record Listing(
      Summary connector, Page<CaseRow> cases, @Nullable String cause, @Nullable String doubt) {}

  /**
   * A record's page.
   *
   * @param open null if it has no open case
   * @param letter null also if its bytes are gone
   * @param hold the hold that names the record, if one does
   * @param actions those that its owner would accept
   */
  record Dossier(
      @Nullable CaseRow open,
      @Nullable Contents letter,
      Summary.@Nullable Outage hold,
      List<Request.Action> actions,
      Page<CaseRow> ahead,
      Page<CaseRow> behind,
      Page<Event> history) {}

  record Checked(List<Change> changes, @Nullable String problem) {}

  CaseRoutes(Sinks connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors/{name}/cases", request -> request.json(listCases(request)));
    routes.get("/api/connectors/{name}/cases/{id}", request -> request.json(showRecord(request)));
    routes.post(
        "/api/connectors/{name}/cases/{id}/check", request -> request.json(checkEdit(request)));
  }

  private Listing listCases(Context request) {
    Sinks.Sink sink = connectors.get(request.pathParam("name"));
    Triage dlqAdmin = sink.admin();
    Search search =
        new Search(
            request.queryParam("state"),
            request.queryParam("cause"),
            request.queryParam("q"),
            request.queryParam("where"));
    Search.Found found = search.find(dlqAdmin, Given.parsePage(request.queryParam("page")));
    List<CaseRow> rows = new ArrayList<>();
    dlqAdmin
        .recordReader()
        .read(found.cases().rows(), stored -> rows.add(CaseRow.of(stored, dlqAdmin.codecs())));
    Status status = dlqAdmin.status();
    String cause =
        status.causes().stream()
            .filter(each -> each.fingerprint().equals(search.cause()))
            .flatMap(each -> Stream.ofNullable(each.failure()))
            .map(Failure::summary)
            .findFirst()
            .orElse(search.cause());
    return new Listing(
        Summary.of(sink, status), found.cases().withRows(rows), cause, found.doubt());
  }

  private Dossier showRecord(Context request) {
    Sinks.Sink sink = connectors.get(request.pathParam("name"));
    Triage dlqAdmin = sink.admin();
    Address id = Given.parseId(request.pathParam("id"));
    Item stored = readOpenCase(dlqAdmin, id).orElse(null);
    Summary.Outage hold =
        dlqAdmin.holdAt(id).map(held -> Summary.Outage.of(held, sink.name())).orElse(null);
    boolean skippable = dlqAdmin.skipTargets().refusalReason(id) == null;
    if (stored == null) {
      List<Event> history = sink.recentEvents().historyOf(id, 0);
      if (history.isEmpty() && hold == null) {
        throw new NotFoundResponse(id + " has no open case in " + sink.name() + ", and no events.");
      }
      Page<CaseRow> none = Page.first(List.of());
      List<Request.Action> actions = skippable ? List.of(Request.Action.SKIP) : List.of();
      return new Dossier(null, null, hold, actions, none, none, Page.first(history));
    }
    Case c = requireNonNull(stored.openCase());
    boolean gone = stored.copyStatus() == Item.Copy.GONE;
    return new Dossier(
        CaseRow.of(c),
        gone ? null : Contents.of(stored.failedRecord(), dlqAdmin.codecs()),
        hold,
        Arrays.stream(Request.Action.values())
            .filter(
                action ->
                    action == Request.Action.SKIP
                        ? skippable
                        : c.refusalReason(action, true) == null)
            .filter(action -> !gone || action != Request.Action.REPLAY)
            .toList(),
        Page.first(dlqAdmin.journal().caseBlocking(c).stream().toList()).map(CaseRow::of),
        Page.first(dlqAdmin.journal().casesWaitingFor(c)).map(CaseRow::of),
        Page.first(sink.recentEvents().historyOf(id, c.entry().since())));
  }

  private Checked checkEdit(Context request) {
    Triage dlqAdmin = connectors.get(request.pathParam("name")).admin();
    Item stored =
        readOpenCase(dlqAdmin, Given.parseId(request.pathParam("id")))
            .orElseThrow(() -> new ConflictResponse("The record's case has closed."));
    try {
      Wire corrected = request.bodyAsClass(Draft.class).applyTo(stored, dlqAdmin.codecs());
      return new Checked(dlqAdmin.codecs().diff(stored.record(), corrected), null);
    } catch (DataException e) {
      return new Checked(List.of(), e.getMessage());
    }
  }

  /** The letter of the record's first open case. */
  static Optional<Item> readOpenCase(Triage dlqAdmin, Address id) {
    return dlqAdmin.recordReader().read(dlqAdmin.journal().find(id)).stream().findFirst();
  }
}
