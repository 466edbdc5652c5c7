package io.sidetrack.connect.rest;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.config.WrapperClass;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What Connect says about one connector.
 *
 * @param type {@code sink}, {@code source} or {@code unknown}
 * @param config the config as it was submitted, with config providers' references unresolved. It
 *     may hold secrets.
 * @param trace the stack trace of a connector that has failed
 */
public record ConnectorInfo(
    String name,
    String type,
    Map<String, String> config,
    State state,
    @Nullable String trace,
    List<Task> tasks) {

  /** The state of a connector or a task. */
  public enum State {
    /** No worker runs it at present, or Connect gave a state that is not listed here. */
    UNASSIGNED,
    RUNNING,
    PAUSED,
    STOPPED,
    FAILED,
    RESTARTING;

    static State parse(String text) {
      return Arrays.stream(values())
          .filter(state -> state.name().equals(text))
          .findFirst()
          .orElse(UNASSIGNED);
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The status of one task.
   *
   * @param trace the stack trace of a task that has failed
   */
  public record Task(int id, State state, String workerId, @Nullable String trace) {
    /** Why the task has failed, or null unless it has. */
    public @Nullable String error() {
      return errorOf(state, trace);
    }
  }

  /** Combines the answers to {@code GET /connectors/NAME} and {@code /connectors/NAME/status}. */
  static ConnectorInfo of(String name, JsonNode info, JsonNode status) {
    Map<String, String> config = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> setting : info.path("config").properties()) {
      if (!setting.getValue().isNull()) {
        config.put(setting.getKey(), setting.getValue().asText());
      }
    }
    List<Task> tasks = new ArrayList<>();
    for (JsonNode task : status.path("tasks")) {
      tasks.add(
          new Task(
              task.path("id").asInt(),
              State.parse(task.path("state").asText()),
              task.path("worker_id").asText(),
              task.path("trace").textValue()));
    }
    return new ConnectorInfo(
        name,
        info.path("type").asText("unknown"),
        Collections.unmodifiableMap(config),
        State.parse(status.at("/connector/state").asText()),
        status.at("/connector/trace").textValue(),
        List.copyOf(tasks));
  }

  /** Why the connector itself has failed, or null unless it has. */
  public @Nullable String error() {
    return errorOf(state, trace);
  }

  /**
   * The first line of a trace, and that of its first cause. For most failures, the worker's own
   * first line says only that the task is exiting.
   */
  private static @Nullable String errorOf(State state, @Nullable String trace) {
    if (state != State.FAILED) {
      return null;
    }
    List<String> lines = Objects.toString(trace, "").lines().toList();
    if (lines.isEmpty()) {
      return "Connect gives no reason.";
    }
    return lines.stream()
        .filter(line -> line.startsWith("Caused by: "))
        .findFirst()
        .map(cause -> lines.get(0) + " " + cause)
        .orElse(lines.get(0));
  }

  public boolean isWrapped() {
    return WrapperClass.isNamedIn(config);
  }

  /** Leaves out the config, which may hold secrets. */
  @Override
  public String toString() {
    return "ConnectorInfo[" + name + ", " + state + "]";
  }
}
