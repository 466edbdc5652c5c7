package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs {@code sidetrack} against a cluster. */
public record Cli(String bootstrapServers) {
  /**
   * The option for a process that starts beside other tests. A new JVM with a small share of a
   * processor can need more than the default eight seconds for its first request to Kafka.
   */
  public static String longTimeoutOption() {
    return commandConfigOption(Map.of("default.api.timeout.ms", "60000"));
  }

  /** Writes these client settings to a file, and returns the option that names it. */
  public static String commandConfigOption(Map<String, String> settings) {
    Path file = Folders.scratch("client").resolve("client.properties");
    return "--command-config=" + Folders.write(file, settings);
  }

  /** How a command ended. */
  public record Run(int exit, String out, String err) {
    Run expect(int code) {
      assertThat(exit).as("exit code, after:%n%s%s", out, err).isEqualTo(code);
      return this;
    }

    public Run ok() {
      return expect(ExitCode.OK);
    }

    JsonNode json() {
      return JsonTrees.read(out);
    }

    /** The message of a command that must have failed with one line and no result. */
    String failure(int code) {
      expect(code);
      assertThat(out).isEmpty();
      assertThat(err).hasLineCount(1).startsWith("sidetrack: ").doesNotContain("--verbose");
      return err;
    }
  }

  static Cli of(Sandbox box) {
    return new Cli(box.broker().bootstrapServers());
  }

  /** In this JVM, which is much quicker than a process. */
  public Run run(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] line = line(arguments).toArray(String[]::new);
    int exit = Main.run(new PrintWriter(out), new PrintWriter(err), line);
    return new Run(exit, out.toString(), err.toString());
  }

  /** As {@code bin/sidetrack}, with no terminal. */
  public Run spawn(Map<String, String> environment, Object... arguments) {
    List<String> command = new ArrayList<>(line(arguments));
    command.add(0, Folders.PROJECT.resolve("bin/sidetrack").toString());
    Programs.Result result = Programs.run(command, environment);
    return new Run(result.exitCode(), result.out(), result.err());
  }

  private List<String> line(Object... arguments) {
    return Stream.concat(
            Arrays.stream(arguments).map(Object::toString),
            Stream.of("--bootstrap-server", bootstrapServers))
        .toList();
  }

  JsonNode status(String connector) {
    return run("status", connector, "--json").ok().json();
  }

  /** Waits until the connector has exactly these cases open. */
  public JsonNode awaitCases(DeployedConnector sink, int dead, int waiting) {
    // Until the journal exists, each status would search the journals of all other connectors.
    String prefix =
        sink.call("GET", "/config", null).path("sidetrack.topic.prefix").asText(sink.name());
    KafkaTestClient kafka = sink.worker().broker().kafka();
    sink.await().until(() -> kafka.count(TopicLayout.journalTopicOf(prefix)) > 0);
    return sink.await()
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> run("status", sink.name(), "--json"),
            run ->
                run.exit == ExitCode.OK
                    && run.json().path("dead").asInt() == dead
                    && run.json().path("waiting").asInt() == waiting
                    && run.json().path("retrying").asInt() == 0)
        .json();
  }
}
