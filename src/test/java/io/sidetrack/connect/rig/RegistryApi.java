package io.sidetrack.connect.rig;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** A client for any schema registry that has Confluent's API. */
public record RegistryApi(String url) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public record Answer(int status, JsonNode json) {}

  public record Reference(String name, String subject, int version) {}

  /** The body of a request that registers a schema or looks it up. */
  public static Map<String, ?> schema(String type, String text, Reference... references) {
    return Map.of("schemaType", type, "schema", text, "references", List.of(references));
  }

  /** Registers a schema of the type AVRO, JSON or PROTOBUF, and returns its id. */
  public int register(String subject, String type, String text, Reference... references) {
    String path = "/subjects/" + URLEncoder.encode(subject, StandardCharsets.UTF_8) + "/versions";
    Answer answer = send(path, schema(type, text, references));
    if (answer.status != 200) {
      throw new IllegalStateException("The registry refused the schema: " + answer);
    }
    return answer.json.get("id").asInt();
  }

  /** Sends a POST, or a GET if the body is null. */
  public Answer send(String path, Object body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .header("Content-Type", "application/vnd.schemaregistry.v1+json");
    if (body != null) {
      request.POST(HttpRequest.BodyPublishers.ofString(JSON.valueToTree(body).toString()));
    }
    return Unchecked.get(
        () -> {
          HttpResponse<String> response =
              HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
          return new Answer(response.statusCode(), JSON.readTree(response.body()));
        });
  }
}
