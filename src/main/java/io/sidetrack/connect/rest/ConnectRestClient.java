package io.sidetrack.connect.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.collect.ImmutableMap;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * The calls to Connect's REST API that Sidetrack's tools make. It is thread-safe, and a call that
 * fails throws a {@link ConnectRestException}.
 */
public final class ConnectRestClient {
  private static final int NOT_FOUND = 404;

  private final ConnectHttpClient http;

  /**
   * Checks the settings, and contacts nothing yet.
   *
   * @param settings {@code basic.auth.user.info}, and the {@code ssl.*} stores of a Kafka client
   * @param patience how long a request may take, and for how long it is repeated while the cluster
   *     rebalances or the worker restarts
   * @throws ConfigException if the URL or a setting is wrong
   */
  public ConnectRestClient(String url, Map<String, String> settings, Duration patience) {
    ConfigDef tls = new ConfigDef().withClientSslSupport();
    for (String key : settings.keySet()) {
      if (!key.equals(ConnectHttpClient.USER_INFO) && !tls.names().contains(key)) {
        // The key is not quoted, because a line with no separator, such as a password, is a key.
        throw new ConfigException(
            "--connect-config has a setting that Sidetrack does not know. It takes "
                + ConnectHttpClient.USER_INFO
                + "=USER:PASSWORD and the ssl.* settings of a Kafka client, in lower case.");
      }
    }
    http = new ConnectHttpClient(url, settings, patience);
  }

  /** The worker's URL, without any credentials. */
  public String url() {
    return http.baseUrl();
  }

  /** The id of the Kafka cluster in which the workers keep their state. */
  public String kafkaClusterId() {
    return http.send("GET", "/", null).path("kafka_cluster_id").asText();
  }

  /** Every connector, sorted by name. */
  public Map<String, ConnectorInfo> connectors() {
    Map<String, ConnectorInfo> all = new TreeMap<>();
    http.send("GET", "/connectors?expand=info&expand=status", null)
        .forEachEntry(
            (name, both) ->
                all.put(name, ConnectorInfo.of(name, both.path("info"), both.path("status"))));
    return all;
  }

  /** The connector, or empty if Connect has none of that name. */
  public Optional<ConnectorInfo> connector(String name) {
    return getIfPresent(pathOf(name))
        .map(
            info ->
                ConnectorInfo.of(
                    name,
                    info,
                    getIfPresent(pathOf(name) + "/status").orElse(MissingNode.getInstance())));
  }

  /** The versions of a connector plugin that the worker has; none if it is not installed. */
  public List<String> pluginVersions(String className) {
    return http.send("GET", "/connector-plugins", null)
        .valueStream()
        .filter(plugin -> plugin.path("class").asText().equals(className))
        .map(plugin -> plugin.path("version").asText())
        .toList();
  }

  /** Has the worker validate a config, and returns each error after the name of its key. */
  public List<String> validate(Map<String, String> config) {
    String plugin = encode(config.getOrDefault("connector.class", "").strip());
    List<String> errors = new ArrayList<>();
    for (JsonNode entry :
        http.send("PUT", "/connector-plugins/" + plugin + "/config/validate", config)
            .path("configs")) {
      String key = entry.at("/value/name").asText();
      entry.at("/value/errors").forEach(error -> errors.add(key + ": " + error.asText()));
    }
    return errors;
  }

  public void putConfig(String name, Map<String, String> config) {
    http.send("PUT", pathOf(name) + "/config", config);
  }

  /** Asks for the state RUNNING, PAUSED or STOPPED, and does not wait until it is reached. */
  public void setTargetState(String name, ConnectorInfo.State state) {
    String verb =
        switch (state) {
          case RUNNING -> "/resume";
          case PAUSED -> "/pause";
          case STOPPED -> "/stop";
          default -> throw new IllegalArgumentException(state + " is not a target state");
        };
    http.send("PUT", pathOf(name) + verb, null);
  }

  /** Whether the connector has committed any offset. */
  public boolean hasOffsets(String name) {
    return !http.send("GET", pathOf(name) + "/offsets", null).path("offsets").isEmpty();
  }

  /** Sets the offsets of a stopped sink connector. */
  public void alterOffsets(String name, Map<TopicPartition, Long> offsets) {
    http.send("PATCH", pathOf(name) + "/offsets", offsetsRequest(offsets));
  }

  /** The body of {@code PATCH /connectors/NAME/offsets}, with the partitions in the map's order. */
  public static Map<String, Object> offsetsRequest(Map<TopicPartition, Long> offsets) {
    List<Object> entries = new ArrayList<>();
    offsets.forEach(
        (source, offset) ->
            entries.add(
                ImmutableMap.of(
                    "partition",
                    ImmutableMap.of(
                        "kafka_topic", source.topic(), "kafka_partition", source.partition()),
                    "offset",
                    Map.of("kafka_offset", offset))));
    return Map.of("offsets", entries);
  }

  private Optional<JsonNode> getIfPresent(String path) {
    try {
      return Optional.of(http.send("GET", path, null));
    } catch (ConnectRestException e) {
      if (e.status() != NOT_FOUND) {
        throw e;
      }
      // A wrong URL gets a 404 too, and must not look like a connector that was deleted.
      http.send("GET", "/connectors", null);
      return Optional.empty();
    }
  }

  private static String pathOf(String connector) {
    return "/connectors/" + encode(connector);
  }

  private static String encode(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }
}
