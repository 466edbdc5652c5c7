package io.sidetrack.connect.cli.option;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that talks to Kafka. */
public final class ConnectionOptions {
  private static final List<String> REGISTRY_PREFIXES =
      List.of("schema.registry.", "basic.auth.", "bearer.auth.");

  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      defaultValue = "${env:SIDETRACK_BOOTSTRAP_SERVER}",
      description = "The Kafka cluster. Default: $SIDETRACK_BOOTSTRAP_SERVER.")
  private @Nullable String bootstrapServer;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      defaultValue = "${env:SIDETRACK_COMMAND_CONFIG}",
      description =
          "Client properties, as for Kafka's own tools. Default: $SIDETRACK_COMMAND_CONFIG.")
  private @Nullable Path commandConfig;

  @Option(
      names = "--schema-registry-url",
      paramLabel = "URL",
      description = "The registry for Avro. Default: the connector's own.")
  private @Nullable String registryUrl;

  @Option(names = "--json", description = "Print JSON, for scripts.")
  private boolean json;

  private @Nullable Map<String, String> commandConfigProperties;

  public boolean json() {
    return json;
  }

  /** The settings for Kafka's clients. {@code --bootstrap-server} wins over the file. */
  public Map<String, String> clientSettings() {
    Map<String, String> settings = givenClientSettings();
    if (!settings.containsKey(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG)) {
      throw new BadInputException("Name the Kafka cluster with --bootstrap-server HOST:PORT.");
    }
    return settings;
  }

  /** Like {@link #clientSettings}, for a command that can do without them. */
  public Map<String, String> givenClientSettings() {
    Map<String, String> settings = withoutRegistrySettings(commandConfigProperties());
    if (bootstrapServer != null && !bootstrapServer.isBlank()) {
      settings.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrapServer);
    }
    return settings;
  }

  /** The settings of a {@code --command-config} file that are for Kafka's clients. */
  public static Map<String, String> withoutRegistrySettings(Map<String, String> commandConfig) {
    Map<String, String> settings = new HashMap<>(commandConfig);
    settings.keySet().removeIf(ConnectionOptions::isForRegistry);
    return settings;
  }

  /** Connects to the cluster, and fails at once if the address or the credentials are wrong. */
  public ClusterClient connect() {
    return ClusterClient.connect(clientSettings(), "sidetrack-cli");
  }

  /** The schema registry's settings, which override those stored in a connector's journal. */
  public Map<String, String> registrySettings() {
    Map<String, String> settings = new HashMap<>(commandConfigProperties());
    settings.keySet().removeIf(key -> !isForRegistry(key));
    if (registryUrl != null) {
      settings.put("schema.registry.url", registryUrl);
    }
    return settings;
  }

  private static boolean isForRegistry(String key) {
    return REGISTRY_PREFIXES.stream().anyMatch(key::startsWith);
  }

  /** The {@code --command-config} file is read once and cached, because it may be a pipe. */
  private Map<String, String> commandConfigProperties() {
    if (commandConfigProperties == null) {
      commandConfigProperties =
          commandConfig == null ? Map.of() : InputFile.readProperties(commandConfig);
    }
    return commandConfigProperties;
  }
}
