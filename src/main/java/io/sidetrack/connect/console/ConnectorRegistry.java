package io.sidetrack.connect.console;

import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.rest.ConnectRestClient;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import io.sidetrack.connect.triage.admin.ConnectorReport;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ParallelReads;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the cluster's wrapped connectors, and keeps each one open between HTTP requests, so that a
 * request reads only the new part of a journal. It is thread-safe.
 */
final class ConnectorRegistry implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ConnectorRegistry.class);
  private static final Duration LISTING_TTL = Duration.ofSeconds(15);

  private final ClusterClient cluster;
  private final Map<String, ?> schemaRegistrySettings;
  private final Supplier<ConnectView> connect;
  private final Map<String, OpenConnector> openByJournal = new ConcurrentHashMap<>();
  private Map<String, WrappedConnector> listing = Map.of();
  private Instant listingExpires = Instant.MIN;

  /** An open connector, under the name that the console's URLs use for it. */
  record OpenConnector(
      String name, DlqAdmin admin, RecentEvents recentEvents, Supplier<ConnectView> connect) {
    void close() {
      recentEvents.close();
      admin.close();
    }
  }

  ConnectorRegistry(
      ClusterClient cluster,
      Map<String, ?> schemaRegistrySettings,
      Optional<ConnectRestClient> connectClient) {
    this.cluster = cluster;
    this.schemaRegistrySettings = schemaRegistrySettings;
    this.connect = new ConnectViewCache(connectClient);
  }

  /**
   * Lists the connectors by name, from a cache that lasts {@link #LISTING_TTL}. If several journals
   * have the same connector name, each is listed under the name of its journal topic instead.
   * Refreshing the cache also closes each open connector that is no longer listed.
   */
  synchronized Map<String, WrappedConnector> list() {
    if (Instant.now().isAfter(listingExpires)) {
      Map<String, WrappedConnector> named = new TreeMap<>();
      WrappedConnector.findAll(cluster).stream()
          .collect(Collectors.groupingBy(WrappedConnector::name))
          .forEach(
              (name, sameName) ->
                  sameName.forEach(
                      wrapped ->
                          named.put(sameName.size() > 1 ? wrapped.journal() : name, wrapped)));
      listing = named;
      listingExpires = Instant.now().plus(LISTING_TTL);
      closeAllExcept(named.values().stream().map(WrappedConnector::journal).toList());
    }
    return listing;
  }

  /** Summarises the connectors that Connect runs wrapped, and that have no journal yet. */
  List<ConnectorSummary> summariseThoseWithoutJournal() {
    ConnectView view = connect.get();
    return ParallelReads.map(
        view.wrappedExcept(list().values().stream().map(WrappedConnector::name).toList()),
        wrapped ->
            ConnectorSummary.withoutJournal(
                wrapped, ConnectorReport.readWithoutJournal(cluster, wrapped, view)));
  }

  /** Returns the connector, with its journal read up to this moment. */
  OpenConnector openAndRefresh(String name) {
    WrappedConnector wrapped = find(name);
    OpenConnector open =
        openByJournal.computeIfAbsent(
            wrapped.journal(),
            journal -> {
              log.debug("Opening connector {} from its journal {}", name, journal);
              DlqAdmin dlqAdmin = DlqAdmin.open(cluster, wrapped, schemaRegistrySettings);
              return new OpenConnector(name, dlqAdmin, new RecentEvents(dlqAdmin), connect);
            });
    open.admin.journal().refresh();
    return new OpenConnector(name, open.admin, open.recentEvents, connect);
  }

  /**
   * Reads from a connector of the {@linkplain #list listing}. Returns empty if its journal has been
   * deleted since the listing was made.
   */
  <T> Optional<T> readUnlessDeleted(
      Map.Entry<String, WrappedConnector> listed, Function<OpenConnector, T> read) {
    return JournalLocator.readUnlessDeleted(
        cluster, listed.getValue().journal(), () -> read.apply(openAndRefresh(listed.getKey())));
  }

  private synchronized WrappedConnector find(String name) {
    if (!listing.containsKey(name)) {
      listingExpires = Instant.MIN;
      list();
    }
    WrappedConnector wrapped = listing.get(name);
    if (wrapped == null) {
      throw new NotFoundResponse(
          "No wrapped connector is named '" + name + "', or you may not read its journal.");
    }
    return wrapped;
  }

  private void closeAllExcept(List<String> journals) {
    for (String journal : List.copyOf(openByJournal.keySet())) {
      OpenConnector gone = journals.contains(journal) ? null : openByJournal.remove(journal);
      if (gone != null) {
        log.debug("Closing the connector whose journal is {}", journal);
        gone.close();
      }
    }
  }

  @Override
  public void close() {
    closeAllExcept(List.of());
  }
}
