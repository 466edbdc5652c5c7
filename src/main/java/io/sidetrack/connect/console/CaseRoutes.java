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
  private final Sinks sinks;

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

  CaseRoutes(Sinks sinks) {
    this.sinks = sinks;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors/{name}/cases", request -> request.json(list(request)));
    routes.get("/api/connectors/{name}/cases/{id}", request -> request.json(show(request)));
    routes.post("/api/connectors/{name}/cases/{id}/check", request -> request.json(check(request)));
  }

  private Listing list(Context request) {
    Sinks.Sink sink = sinks.get(request.pathParam("name"));
    Triage triage = sink.triage();
    Search search =
        new Search(
            request.queryParam("state"),
            request.queryParam("cause"),
            request.queryParam("q"),
            request.queryParam("where"));
    Search.Found found = search.find(triage, Given.page(request.queryParam("page")));
    List<CaseRow> rows = new ArrayList<>();
    triage
        .shelves()
        .read(found.cases().rows(), item -> rows.add(CaseRow.of(item, triage.codecs())));
    Status status = triage.status();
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

  private Dossier show(Context request) {
    Sinks.Sink sink = sinks.get(request.pathParam("name"));
    Triage triage = sink.triage();
    Address id = Given.id(request.pathParam("id"));
    Item item = letterOf(triage, id).orElse(null);
    Summary.Outage hold =
        triage.holdAt(id).map(held -> Summary.Outage.of(held, sink.name())).orElse(null);
    boolean skippable = triage.skipTargets().objection(id) == null;
    if (item == null) {
      List<Event> history = sink.trail().about(id, 0);
      if (history.isEmpty() && hold == null) {
        throw new NotFoundResponse(id + " has no open case in " + sink.name() + ", and no events.");
      }
      Page<CaseRow> none = Page.first(List.of());
      List<Request.Action> actions = skippable ? List.of(Request.Action.SKIP) : List.of();
      return new Dossier(null, null, hold, actions, none, none, Page.first(history));
    }
    Case c = requireNonNull(item.openCase());
    boolean gone = item.copy() == Item.Copy.GONE;
    return new Dossier(
        CaseRow.of(c),
        gone ? null : Contents.of(item.letter(), triage.codecs()),
        hold,
        Arrays.stream(Request.Action.values())
            .filter(
                action ->
                    action == Request.Action.SKIP ? skippable : c.objection(action, true) == null)
            .filter(action -> !gone || action != Request.Action.REPLAY)
            .toList(),
        Page.first(triage.ledger().ahead(c).stream().toList()).map(CaseRow::of),
        Page.first(triage.ledger().behind(c)).map(CaseRow::of),
        Page.first(sink.trail().about(id, c.open().since())));
  }

  private Checked check(Context request) {
    Triage triage = sinks.get(request.pathParam("name")).triage();
    Item item =
        letterOf(triage, Given.id(request.pathParam("id")))
            .orElseThrow(() -> new ConflictResponse("The record's case has closed."));
    try {
      Wire corrected = request.bodyAsClass(Draft.class).applyTo(item, triage.codecs());
      return new Checked(triage.codecs().diff(item.record(), corrected), null);
    } catch (DataException e) {
      return new Checked(List.of(), e.getMessage());
    }
  }

  /** The letter of the record's first open case. */
  static Optional<Item> letterOf(Triage triage, Address id) {
    return triage.shelves().read(triage.ledger().find(id)).stream().findFirst();
  }
}
