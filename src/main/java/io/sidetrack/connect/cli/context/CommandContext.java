package io.sidetrack.connect.cli.context;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The resources that one command uses: the cluster connection, the codecs that decode records, and
 * the wrapped connector if the user named one. Closing the context closes them all.
 */
public final class CommandContext implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(CommandContext.class);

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
      log.debug(
          "Opened connector {} from its journal {}", connector, dlqAdmin.connector().journal());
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

  /** Returns the stored record together with its open case, if the connector has one for it. */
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
