package io.sidetrack.connect.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Throwables;
import io.sidetrack.connect.format.registry.SslStores;
import io.sidetrack.connect.text.Quoting;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends JSON requests to a worker, with TLS and basic authentication, and turns each failure into a
 * message that names the fix. It follows no redirect, which could carry the credentials to another
 * host.
 */
final class ConnectHttpClient {
  static final String USER_INFO = "basic.auth.user.info";

  private static final Logger log = LoggerFactory.getLogger(ConnectHttpClient.class);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
  private static final long RETRY_BACKOFF_MS = 250;
  private static final int MAX_MESSAGE_CHARACTERS = 600;

  private final String baseUrl;
  private final @Nullable String authorization;
  private final HttpClient http;
  private final Duration patience;

  /** Until Connect has answered once, a request with no answer means a wrong URL, not a restart. */
  private volatile boolean answered;

  ConnectHttpClient(String url, Map<String, String> settings, Duration patience) {
    URI uri = parseUrl(url.strip());
    String authority = uri.getRawAuthority();
    baseUrl =
        uri.getScheme().toLowerCase(Locale.ROOT)
            + "://"
            + authority.substring(authority.lastIndexOf('@') + 1)
            + uri.getRawPath().replaceFirst("(/connectors)?/*$", "");
    String userInfo = settings.getOrDefault(USER_INFO, uri.getUserInfo());
    if (userInfo != null && !userInfo.contains(":")) {
      throw new ConfigException("Give Connect's credentials as user:password.");
    }
    authorization =
        userInfo == null
            ? null
            : "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8));
    http =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(CONNECT_TIMEOUT)
            .sslContext(SslStores.createContext("", settings))
            .build();
    this.patience = patience;
  }

  /** The error leaves out the URL, which may hold a password. */
  private static URI parseUrl(String url) {
    try {
      URI uri = new URI(url);
      if (uri.getHost() != null
          && uri.getRawQuery() == null
          && !uri.getRawPath().contains("@")
          && String.valueOf(uri.getScheme()).matches("(?i)https?")) {
        return uri;
      }
    } catch (URISyntaxException e) {
      log.debug("Connect's URL does not parse at character {}", e.getIndex());
    }
    throw new ConfigException(
        "Connect's URL must be like http://host:8083 or https://host:8443. If the host's name has an"
            + " underscore, give its IP address.");
  }

  String baseUrl() {
    return baseUrl;
  }

  /**
   * Sends a request, and returns the answer's body. The request is repeated while the cluster
   * rebalances or its worker restarts, so it must be idempotent.
   */
  JsonNode send(String method, String path, @Nullable Object body) {
    long deadline = System.nanoTime() + patience.toNanos();
    try {
      while (true) {
        try {
          return sendOnce(method, path, body);
        } catch (ConnectRestException e) {
          if (!isTemporary(e) || System.nanoTime() - deadline > 0) {
            throw e;
          }
          log.debug("Repeating {} {}, which ended with the status {}", method, path, e.status());
          MILLISECONDS.sleep(RETRY_BACKOFF_MS);
        }
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** A worker answers 500 if it cannot forward a request to the leader, or times out. */
  private boolean isTemporary(ConnectRestException e) {
    return switch (e.status()) {
      case ConnectRestException.NO_ANSWER, 502, 503, 504 -> answered;
      case 409 -> true;
      case 500 -> String.valueOf(e.getMessage()).matches("(?i).*(rebalanc|forward|timed out).*");
      default -> false;
    };
  }

  private JsonNode sendOnce(String method, String path, @Nullable Object body)
      throws InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(baseUrl + path))
            .timeout(patience)
            .header("Accept", "application/json")
            .header("Content-Type", "application/json")
            .method(
                method,
                body == null
                    ? BodyPublishers.noBody()
                    : BodyPublishers.ofString(JSON.valueToTree(body).toString()));
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    HttpResponse<String> response;
    try {
      response = http.send(request.build(), BodyHandlers.ofString(UTF_8));
    } catch (IOException e) {
      throw new ConnectRestException(ConnectRestException.NO_ANSWER, describe(e), e);
    }
    JsonNode json = parseOrMissing(response.body());
    int status = response.statusCode();
    if (status >= 300 || (json.isMissingNode() && !response.body().isBlank())) {
      throw new ConnectRestException(status, describe(method + ' ' + path, status, json), null);
    }
    answered = true;
    return json;
  }

  private static JsonNode parseOrMissing(String body) {
    try {
      return JSON.readTree(body);
    } catch (JsonProcessingException notJson) {
      return MissingNode.getInstance();
    }
  }

  private String describe(IOException e) {
    Throwable root = Throwables.getRootCause(e);
    String reason = requireNonNullElse(root.getMessage(), e.getClass().getSimpleName());
    if (Throwables.getCausalChain(e).stream().anyMatch(SSLException.class::isInstance)) {
      return ("TLS with Connect at %s failed: %s. Check that the worker speaks https there, and"
              + " the ssl.truststore.* and ssl.keystore.* settings in --connect-config FILE.")
          .formatted(baseUrl, Quoting.oneLine(reason));
    }
    return ("Connect at %s does not answer (%s). Check the URL, and whether the worker wants https"
            + " or a client certificate.")
        .formatted(
            baseUrl, e instanceof HttpTimeoutException ? "timed out" : Quoting.oneLine(reason));
  }

  private String describe(String request, int status, JsonNode body) {
    if (status == 401 || status == 403) {
      return "Connect at %s refuses %s with HTTP %d. Put %s=USER:PASSWORD, of a user who may do that, in --connect-config FILE."
          .formatted(baseUrl, request, status, USER_INFO);
    }
    String message = body.path("message").textValue();
    return message == null
        ? "%s answers %s with HTTP %d, and not as Connect would. Give the URL of a worker's REST API."
            .formatted(baseUrl, request, status)
        : "Connect refuses %s with HTTP %d: %s"
            .formatted(request, status, Quoting.oneLine(message, MAX_MESSAGE_CHARACTERS));
  }
}
