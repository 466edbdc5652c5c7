package io.sidetrack.connect.conformance;

import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.TcpRelay;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The part of a sink's target that one topic is written to, such as a table or an index. */
final class Target implements AutoCloseable {
  private static final Pattern ID_AND_VERSION =
      Pattern.compile("[^\\d-]*(\\d{1,18})[^\\d-]+(-?\\d{1,18})\\D*");

  private final SinkDescription sink;
  private final String topic;
  private final @Nullable TcpRelay relay;

  Target(SinkDescription sink, String topic) {
    this.sink = sink;
    this.topic = topic;
    relay = sink.target() == null ? null : new TcpRelay(sink.target());
  }

  /** The values of the suite's placeholders in the sink's config. */
  Map<String, String> placeholders() {
    return relay == null
        ? Map.of(Placeholders.TOPIC, topic)
        : Map.of(Placeholders.TOPIC, topic, Placeholders.TARGET, relay.address());
  }

  void prepare() {
    run("prepare", sink.commands().prepare());
  }

  /** Returns the version that each id has. Of several lines with one id, the last counts. */
  Map<Long, Long> read() {
    Map<Long, Long> versions = new HashMap<>();
    for (String line : run("read", sink.commands().read()).lines().toList()) {
      Matcher row = ID_AND_VERSION.matcher(line);
      if (row.matches()) {
        versions.put(Long.valueOf(row.group(1)), Long.valueOf(row.group(2)));
      } else if (!line.isBlank()) {
        throw new CheckFailure(
            "commands.read must print an id and a version on each line, but printed: %s", line);
      }
    }
    return versions;
  }

  /** Begins an outage, with the description's command if it has one. */
  void stop() {
    if (sink.commands().stop() != null) {
      run("stop", sink.commands().stop());
    } else if (relay.wasUsed()) {
      relay.cut();
    } else {
      throw new CheckFailure(
          "The sink has never connected to {{TARGET}}, so the suite cannot cut it off. Give"
              + " commands.stop and commands.start.");
    }
  }

  /** Ends the outage. */
  void start() {
    if (sink.commands().start() != null) {
      run("start", sink.commands().start());
    } else {
      relay.restore();
    }
  }

  private String run(String name, @Nullable String command) {
    if (command == null) {
      return "";
    }
    Map<String, String> environment = new HashMap<>(sink.variables());
    environment.put(Placeholders.TOPIC, topic);
    Programs.Result result =
        Programs.run(
            List.of("sh", "-ec", "cd \"$0\"; " + command, sink.file().getParent().toString()),
            environment);
    if (result.exitCode() != 0) {
      throw new CheckFailure(
          "commands.%s exited with %d. %s", name, result.exitCode(), result.err().strip());
    }
    return result.out();
  }

  @Override
  public void close() {
    if (relay != null) {
      relay.close();
    }
    run("clean", sink.commands().clean());
  }
}
