package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * {@code bin/sidetrack console} on a free port unless one is given, and a client for its routes.
 */
public final class ConsoleProcess implements AutoCloseable {
  private static final Pattern LINK = Pattern.compile("(?m)^(http://[^/]+)/(?:#token=(\\w+))?$");
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpClient http = HttpClient.newHttpClient();
  public final ChildProcess process;
  final String link;
  final String origin;
  final String token;

  public record Answer(int status, JsonNode json) {
    public JsonNode ok() {
      if (status != 200) {
        throw new AssertionError("HTTP " + status + ": " + json);
      }
      return json;
    }

    String error() {
      return status + " " + json.path("error").asText();
    }
  }

  /** With an empty token, the console makes its own. */
  public ConsoleProcess(Broker broker, String chosenToken, String javaOptions, String... options) {
    List<String> command = new ArrayList<>();
    command.addAll(
        List.of("env", "SIDETRACK_CONSOLE_TOKEN=" + chosenToken, "SIDETRACK_OPTS=" + javaOptions));
    command.addAll(List.of(Folders.PROJECT.resolve("bin/sidetrack").toString(), "console"));
    command.addAll(
        List.of("--bootstrap-server", broker.bootstrapServers(), Cli.longTimeoutOption()));
    if (Stream.of(options).noneMatch(option -> option.startsWith("--port"))) {
      command.addAll(List.of("--port", "0"));
    }
    command.addAll(List.of(options));
    process = new ChildProcess("console", command);
    process.start(() -> LINK.matcher(process.log()).find());
    MatchResult printed = LINK.matcher(process.log()).results().findFirst().orElseThrow();
    link = printed.group();
    origin = printed.group(1);
    token = requireNonNullElse(printed.group(2), chosenToken);
  }

  public static ConsoleProcess start(Broker broker, String chosenToken, String... options) {
    return new ConsoleProcess(
        broker, chosenToken, String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS), options);
  }

  public Answer get(String path) {
    return send(request(path).GET());
  }

  public Answer post(String path, Object body) {
    String json = JSON.valueToTree(body).toString();
    return send(request(path).POST(HttpRequest.BodyPublishers.ofString(json)));
  }

  /** Confirms a plan, and returns the job's progress once it has ended. */
  public JsonNode carryOut(JsonNode plan, boolean allowStale) {
    String job = "/jobs/" + plan.get("id").asText();
    post(job + "/start", Map.of("by", "on-call", "allowStale", allowStale)).ok();
    return Wait.upTo(Duration.ofMinutes(5))
        .until(() -> get(job).ok().get("progress"), now -> !now.get("running").asBoolean());
  }

  private HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(origin + "/api" + path))
        .header("Authorization", "Bearer " + token);
  }

  private Answer send(HttpRequest.Builder request) {
    return Unchecked.get(
        () -> {
          HttpResponse<String> response =
              http.send(request.build(), HttpResponse.BodyHandlers.ofString());
          return new Answer(response.statusCode(), JSON.readTree(response.body()));
        });
  }

  @Override
  public void close() {
    process.close();
  }
}
