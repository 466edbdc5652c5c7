package io.sidetrack.connect.conformance;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One wrapped connector, driven as its operator would: with the CLI and Connect's REST API. */
final class WrappedSink implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Short delays, which let a record pass through its retries within a check. */
  private static final Map<String, String> DEFAULTS =
      Map.of("sidetrack.retry.delays", "1s*2", "sidetrack.hold.backoff.max", "2s");

  /** The keys of a pasted config that would lead to another cluster or to other topics. */
  private static final Pattern DECIDED_BY_THE_SUITE =
      Pattern.compile(
          "name|topics(\\.regex)?|(consumer|producer|admin)\\.override\\..*|errors\\..*"
              + "|sidetrack\\.(ordering|kafka\\..*|topic\\..*|dlq\\.topic|events\\.topic)");

  private final DeployedConnector connector;
  private final Cli cli;
  private final Duration timeout;
  private final Map<String, String> plain = new LinkedHashMap<>(DEFAULTS);
  private boolean deployed;

  /** The connector has the name of its topic. */
  WrappedSink(Worker worker, String topic, Map<String, String> config, Duration timeout) {
    connector = worker.connector(topic);
    cli = new Cli(worker.broker().bootstrapServers());
    this.timeout = timeout;
    plain.putAll(config);
    plain.keySet().removeIf(DECIDED_BY_THE_SUITE.asMatchPredicate());
    plain.put("name", topic);
    plain.put("topics", topic);
  }

  DeployedConnector connector() {
    return connector;
  }

  /** Wraps the plain config with {@code sidetrack wrap}, and creates or changes the connector. */
  void deploy(String ordering) {
    Cli.Run wrap = cli.run("wrap", writeJson(plain), "--json", "--ordering", ordering);
    if (wrap.exit() != ExitCode.OK) {
      throw new Refusal("sidetrack wrap refused the config. %s", wrap.err().strip());
    }
    Map<String, String> wrapped =
        Unchecked.get(() -> JSON.readValue(wrap.out(), new TypeReference<>() {}));
    Map<String, String> errors = connector.worker().api().validate(wrapped);
    if (!errors.isEmpty()) {
      throw new Refusal("The worker refused the config. %s", errors);
    }
    deployed = true;
    connector.configure(wrapped);
  }

  /** Ends the check if the connector or one of its tasks has failed. */
  void throwIfFailed() {
    JsonNode status = connector.status();
    if (status.findValuesAsText("state").contains("FAILED")) {
      throw new Refusal(
          "The connector failed. %s",
          status.findValuesAsText("trace").stream()
              .flatMap(String::lines)
              .filter(line -> !line.startsWith("\t"))
              .distinct()
              .collect(Collectors.joining("\n")));
    }
  }

  /** The output of {@code sidetrack status}, or a missing node before the connector has started. */
  JsonNode status() {
    Cli.Run status = cli.run("status", connector.name(), "--json");
    return status.exit() == ExitCode.OK ? parse(status.out()) : JSON.missingNode();
  }

  /** The open cases, as {@code sidetrack list} prints them. */
  List<JsonNode> cases() {
    return parse(succeed("list", connector.name(), "--json")).valueStream().toList();
  }

  void skip(String address) {
    cli.run("skip", connector.name(), address, "--yes", "--wait", "0");
  }

  /**
   * Replays a dead letter with another value, by editing its export, and returns the outcome as
   * {@code sidetrack replay} prints it.
   */
  JsonNode replay(String address, String value, boolean allowStale) {
    JsonNode exported = parse(succeed("export", connector.name(), address));
    if (!exported.has("value")) {
      throw new CheckFailure("The dead letter %s has no open case to replay.", address);
    }
    ObjectNode edit = JSON.createObjectNode().put("id", address);
    if (exported.get("value").isTextual()) {
      edit.put("value", value);
    } else {
      // An export shows the payload of a value that is in JsonConverter's envelope.
      JsonNode tree = parse(value);
      boolean enveloped = tree.has("schema") && tree.has("payload");
      edit.set(
          "value", enveloped && !exported.get("value").has("schema") ? tree.get("payload") : tree);
    }
    List<Object> line =
        new ArrayList<>(List.of("replay", connector.name(), "--from-file", writeJson(edit)));
    line.addAll(List.of("--yes", "--json", "--wait", timeout.toSeconds() + "s"));
    if (allowStale) {
      line.add("--allow-stale");
    }
    Cli.Run replay = cli.run(line.toArray());
    if (replay.out().isBlank()) {
      throw new CheckFailure("sidetrack replay could not run. %s", replay.err().strip());
    }
    return parse(replay.out());
  }

  private String succeed(Object... arguments) {
    Cli.Run run = cli.run(arguments);
    if (run.exit() != ExitCode.OK) {
      throw new CheckFailure("sidetrack %s failed. %s", arguments[0], run.err().strip());
    }
    return run.out();
  }

  private static JsonNode parse(String json) {
    return Unchecked.get(() -> JSON.readTree(json));
  }

  private static Path writeJson(Object content) {
    Path file = Folders.scratch("conformance").resolve("input.json");
    return Unchecked.get(() -> Files.writeString(file, JSON.writeValueAsString(content)));
  }

  @Override
  public void close() {
    if (deployed && connector.worker().process().isAlive()) {
      connector.delete();
    }
  }
}
