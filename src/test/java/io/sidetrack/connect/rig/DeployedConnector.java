package io.sidetrack.connect.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.letter.event.Event;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.awaitility.core.ConditionFactory;

/** One connector, controlled through the REST API of one worker. */
public record DeployedConnector(Worker worker, String name) {
  private static final Pattern LOG_ENTRY_START = Pattern.compile("(?m)^\\d\\d:\\d\\d:\\d\\d\\.");

  public void configure(Map<String, String> config) {
    call("PUT", "/config", config);
  }

  public void pause() {
    call("PUT", "/pause", null);
    await().until(() -> allAre("PAUSED"));
  }

  public void resume() {
    call("PUT", "/resume", null);
    awaitRunning();
  }

  public void stop() {
    call("PUT", "/stop", null);
    await().until(() -> status().findValuesAsText("state").equals(List.of("STOPPED")));
  }

  /** The body of a request that alters a sink's offset. */
  public static Map<String, ?> offsets(String topic, int partition, long offset) {
    return Map.of(
        "offsets",
        List.of(
            Map.of(
                "partition", Map.of("kafka_topic", topic, "kafka_partition", partition),
                "offset", Map.of("kafka_offset", offset))));
  }

  public void restartTask(int task) {
    call("POST", "/tasks/" + task + "/restart", null);
  }

  public void delete() {
    call("DELETE", "", null);
  }

  /** Sends a request to a path under this connector's URL, such as {@code /offsets}. */
  public JsonNode call(String method, String path, Object body) {
    return worker.api().call(method, path() + path, body);
  }

  /** The REST API's status document, which has no states until the connector has started. */
  public JsonNode status() {
    return worker.api().send("GET", path() + "/status", null).json();
  }

  public List<String> taskStates() {
    return status().path("tasks").findValuesAsText("state");
  }

  /**
   * Returns a wait that fails at once, with the stack trace, if the connector or one of its tasks
   * fails.
   */
  public ConditionFactory await() {
    return Wait.patiently().failFast(this::throwIfFailed);
  }

  public DeployedConnector awaitRunning() {
    await().alias(name + " is running").until(() -> allAre("RUNNING"));
    return this;
  }

  /** Waits until every record now in the topics is committed. */
  public void awaitNoLag(String... topics) {
    await().alias(name + " has no lag").until(() -> lag(topics), lag -> lag == 0);
  }

  public long lag(String... topics) {
    return Arrays.stream(topics).mapToLong(topic -> kafka().lag(group(), topic)).sum();
  }

  public String group() {
    return "connect-" + name;
  }

  /** The DLQ's default name. */
  public String dlq() {
    return name + "-dlq";
  }

  public List<ConsumerRecord<byte[], byte[]>> deadLetters() {
    return kafka().read(dlq());
  }

  /** Waits until the DLQ has at least {@code count} records, and returns all of them. */
  public List<ConsumerRecord<byte[], byte[]>> awaitDeadLetters(int count) {
    await().alias("dead letters in " + dlq()).until(() -> kafka().count(dlq()), n -> n >= count);
    return deadLetters();
  }

  /** The events of one type in the default events topic. */
  public List<Event> events(Event.Type type) {
    String topic = name + "-events";
    if (kafka().count(topic) == 0) {
      return List.of();
    }
    return kafka().read(topic).stream()
        .map(record -> Event.read(record.value()))
        .filter(event -> event.type() == type)
        .toList();
  }

  /** Waits for the first event of that type. */
  public Event awaitEvent(Event.Type type) {
    return await().alias(type + " event").until(() -> events(type), e -> !e.isEmpty()).get(0);
  }

  /** The entries in this worker's log that name this connector, with their stack traces. */
  public String log() {
    // The shared worker's log has many megabytes and is polled, so only the hits are parsed.
    String log = worker.process().log();
    Matcher entryStart = LOG_ENTRY_START.matcher(log);
    StringBuilder entries = new StringBuilder();
    int end = 0;
    for (int hit = log.indexOf(name); hit >= 0; hit = log.indexOf(name, end)) {
      int start = log.lastIndexOf('\n', hit) + 1;
      while (start > end && !entryStart.region(start, log.length()).lookingAt()) {
        start = log.lastIndexOf('\n', start - 2) + 1;
      }
      end = entryStart.find(hit + 1) ? entryStart.start() : log.length();
      entries.append(log, start, end);
    }
    return entries.toString();
  }

  private String path() {
    return "/connectors/" + URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }

  private boolean allAre(String state) {
    List<String> states = status().findValuesAsText("state");
    return states.size() > 1 && states.stream().allMatch(state::equals);
  }

  private void throwIfFailed() {
    JsonNode status = status();
    if (status.findValuesAsText("state").contains("FAILED")) {
      throw new AssertionError(name + " failed: " + status.findValuesAsText("trace"));
    }
  }

  private KafkaTestClient kafka() {
    return worker.broker().kafka();
  }
}
