package io.sidetrack.connect.cli.fleet;

import static io.sidetrack.connect.cli.fleet.PlainSinks.assertWrapped;
import static io.sidetrack.connect.cli.fleet.PlainSinks.awaitRows;
import static io.sidetrack.connect.cli.fleet.PlainSinks.configOf;
import static io.sidetrack.connect.cli.fleet.PlainSinks.stateOf;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.NeedsFewConnectors;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code bin/sidetrack wrap}, ended by a signal at an exact step of a change. */
@OnRig
@NeedsFewConnectors
class InterruptedFleetIT {
  private Sandbox box;
  private FleetCli cli;
  private String topic;
  private DeployedConnector sink;

  @BeforeEach
  void deploy(Sandbox sandbox) {
    box = sandbox;
    cli = FleetCli.of(SharedServers.worker());
    topic = box.topic("orders", 1);
    sink = box.deploy("first", PlainSinks.jdbc(box.database(), "first", topic));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/stop", "/config"})
  void aSecondRunFinishesWhatAKillLeftStopped(String step) throws Exception {
    wrapAndSignal(step, Process::destroyForcibly, sink.name());
    sink.await().until(() -> stateOf(sink).equals("STOPPED"));
    box.kafka().send(Order.goodRecords(topic, 1, 10));

    assertThat(cli.run("wrap", sink.name()).expect(ExitCode.OK).out())
        .contains("An interrupted run stopped it, and it goes back to running.");
    cli.apply("wrap", sink.name()).expect(ExitCode.OK);

    assertWrapped(sink);
    awaitRows(sink, box.database(), "first", 10);
    assertThat(cli.apply("wrap", sink.name()).column("result")).containsValue("skipped");
  }

  @Test
  void aSecondRunRollsBackWhatAKillLeftHolding() throws Exception {
    Map<String, String> before = configOf(sink);
    wrapAndSignal("/resume", Process::destroyForcibly, sink.name(), "--set=table=missing");
    box.kafka().send(Order.goodRecords(topic, 1, 10));

    assertThat(cli.apply("wrap", sink.name()).column("result")).containsValue("rolled-back");

    assertThat(configOf(sink)).isEqualTo(before);
    awaitRows(sink, box.database(), "first", 10);
  }

  @Test
  void aSecondRunRewindsToWhatTheKilledRunsConfigHasDeadLettered() throws Exception {
    String wrong = "--set=value.converter=org.apache.kafka.connect.converters.LongConverter";
    wrapAndSignal("/resume", Process::destroyForcibly, sink.name(), wrong);
    box.kafka().send(Order.goodRecords(topic, 1, 200));
    sink.awaitNoLag(topic);

    String unreachable = Cli.commandConfigOption(Map.of("security.protocol", "NONSENSE"));
    assertThat(cli.apply("wrap", sink.name(), unreachable).column("result"))
        .containsValue("unfinished");
    assertThat(cli.apply("wrap", sink.name()).column("result")).containsValue("rolled-back");

    awaitRows(sink, box.database(), "first", 200);
  }

  @Test
  void aSinkThatStartsAtTheEndMissesNothingThatComesBeforeTheSecondRun() throws Exception {
    Map<String, String> config = PlainSinks.jdbc(box.database(), "latest", topic);
    config.put("consumer.override.auto.offset.reset", "latest");
    DeployedConnector latest = box.deploy("latest", config);
    wrapAndSignal("/stop", Process::destroyForcibly, latest.name());
    latest.await().until(() -> stateOf(latest).equals("STOPPED") && latest.taskStates().isEmpty());
    box.kafka().send(Order.goodRecords(topic, 1, 10));

    cli.apply("wrap", latest.name()).expect(ExitCode.OK);

    awaitRows(latest, box.database(), "latest", 10);
  }

  @Test
  void aSecondRunResumesWhatItCanNoLongerWrap() throws Exception {
    wrapAndSignal("/stop", Process::destroyForcibly, sink.name());
    sink.await().until(() -> stateOf(sink).equals("STOPPED"));

    assertThat(cli.apply("wrap", sink.name(), "--set=value.converter=no.Such").column("result"))
        .containsValue("refused");

    sink.awaitRunning();
  }

  @Test
  void aTermSignalLetsThePresentConnectorFinishAndSparesTheNext() throws Exception {
    DeployedConnector next = box.deploy("next", PlainSinks.jdbc(box.database(), "next", topic));
    Map<String, String> before = configOf(next);

    String output = wrapAndSignal("/stop", Process::destroy, sink.name(), next.name());

    assertThat(output).contains("not tried: 1, wrapped: 1");
    assertWrapped(sink);
    assertThat(stateOf(sink)).isEqualTo("RUNNING");
    assertThat(configOf(next)).isEqualTo(before);
  }

  /** Returns what the process printed. */
  private String wrapAndSignal(String step, Consumer<Process> signal, String... arguments)
      throws Exception {
    Path output = Folders.scratch("wrap").resolve("output");
    try (RestRelay relay = new RestRelay(cli.url())) {
      CompletableFuture<Process> started = new CompletableFuture<>();
      relay.after(step, () -> signal.accept(started.join()));
      List<String> command =
          new ArrayList<>(
              List.of(
                  Folders.PROJECT.resolve("bin/sidetrack").toString(), "wrap", "--apply", "--yes"));
      command.addAll(cli.through(relay.url()).line(arguments));
      command.add(Cli.longTimeoutOption());
      Process process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
      box.own(process::destroyForcibly);
      started.complete(process);
      assertThat(process.waitFor(180, SECONDS)).isTrue();
      assertThat(process.exitValue()).as(Files.readString(output)).isGreaterThan(128);
    }
    box.mostlyWaitFromHere();
    return Files.readString(output);
  }
}
