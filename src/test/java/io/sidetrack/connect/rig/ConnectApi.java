package io.sidetrack.connect.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;

/**
 * A worker's REST API.
 *
 * @param login {@code user:password} for basic authentication, or null
 */
public record ConnectApi(String url, String login) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public ConnectApi(String url) {
    this(url, null);
  }

  /** A reply of any status. */
  public record Reply(int status, String body) {
    public JsonNode json() {
      return Unchecked.get(() -> JSON.readTree(body));
    }

    private boolean isRebalancing() {
      return status == 409 || (status == 500 && body.contains("rebalance"));
    }
  }

  /** Sends one request. The body is anything that Jackson can write, or null. */
  public Reply send(String method, String path, Object body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .timeout(Wait.DEFAULT_TIMEOUT)
            .header("Content-Type", "application/json")
            .method(
                method,
                body == null
                    ? BodyPublishers.noBody()
                    : BodyPublishers.ofString(JSON.valueToTree(body).toString()));
    if (login != null) {
      request.header(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }
    HttpResponse<String> reply =
        Unchecked.get(() -> HTTP.send(request.build(), BodyHandlers.ofString()));
    return new Reply(reply.statusCode(), reply.body());
  }

  /**
   * Sends a request, repeats it while the cluster is rebalancing, and throws unless it succeeds.
   */
  public JsonNode call(String method, String path, Object body) {
    Reply reply = Wait.patiently().until(() -> send(method, path, body), r -> !r.isRebalancing());
    if (reply.status() >= 300) {
      throw new IllegalStateException(method + " " + path + ": " + reply);
    }
    return reply.json();
  }

  public JsonNode get(String path) {
    return call("GET", path, null);
  }

  /** The errors that validation finds, by key. */
  public Map<String, String> validate(Map<String, String> config) {
    Map<String, String> named = new TreeMap<>(config);
    named.putIfAbsent("name", "unnamed");
    String path = "/connector-plugins/" + config.get("connector.class") + "/config/validate";
    Map<String, String> errors = new TreeMap<>();
    for (JsonNode entry : call("PUT", path, named).path("configs")) {
      String key = entry.at("/value/name").asText();
      entry.at("/value/errors").forEach(e -> errors.merge(key, e.asText(), (a, b) -> a + "\n" + b));
    }
    return errors;
  }
}
