package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.health.ParallelReads;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.ExampleMessage;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The routes for the overview of all connectors, and for one connector's causes, chart and audit
 * trail.
 */
final class ConnectorRoutes {
  private static final Logger log = LoggerFactory.getLogger(ConnectorRoutes.class);

  private final ConnectorRegistry connectors;

  record UnreadableConnector(String name, String problem) {}

  record OverviewResponse(
      List<ConnectorSummary> connectors, List<UnreadableConnector> unreadable) {}

  record CauseRow(
      String fingerprint,
      String code,
      String stage,
      String summary,
      long dead,
      long retrying,
      long waiting,
      long oldest,
      @Nullable String exampleMessage) {}

  record CausesResponse(ConnectorSummary connector, Page<CauseRow> causes) {}

  record EventsResponse(ConnectorSummary connector, Page<Event> events) {}

  ConnectorRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.get("/api/connectors", request -> request.json(listConnectors()));
    routes.get("/api/connectors/{name}", request -> request.json(listCauses(request)));
    routes.get("/api/connectors/{name}/state", request -> request.json(showState(request)));
    routes.get("/api/connectors/{name}/events", request -> request.json(listEvents(request)));
    routes.get("/api/failures", request -> request.json(Map.of("buckets", chartFailures(request))));
  }

  /**
   * Summarises every connector for the overview. A connector that cannot be read is listed as
   * unreadable, so that it does not hide the others. A timeout of the cluster still fails the whole
   * request.
   */
  private OverviewResponse listConnectors() {
    Queue<UnreadableConnector> unreadable = new ConcurrentLinkedQueue<>();
    List<ConnectorSummary> summaries = new ArrayList<>();
    ParallelReads.map(connectors.list().entrySet(), listed -> summarise(listed, unreadable))
        .forEach(summary -> summary.ifPresent(summaries::add));
    summaries.addAll(connectors.summariseThoseWithoutJournal());
    return new OverviewResponse(
        summaries,
        unreadable.stream().sorted(Comparator.comparing(UnreadableConnector::name)).toList());
  }

  private Optional<ConnectorSummary> summarise(
      Map.Entry<String, WrappedConnector> listed, Queue<UnreadableConnector> unreadable) {
    String name = listed.getKey();
    try {
      return connectors.readUnlessDeleted(listed, ConnectorSummary::of);
    } catch (KafkaException e) {
      if (isClusterTimeout(e)) {
        throw e;
      }
      log.debug("Listing connector {} as unreadable because of {}", name, e.getClass().getName());
      unreadable.add(new UnreadableConnector(name, String.valueOf(e.getMessage())));
      return Optional.empty();
    }
  }

  private static boolean isClusterTimeout(KafkaException e) {
    return Throwables.getCausalChain(e).stream()
        .anyMatch(org.apache.kafka.common.errors.TimeoutException.class::isInstance);
  }

  private ConnectorSummary showState(Context request) {
    return ConnectorSummary.of(connectors.openAndRefresh(request.pathParam("name")));
  }

  private CausesResponse listCauses(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    ConnectorStatus status = connector.admin().readStatus();
    Page<ConnectorStatus.Cause> page =
        Page.of(status.causes(), RequestParams.parsePage(request.queryParam("page")), true);
    // Read one example record for each cause whose error is not in the status. The status has the
    // error only for the causes with the most dead and retrying cases.
    List<CaseSummary> examples =
        page.rows().stream()
            .filter(cause -> cause.failure() == null)
            .flatMap(cause -> connector.admin().journal().findCases(cause.example()).stream())
            .toList();
    Map<String, Failure> failures = new HashMap<>();
    Stream.concat(
            page.rows().stream().map(ConnectorStatus.Cause::failure),
            connector.admin().recordReader().read(examples).stream()
                .map(stored -> stored.failedRecord().failure()))
        .filter(Objects::nonNull)
        .forEach(failure -> failures.put(failure.fingerprint(), failure));
    return new CausesResponse(
        ConnectorSummary.of(connector, status),
        page.map(cause -> toCauseRow(cause, failures.get(cause.fingerprint()))));
  }

  private static CauseRow toCauseRow(ConnectorStatus.Cause cause, @Nullable Failure failure) {
    return new CauseRow(
        cause.fingerprint(),
        failure == null ? "" : failure.code(),
        failure == null ? "" : failure.stage(),
        failure == null ? "Records that are being replayed, or are gone" : failure.summary(),
        cause.dead(),
        cause.retrying(),
        cause.behind(),
        cause.oldest(),
        ExampleMessage.of(failure));
  }

  private EventsResponse listEvents(Context request) {
    ConnectorRegistry.OpenConnector connector =
        connectors.openAndRefresh(request.pathParam("name"));
    int page = RequestParams.parsePage(request.queryParam("page"));
    RecentEvents.Category kind =
        RequestParams.parseEnum(
            RecentEvents.Category.values(),
            "kind",
            requireNonNullElse(request.queryParam("kind"), "all"));
    String id = request.queryParam("id");
    if (id == null) {
      return new EventsResponse(
          ConnectorSummary.of(connector), connector.recentEvents().readPage(kind, page));
    }
    List<Event> events =
        connector.recentEvents().historyOf(RequestParams.parseId(id), 0).stream()
            .filter(kind::includes)
            .toList();
    return new EventsResponse(ConnectorSummary.of(connector), Page.of(events, page, true));
  }

  private List<FailureChart.Bucket> chartFailures(Context request) {
    long now = System.currentTimeMillis();
    String range = requireNonNullElse(request.queryParam("range"), "24h");
    FailureChart chart =
        new FailureChart(RequestParams.parseEnum(FailureChart.Range.values(), "range", range), now);
    String only = request.queryParam("connector");
    if (only != null) {
      return plot(connectors.openAndRefresh(only), chart, now).buckets();
    }
    for (Map.Entry<String, WrappedConnector> listed : connectors.list().entrySet()) {
      connectors.readUnlessDeleted(listed, open -> plot(open, chart, now));
    }
    return chart.buckets();
  }

  private static FailureChart plot(
      ConnectorRegistry.OpenConnector connector, FailureChart chart, long now) {
    connector.recentEvents().plotOn(chart);
    if (!connector.admin().journal().holds().isEmpty()) {
      ConnectorSummary.of(connector).holds().forEach(hold -> chart.addHold(hold.since(), now));
    }
    return chart;
  }
}
