package io.sidetrack.connect.cli;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.CommonClientConfigs;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that talks to Kafka. */
final class ConnectionOptions {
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

  @Option(names = "--json", description = "Print JSON, for scripts.")
  private boolean json;

  boolean json() {
    return json;
  }

  /** The settings for Kafka's clients. {@code --bootstrap-server} wins over the file. */
  Map<String, String> clientSettings() {
    Map<String, String> settings = commandConfig == null ? new HashMap<>() : read(commandConfig);
    if (bootstrapServer != null && !bootstrapServer.isBlank()) {
      settings.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, bootstrapServer);
    }
    if (!settings.containsKey(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG)) {
      throw new BadInputException("Name the Kafka cluster with --bootstrap-server HOST:PORT.");
    }
    return settings;
  }

  /** Reads a properties file. */
  static Map<String, String> read(Path file) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(TextFile.read(file)));
    } catch (IOException | IllegalArgumentException e) {
      throw new BadInputException(file + " is not a properties file: " + e.getMessage(), e);
    }
    Map<String, String> settings = new HashMap<>();
    properties.forEach((key, value) -> settings.put(key.toString(), value.toString().strip()));
    return settings;
  }
}
