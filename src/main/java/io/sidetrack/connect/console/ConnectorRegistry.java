package io.sidetrack.connect.console;

import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.DlqAdmin;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The cluster's wrapped sinks. Each stays open, so that a look at it reads only what is new. */
final class ConnectorRegistry implements AutoCloseable {
  private static final Duration LISTING_TTL = Duration.ofSeconds(15);

  private final ClusterClient cluster;
  private final Map<String, ?> schemaRegistrySettings;
  private final Map<String, OpenConnector> openByJournal = new ConcurrentHashMap<>();
  private Map<String, WrappedConnector> listing = Map.of();
  private Instant listingExpires = Instant.MIN;

  /** An open sink, under the name that the page's addresses use. */
  record OpenConnector(String name, DlqAdmin admin, RecentEvents recentEvents) {
    void close() {
      recentEvents.close();
      admin.close();
    }
  }

  ConnectorRegistry(ClusterClient cluster, Map<String, ?> schemaRegistrySettings) {
    this.cluster = cluster;
    this.schemaRegistrySettings = schemaRegistrySettings;
  }

  /** A connector that has several journals appears under each journal's name. */
  synchronized Map<String, WrappedConnector> list() {
    if (Instant.now().isAfter(listingExpires)) {
      Map<String, WrappedConnector> named = new TreeMap<>();
      WrappedConnector.all(cluster).stream()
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

  /** The sink, with its journal read up to this moment. */
  OpenConnector get(String name) {
    WrappedConnector wrapped = find(name);
    OpenConnector open =
        openByJournal.computeIfAbsent(
            wrapped.journal(),
            journal -> {
              DlqAdmin dlqAdmin = DlqAdmin.open(cluster, wrapped, schemaRegistrySettings);
              return new OpenConnector(name, dlqAdmin, new RecentEvents(dlqAdmin));
            });
    open.admin.journal().refresh();
    return new OpenConnector(name, open.admin, open.recentEvents);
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
        gone.close();
      }
    }
  }

  @Override
  public void close() {
    closeAllExcept(List.of());
  }
}
