package io.sidetrack.connect.cli.wrap;

import static org.apache.kafka.clients.admin.AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigException;
import org.yaml.snakeyaml.nodes.MappingNode;

/**
 * The settings of the worker that a connector runs on, from {@code --worker-config}. A plugin
 * cannot see them, so whatever the connector inherited has to be written into its own config.
 *
 * @param securityHidden whether the worker uses TLS or a login whose settings are not in the file
 * @param managedByOperator whether Strimzi's operator keeps the connectors as their KafkaConnector
 *     resources say, and so would undo a change that is made through the REST API
 */
public record WorkerSettings(
    Map<String, String> settings, boolean securityHidden, boolean managedByOperator) {
  /** Used when the user gave no {@code --worker-config}. */
  public static final WorkerSettings UNKNOWN = new WorkerSettings(Map.of(), false, false);

  private static final String STRIMZI_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

  /** Reads a worker's properties, or a Strimzi KafkaConnect resource. */
  public static WorkerSettings read(String source, String text) {
    WorkerSettings worker =
        KubernetesYaml.recognizes(text)
            ? fromStrimzi(new KubernetesYaml(source, text))
            : new WorkerSettings(new PropertiesConnectorFile(source, text).config(), false, false);
    if (ConnectorKeys.value(worker.settings, BOOTSTRAP_SERVERS_CONFIG).isEmpty()) {
      throw new ConfigException(
          source
              + " has no bootstrap.servers. Give --worker-config the properties file that the"
              + " worker was started with, or its Strimzi KafkaConnect resource.");
    }
    return worker;
  }

  private static WorkerSettings fromStrimzi(KubernetesYaml resources) {
    MappingNode connect = resources.findResource("KafkaConnect", null);
    Map<String, String> settings = new LinkedHashMap<>(resources.specConfig(connect));
    settings.put(
        BOOTSTRAP_SERVERS_CONFIG, KubernetesYaml.textAt(connect, "spec", "bootstrapServers"));
    settings.putIfAbsent(ConnectorKeys.KEY_CONVERTER, STRIMZI_CONVERTER);
    settings.putIfAbsent(ConnectorKeys.VALUE_CONVERTER, STRIMZI_CONVERTER);
    return new WorkerSettings(
        settings,
        KubernetesYaml.nodeAt(connect, "spec", "tls") != null
            || KubernetesYaml.nodeAt(connect, "spec", "authentication") != null,
        Boolean.parseBoolean(
            KubernetesYaml.textAt(
                connect, "metadata", "annotations", "strimzi.io/use-connector-resources")));
  }

  /** A standalone worker reads its connectors from files again at each start. */
  public boolean isStandalone() {
    return settings.containsKey("offset.storage.file.filename")
        && !settings.containsKey("config.storage.topic");
  }

  /**
   * Whether this connector's tasks start at the end of a partition that has no committed offset.
   */
  public boolean startsAtTheEnd(Map<String, String> connector) {
    String key = ConsumerConfig.AUTO_OFFSET_RESET_CONFIG;
    return connector
        .getOrDefault(
            ConnectorKeys.CONSUMER_OVERRIDE + key, ConnectorKeys.value(settings, "consumer." + key))
        .strip()
        .equalsIgnoreCase("latest");
  }

  boolean isKnown() {
    return !settings.isEmpty();
  }
}
