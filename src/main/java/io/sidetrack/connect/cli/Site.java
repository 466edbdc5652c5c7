package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Shelves;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.WrappedSink;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a command has open: the cluster, and the connector if one was named. */
final class Site implements AutoCloseable {
  private final Cluster cluster;
  private final @Nullable Triage triage;
  private final Codecs codecs;

  private Site(Cluster cluster, @Nullable Triage triage, Codecs codecs) {
    this.cluster = cluster;
    this.triage = triage;
    this.codecs = codecs;
  }

  static Site open(ConnectionOptions connection, @Nullable String connector) {
    Map<String, String> registry = connection.registrySettings();
    Cluster cluster = connection.connect();
    try {
      if (connector == null) {
        return new Site(cluster, null, new Codecs(Map.of(), registry));
      }
      Triage triage = Triage.open(cluster, WrappedSink.find(cluster, connector), registry);
      return new Site(cluster, triage, triage.codecs());
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  Cluster cluster() {
    return cluster;
  }

  boolean hasConnector() {
    return triage != null;
  }

  Triage triage() {
    return requireNonNull(triage, "no connector was named");
  }

  Codecs codecs() {
    return codecs;
  }

  Shelves shelves() {
    return new Shelves(cluster);
  }

  /** The letter with its open case, if it has one. */
  Item attach(Item item) {
    return triage == null ? item : triage.ledger().attach(item);
  }

  @Override
  public void close() {
    if (triage == null) {
      codecs.close();
    } else {
      triage.close();
    }
    cluster.close();
  }
}
