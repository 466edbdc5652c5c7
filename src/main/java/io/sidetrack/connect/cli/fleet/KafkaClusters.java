package io.sidetrack.connect.cli.fleet;

import static org.apache.kafka.clients.admin.AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG;

import io.sidetrack.connect.cli.wrap.ConfigWrapper;
import io.sidetrack.connect.cli.wrap.WorkerSettings;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * The command's own Kafka clients. It reaches a connector's cluster as that connector would, unless
 * the user has given other settings, so connectors may read from different clusters.
 */
final class KafkaClusters implements AutoCloseable {
  private final Map<String, String> given;
  private final WorkerSettings worker;
  private final Map<Map<String, Object>, ClusterClient> clients = new HashMap<>();

  /** Failures are kept, so that thirty connectors do not wait out thirty timeouts. */
  private final Map<Map<String, Object>, ConnectException> failures = new HashMap<>();

  /**
   * @param given the client settings from the command line. An address alone replaces only the
   *     connector's address.
   */
  KafkaClusters(Map<String, String> given, WorkerSettings worker) {
    this.given = given;
    this.worker = worker;
  }

  /** Opens a view of what Kafka holds for the connector that has, or would have, this config. */
  ConnectorInKafka open(Map<String, String> wrapped) {
    StoreSettings settings = ConfigWrapper.parseSettings(wrapped).storeSettings(0);
    return new ConnectorInKafka(connect(clientSettings(settings)), settings);
  }

  private Map<String, Object> clientSettings(StoreSettings connector) {
    Map<String, Object> settings = new HashMap<>(connector.client());
    if (!Set.of(BOOTSTRAP_SERVERS_CONFIG).containsAll(given.keySet())) {
      settings.keySet().retainAll(Set.of(BOOTSTRAP_SERVERS_CONFIG));
    }
    settings.putAll(given);
    // Kafka's clients resolve references themselves, if they are told of the worker's providers.
    if (ConfigTransformer.DEFAULT_PATTERN.matcher(settings.values().toString()).find()) {
      worker
          .settings()
          .forEach(
              (key, value) -> {
                if (key.startsWith("config.providers")) {
                  settings.putIfAbsent(key, value);
                }
              });
    }
    return settings;
  }

  private ClusterClient connect(Map<String, Object> settings) {
    ConnectException failure = failures.get(settings);
    if (failure == null) {
      try {
        return clients.computeIfAbsent(settings, s -> ClusterClient.connect(s, "sidetrack-cli"));
      } catch (KafkaException e) {
        failure =
            new ConnectException(
                e.getMessage()
                    + " This command needs Kafka too. If this machine reaches it otherwise than the"
                    + " workers do, or lacks their key stores or config providers, add"
                    + " --command-config FILE.",
                e);
        failures.put(settings, failure);
      }
    }
    throw failure;
  }

  /** An error's message, with the advice that an error of Kafka's has. */
  static String describe(KafkaException e) {
    return e.getMessage() + (e instanceof ClusterException cluster ? " " + cluster.advice() : "");
  }

  @Override
  public void close() {
    clients.values().forEach(ClusterClient::close);
  }
}
