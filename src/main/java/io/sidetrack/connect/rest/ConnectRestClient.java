package io.sidetrack.connect.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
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
