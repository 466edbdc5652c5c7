package io.sidetrack.connect.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * The registry's REST calls. Each gives null when the registry itself says that there is no such
 * thing. Every other failure is an outage: holding a bad record can be undone by an operator, while
 * dead-lettering a topic's good records for a mistyped URL is much harder to undo.
 */
final class RegistryClient {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  /** A base URL, apart from its credentials so that it can be shown. */
  private record Server(String url, @Nullable String userInfo) {
    static Server parse(String url) {
      URI uri = Http.address(RegistrySettings.URL, url);
      String authority = uri.getRawAuthority();
      int at = authority.lastIndexOf('@');
      String base = uri.getScheme() + "://" + authority.substring(at + 1) + uri.getRawPath();
      return new Server(base.replaceFirst("/+$", ""), at < 0 ? null : authority.substring(0, at));
    }
  }

  private final FormatSettings settings;
  private final List<Server> servers;
  private final Http http;
  private final Credentials credentials;
  private volatile int preferred;

  RegistryClient(FormatSettings settings, String neededBy) {
    this.settings = settings;
    servers =
        settings.getList(RegistrySettings.URL).stream()
            .filter(url -> !url.isEmpty())
            .map(Server::parse)
            .toList();
    if (servers.isEmpty()) {
      throw new ConfigException(
          "Set " + RegistrySettings.URL + ", because " + neededBy + " needs a schema registry");
    }
    http = new Http(settings);
    credentials = new Credentials(settings, http);
  }

  @Nullable JsonNode schema(SchemaId id, String subject) {
    if (id.guid() == null) {
      return id.number() < 0
          ? null
          : call(
              "/schemas/ids/" + id + "?fetchMaxId=false&subject=" + escape(subject),
              null,
              "schema");
    }
    try {
      return call("/schemas/guids/" + id, null, "schema");
    } catch (RegistryUnavailableException e) {
      if (!e.code().equals("404")) {
        throw e;
      }
      // A registry older than GUIDs, or no registry at all? Only the first answers for an id.
      call("/schemas/ids/1", null, "schema");
      return null;
    }
  }

  /** A numbered version, soft-deleted ones included since records may still refer to them. */
  @Nullable JsonNode version(String subject, int version) {
    return call(
        "/subjects/" + escape(subject) + "/versions/" + version + "?deleted=true", null, "schema");
  }

  @Nullable JsonNode latest(String subject) {
    return call("/subjects/" + escape(subject) + "/versions/latest", null, "schema");
  }

  /** Finds a schema's id and version under a subject. Registers nothing. */
  @Nullable JsonNode lookUp(String subject, JsonNode schema) {
    return call(
        "/subjects/" + escape(subject) + "?normalize=false&deleted=true", schema, "version");
  }

  /** Null if the subject's rules refuse the schema. */
  @Nullable JsonNode register(String subject, JsonNode schema) {
    return call("/subjects/" + escape(subject) + "/versions", schema, "id");
  }

  private static String escape(String subject) {
    return URLEncoder.encode(subject, StandardCharsets.UTF_8).replace("+", "%20");
  }

  private @Nullable JsonNode call(String path, @Nullable JsonNode body, String expectedField) {
    Map<String, String> faults = new LinkedHashMap<>();
    String code = "unreachable";
    IOException cause = null;
    boolean worthRetrying = true;
    for (int round = 0;
        worthRetrying && round <= settings.getInt(RegistrySettings.RETRIES);
        round++) {
      backOff(round);
      worthRetrying = false;
      int first = preferred;
      for (int i = 0; i < servers.size(); i++) {
        int index = (first + i) % servers.size();
        Server server = servers.get(index);
        try {
          Http.Reply reply = send(server, path, body);
          boolean found = reply.status() == 200 && reply.body().hasNonNull(expectedField);
          if (found || isDefiniteNo(reply, body != null)) {
            preferred = index;
            return found ? reply.body() : null;
          }
          code = Integer.toString(reply.status());
          faults.put(server.url, describe(reply.status()));
          worthRetrying |= reply.status() >= 500 || reply.status() == 408 || reply.status() == 429;
        } catch (IOException e) {
          cause = e;
          faults.put(server.url, e.getClass().getSimpleName() + ": " + e.getMessage());
          worthRetrying = true;
        }
      }
    }
    List<String> each =
        faults.entrySet().stream().map(fault -> fault.getKey() + ": " + fault.getValue()).toList();
    throw new RegistryUnavailableException(
        code, "The schema registry is unavailable. " + String.join("; ", each), cause);
  }

  private Http.Reply send(Server server, String path, @Nullable JsonNode body) throws IOException {
    Map<String, String> headers = credentials.headers(server.userInfo);
    headers.put("Accept", MEDIA_TYPE + ", application/json");
    headers.put("Content-Type", MEDIA_TYPE);
    Http.Reply reply = http.send(server.url + path, headers, body == null ? null : body.toString());
    if (reply.status() == 401) {
      credentials.refused();
    }
    return reply;
  }

  /**
   * A 404 counts only in the registry's words (40401 to 40499); a proxy or a wrong path gives one
   * too.
   */
  private static boolean isDefiniteNo(Http.Reply reply, boolean sentSchema) {
    return (reply.status() == 404 && reply.body().path("error_code").asInt() / 100 == 404)
        || (sentSchema && (reply.status() == 409 || reply.status() == 422));
  }

  private static String describe(int status) {
    String advice =
        switch (status) {
          case 401 -> ", check the basic.auth.* or bearer.auth.* settings";
          case 403 -> ", these credentials lack permission for the subject";
          case 200, 301, 302, 307, 308, 404 ->
              ", which is not a registry's answer; check " + RegistrySettings.URL;
          default -> "";
        };
    return "HTTP " + status + advice;
  }

  private void backOff(int round) {
    if (round == 0) {
      return;
    }
    long ceiling =
        Math.min(
            settings.getInt(RegistrySettings.RETRY_MAX_WAIT),
            (long) settings.getInt(RegistrySettings.RETRY_WAIT) << Math.min(round - 1, 20));
    try {
      Thread.sleep(ThreadLocalRandom.current().nextLong(ceiling + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RegistryUnavailableException(
          "unreachable", "Interrupted while waiting for the schema registry", e);
    }
  }
}
