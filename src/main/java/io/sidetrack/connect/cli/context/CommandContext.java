package io.sidetrack.connect.cli.context;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.DlqAdmin;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a command has open: the cluster, and the connector if one was named. */
public final class CommandContext implements AutoCloseable {
  private final ClusterClient cluster;
  private final @Nullable DlqAdmin admin;
  private final RecordCodecs codecs;

  private CommandContext(ClusterClient cluster, @Nullable DlqAdmin dlqAdmin, RecordCodecs codecs) {
    this.cluster = cluster;
    this.admin = dlqAdmin;
    this.codecs = codecs;
  }

  public static CommandContext open(ConnectionOptions connection, @Nullable String connector) {
    Map<String, String> registry = connection.registrySettings();
    ClusterClient cluster = connection.connect();
    try {
      if (connector == null) {
        return new CommandContext(cluster, null, new RecordCodecs(Map.of(), registry));
      }
      DlqAdmin dlqAdmin =
          DlqAdmin.open(cluster, WrappedConnector.find(cluster, connector), registry);
      return new CommandContext(cluster, dlqAdmin, dlqAdmin.codecs());
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
  }

  public ClusterClient cluster() {
    return cluster;
  }

  public boolean hasConnector() {
    return admin != null;
  }

  public DlqAdmin admin() {
    return requireNonNull(admin, "no connector was named");
  }

  public RecordCodecs codecs() {
    return codecs;
  }

  StoredRecordReader recordReader() {
    return new StoredRecordReader(cluster);
  }

  /** The letter with its open case, if it has one. */
  StoredRecord withOpenCase(StoredRecord stored) {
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
