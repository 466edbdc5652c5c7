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
  private final @Nullable Triage admin;
  private final Codecs codecs;

  private Site(Cluster cluster, @Nullable Triage dlqAdmin, Codecs codecs) {
    this.cluster = cluster;
    this.admin = dlqAdmin;
    this.codecs = codecs;
  }

  static Site open(ConnectionOptions connection, @Nullable String connector) {
    Map<String, String> registry = connection.registrySettings();
    Cluster cluster = connection.connect();
    try {
      if (connector == null) {
        return new Site(cluster, null, new Codecs(Map.of(), registry));
      }
      Triage dlqAdmin = Triage.open(cluster, WrappedSink.find(cluster, connector), registry);
      return new Site(cluster, dlqAdmin, dlqAdmin.codecs());
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  Cluster cluster() {
    return cluster;
  }

  boolean hasConnector() {
    return admin != null;
  }

  Triage admin() {
    return requireNonNull(admin, "no connector was named");
  }

  Codecs codecs() {
    return codecs;
  }

  Shelves recordReader() {
    return new Shelves(cluster);
  }

  /** The letter with its open case, if it has one. */
  Item withOpenCase(Item stored) {
    return admin == null ? stored : admin.journal().attachCase(stored);
  }

  @Override
  public void close() {
    if (admin == null) {
      codecs.close();
    } else {
      admin.close();
    }
    cluster.close();
  }
}
