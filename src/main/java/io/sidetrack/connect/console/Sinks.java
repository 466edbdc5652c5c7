package io.sidetrack.connect.console;

import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.WrappedSink;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The cluster's wrapped sinks. Each stays open, so that a look at it reads only what is new. */
final class Sinks implements AutoCloseable {
  private static final Duration LISTING_TTL = Duration.ofSeconds(15);

  private final Cluster cluster;
  private final Map<String, ?> schemaRegistrySettings;
  private final Map<String, Sink> openByJournal = new ConcurrentHashMap<>();
  private Map<String, WrappedSink> listing = Map.of();
  private Instant listingExpires = Instant.MIN;

  /** An open sink, under the name that the page's addresses use. */
  record Sink(String name, Triage admin, Trail recentEvents) {
    void close() {
      recentEvents.close();
      admin.close();
    }
  }

  Sinks(Cluster cluster, Map<String, ?> registry) {
    this.cluster = cluster;
    this.schemaRegistrySettings = registry;
  }

  /** A connector that has several journals appears under each journal's name. */
  synchronized Map<String, WrappedSink> list() {
    if (Instant.now().isAfter(listingExpires)) {
      Map<String, WrappedSink> named = new TreeMap<>();
      WrappedSink.all(cluster).stream()
          .collect(Collectors.groupingBy(WrappedSink::name))
          .forEach(
              (name, sinks) ->
                  sinks.forEach(sink -> named.put(sinks.size() > 1 ? sink.journal() : name, sink)));
      listing = named;
      listingExpires = Instant.now().plus(LISTING_TTL);
      closeAllExcept(named.values().stream().map(WrappedSink::journal).toList());
    }
    return listing;
  }

  /** The sink, with its journal read up to this moment. */
  Sink get(String name) {
    WrappedSink wrapped = find(name);
    Sink open =
        openByJournal.computeIfAbsent(
            wrapped.journal(),
            journal -> {
              Triage dlqAdmin = Triage.open(cluster, wrapped, schemaRegistrySettings);
              return new Sink(name, dlqAdmin, new Trail(dlqAdmin));
            });
    open.admin.journal().refresh();
    return new Sink(name, open.admin, open.recentEvents);
  }

  private synchronized WrappedSink find(String name) {
    if (!listing.containsKey(name)) {
      listingExpires = Instant.MIN;
      list();
    }
    WrappedSink wrapped = listing.get(name);
    if (wrapped == null) {
      throw new NotFoundResponse(
          "No wrapped connector is named '" + name + "', or you may not read its journal.");
    }
    return wrapped;
  }

  private void closeAllExcept(List<String> journals) {
    for (String journal : List.copyOf(openByJournal.keySet())) {
      Sink gone = journals.contains(journal) ? null : openByJournal.remove(journal);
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
