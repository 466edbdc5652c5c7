package io.sidetrack.connect.format.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the schema registry's REST calls. Each call tries the configured URLs in turn, starting
 * with the last URL that answered, and retries with a back-off. Calls block, and are thread-safe.
 *
 * <p>A call returns null only when the registry itself says that the schema or subject does not
 * exist, or rejects the schema that was sent. Every other failure throws {@link
 * RegistryUnavailableException} and so counts as an outage. It is safer to mistake a bad record for
 * an outage than the reverse. An operator can easily skip a bad record that is held, but a mistyped
 * URL must not dead-letter all of a topic's good records.
 */
public final class RegistryRestClient {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryRestClient.class);
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  /** A registry's base URL. The credentials are kept apart so that messages can show the URL. */
  private record Server(String url, @Nullable String userInfo) {
    static Server parse(String url) {
      URI uri = RegistryHttpClient.parseUrlSetting(RegistryConfigKeys.URL, url);
      String authority = uri.getRawAuthority();
      int at = authority.lastIndexOf('@');
      String base = uri.getScheme() + "://" + authority.substring(at + 1) + uri.getRawPath();
      return new Server(base.replaceFirst("/+$", ""), at < 0 ? null : authority.substring(0, at));
    }
  }

  private final FallbackConverterConfig settings;
  private final List<Server> servers;
  private final RegistryHttpClient http;
  private final RegistryCredentials credentials;
  private volatile int lastGoodServer;

  public RegistryRestClient(FallbackConverterConfig settings, String neededBy) {
    this.settings = settings;
    servers =
        settings.getList(RegistryConfigKeys.URL).stream()
            .filter(url -> !url.isEmpty())
            .map(Server::parse)
            .toList();
    if (servers.isEmpty()) {
      throw new ConfigException(
          "Set " + RegistryConfigKeys.URL + ", because " + neededBy + " needs a schema registry");
    }
    http = new RegistryHttpClient(settings);
    credentials = new RegistryCredentials(settings, http);
  }

  public @Nullable JsonNode fetchById(SchemaId id, String subject) {
    if (id.guid() == null) {
      return id.number() < 0
          ? null
          : requestWithRetries(
              "/schemas/ids/" + id + "?fetchMaxId=false&subject=" + urlEncode(subject),
              null,
              "/schema");
    }
    JsonNode entry = fetchByGuid("/schemas/guids/" + id);
    if (entry instanceof ObjectNode object && !entry.path("references").isEmpty()) {
      // This answer has no subject, but the references must be resolved in the schema's context.
      object.put("subject", fetchContextOfGuid(id) + subject);
    }
    return entry;
  }

  private @Nullable JsonNode fetchByGuid(String path) {
    try {
      return requestWithRetries(path, null, "/schema");
    } catch (RegistryUnavailableException e) {
      if (!e.code().equals("404")) {
        throw e;
      }
      // The 404 came from a registry too old to know GUIDs, from a wrong URL or from a proxy. A
      // request for a numeric id throws unless the URL is a registry's. The second request for the
      // GUID throws if a proxy refuses just that path.
      requestWithRetries("/schemas/ids/1", null, "/schema");
      return requestWithRetries(path, null, "/schema", RegistryRestClient::isAny404OfRegistry);
    }
  }

  /** The context as a prefix for subjects. Empty for the default context, or if it is not told. */
  private String fetchContextOfGuid(SchemaId id) {
    JsonNode places =
        requestWithRetries(
            "/schemas/guids/" + id + "/ids",
            null,
            "/0/context",
            response -> isAny404OfRegistry(response) || response.status() == 403);
    List<String> contexts = places == null ? List.of(".") : places.findValuesAsText("context");
    return contexts.contains(".") ? "" : ":" + contexts.get(0) + ":";
  }

  /**
   * Fetches a version of a subject, even if it is soft-deleted, because records may still refer to
   * it.
   */
  public @Nullable JsonNode fetchVersion(String subject, int version) {
    return requestWithRetries(
        "/subjects/" + urlEncode(subject) + "/versions/" + version + "?deleted=true",
        null,
        "/schema");
  }

  public @Nullable JsonNode fetchLatest(String subject) {
    return requestWithRetries(
        "/subjects/" + urlEncode(subject) + "/versions/latest", null, "/schema");
  }

  /** Finds a schema's id and version under a subject. Registers nothing. */
  public @Nullable JsonNode lookUpIdAndVersion(String subject, JsonNode schema) {
    return requestWithRetries(
        "/subjects/" + urlEncode(subject) + "?normalize=false&deleted=true", schema, "/version");
  }

  /** Registers a schema. Returns null if the registry rejects it as incompatible or invalid. */
  public @Nullable JsonNode register(String subject, JsonNode schema) {
    return requestWithRetries("/subjects/" + urlEncode(subject) + "/versions", schema, "/id");
  }

  private static String urlEncode(String subject) {
    return URLEncoder.encode(subject, StandardCharsets.UTF_8).replace("+", "%20");
  }

  private @Nullable JsonNode requestWithRetries(
      String path, @Nullable JsonNode body, String expectedPointer) {
    return requestWithRetries(
        path, body, expectedPointer, response -> isNotFoundOrRejected(response, body != null));
  }

  /**
   * Returns the first answer that has a value at {@code expectedPointer}, or null for the first
   * answer that {@code isRefusal} accepts.
   */
  private @Nullable JsonNode requestWithRetries(
      String path,
      @Nullable JsonNode body,
      String expectedPointer,
      Predicate<RegistryHttpClient.Response> isRefusal) {
    Map<String, String> faults = new LinkedHashMap<>();
    String code = "unreachable";
    IOException cause = null;
    boolean worthRetrying = true;
    for (int retry = 0;
        worthRetrying && retry <= settings.getInt(RegistryConfigKeys.RETRIES);
        retry++) {
      backOff(retry);
      worthRetrying = false;
      int first = lastGoodServer;
      for (int i = 0; i < servers.size(); i++) {
        int index = (first + i) % servers.size();
        Server server = servers.get(index);
        try {
          RegistryHttpClient.Response response = send(server, path, body);
          JsonNode expected = response.body().at(expectedPointer);
          boolean found =
              response.status() == 200 && !expected.isMissingNode() && !expected.isNull();
          if (found || isRefusal.test(response)) {
            lastGoodServer = index;
            return found ? response.body() : null;
          }
          code = Integer.toString(response.status());
          LOG.debug(
              "Registry URL {} of {} answered {} with HTTP {} on attempt {}",
              index + 1,
              servers.size(),
              path,
              code,
              retry + 1);
          faults.put(server.url, describeStatus(response.status()));
          worthRetrying |=
              response.status() >= 500 || response.status() == 408 || response.status() == 429;
        } catch (IOException e) {
          cause = e;
          LOG.debug(
              "Registry URL {} of {} failed for {} with {} on attempt {}",
              index + 1,
              servers.size(),
              path,
              e.getClass().getName(),
              retry + 1);
          faults.put(server.url, e.getClass().getSimpleName() + ": " + e.getMessage());
          worthRetrying = true;
        }
      }
    }
    LOG.debug("Giving up on {} and reporting a registry outage ({})", path, code);
    List<String> faultByServer =
        faults.entrySet().stream().map(fault -> fault.getKey() + ": " + fault.getValue()).toList();
    throw new RegistryUnavailableException(
        code, "The schema registry is unavailable. " + String.join("; ", faultByServer), cause);
  }

  private RegistryHttpClient.Response send(Server server, String path, @Nullable JsonNode body)
      throws IOException {
    Map<String, String> headers = credentials.authHeaders(server.userInfo);
    headers.put("Accept", MEDIA_TYPE + ", application/json");
    headers.put("Content-Type", MEDIA_TYPE);
    RegistryHttpClient.Response response =
        http.send(server.url + path, headers, body == null ? null : body.toString());
    if (response.status() == 401) {
      credentials.discardOAuthToken();
    }
    return response;
  }

  /**
   * Whether the registry itself answered "not found" or rejected the schema. A 404 counts only with
   * one of the registry's own error codes (40401 to 40499), because a proxy or a wrong path also
   * gives a 404.
   */
  private static boolean isNotFoundOrRejected(
      RegistryHttpClient.Response response, boolean sentSchema) {
    return (response.status() == 404 && response.body().path("error_code").asInt() / 100 == 404)
        || (sentSchema && (response.status() == 409 || response.status() == 422));
  }

  /** A registry also has an error code for a path that it does not know, though not a 404xx. */
  private static boolean isAny404OfRegistry(RegistryHttpClient.Response response) {
    return response.status() == 404 && response.body().has("error_code");
  }

  private static String describeStatus(int status) {
    String advice =
        switch (status) {
          case 401 -> ", check the basic.auth.* or bearer.auth.* settings";
          case 403 -> ", these credentials lack permission for the subject";
          case 200, 301, 302, 307, 308, 404 ->
              ", which is not a registry's answer; check " + RegistryConfigKeys.URL;
          default -> "";
        };
    return "HTTP " + status + advice;
  }

  private void backOff(int retry) {
    if (retry == 0) {
      return;
    }
    long maxWaitMs =
        Math.min(
            settings.getInt(RegistryConfigKeys.RETRY_MAX_WAIT),
            (long) settings.getInt(RegistryConfigKeys.RETRY_WAIT) << Math.min(retry - 1, 20));
    try {
      Thread.sleep(ThreadLocalRandom.current().nextLong(maxWaitMs + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RegistryUnavailableException(
          "unreachable", "Interrupted while waiting for the schema registry", e);
    }
  }
}
