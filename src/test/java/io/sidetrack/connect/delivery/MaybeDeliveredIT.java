package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.InsertingSinkConnector;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A sink that inserts meets real duplicate keys in PostgreSQL, some of them its own rows. */
@OnRig
class MaybeDeliveredIT {
  private Sandbox box;
  private String topic;
  private Cli cli;

  private Map<String, String> config(Sandbox sandbox) {
    box = sandbox;
    topic = box.topic("orders", 1);
    cli = new Cli(box.broker().bootstrapServers());
    Map<String, String> plain =
        ConnectorConfigs.sink(InsertingSinkConnector.class.getName(), topic);
    plain.put("connection.url", box.database().url());
    plain.put("connection.username", box.database().name());
    plain.put("connection.password", box.database().password());
    plain.put("table", topic);
    plain.put("consumer.override.session.timeout.ms", "6000");
    plain.put("consumer.override.heartbeat.interval.ms", "1000");
    return box.wrap(plain);
  }

  private void send(Order... orders) {
    box.kafka().send(Order.records(topic, List.of(orders)));
  }

  private String id(int offset) {
    return topic + "-0@" + offset;
  }

  /** For each of the first dead letters, whether it has the header. */
  private static List<Boolean> marks(DeployedConnector sink, int count) {
    return sink.awaitDeadLetters(count).stream()
        .map(letter -> letter.headers().lastHeader(HeaderNames.MAYBE_DELIVERED) != null)
        .toList();
  }

  @Test
  void aRowOfAHalfAppliedBatchIsMarkedAndEveryToolShowsIt(Sandbox sandbox) throws IOException {
    Map<String, String> config = config(sandbox);
    Order.createTable(box.database(), topic);
    send(Order.good(1), Order.bad(2));
    DeployedConnector sink = box.deploy(config);
    sink.awaitDeadLetters(2);
    send(Order.good(1));

    assertThat(marks(sink, 3))
        .as("its own row, bad data, and a real duplicate")
        .containsExactly(true, false, false);
    assertThat(box.database().count(topic)).isEqualTo(1);
    cli.awaitCases(sink, 3, 0);
    assertThat(cli.run("show", sink.name(), id(0)).ok().out()).contains("Maybe delivered");
    assertThat(cli.run("show", sink.name(), id(2)).ok().out()).doesNotContainIgnoringCase("maybe");
    assertThat(cli.run("list", sink.name()).ok().out()).containsOnlyOnce("maybe-delivered");
    JsonNode listed =
        new ObjectMapper().readTree(cli.run("list", sink.name(), "--json").ok().out());
    assertThat(listed.findValuesAsText("maybeDelivered")).containsExactly("true", "false", "false");
    try (ConsoleProcess console = ConsoleProcess.start(box.broker(), "a-token-of-this-test")) {
      String cases = "/connectors/" + sink.name() + "/cases";
      assertThat(console.get(cases).ok().findValuesAsText("maybeDelivered"))
          .containsExactlyInAnyOrder("true", "false", "false");
      assertThat(console.get(cases + "/" + id(0)).ok().at("/open/maybeDelivered").asBoolean())
          .isTrue();
    }

    cli.run("replay", sink.name(), id(0), "--allow-stale", "--yes");
    sink.awaitDeadLetters(4);
    cli.run("replay", sink.name(), id(2), "--allow-stale", "--yes");
    assertThat(marks(sink, 5).subList(3, 5)).as("after a replay").containsExactly(true, false);
  }

  @Test
  void aRecordThatWaitedForAFailedStartIsNotMarked(Sandbox sandbox) {
    Map<String, String> config = config(sandbox);
    send(Order.good(1));
    DeployedConnector sink = box.deploy(config);
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.restartTask(0);
    box.mostlyWaitFromHere();

    Order.createTable(box.database(), "staged");
    box.database().execute("INSERT INTO staged VALUES (1, 'someone else', 5, null)");
    box.database().execute("ALTER TABLE staged RENAME TO " + topic);

    assertThat(marks(sink, 1)).containsExactly(false);
  }

  @Test
  void aRecordThatACrashRepeatsIsMarked(Sandbox sandbox) {
    Map<String, String> config = config(sandbox);
    Order.createTable(box.database(), topic);
    config.put("delegate.hang", "true");
    Worker worker = box.own(Worker.on(box.broker()).standalone().start());
    DeployedConnector first = box.deploy(worker, "sink", config);
    send(Order.good(1));
    first.await().until(() -> box.database().count(topic) == 1);

    worker.process().kill();
    worker.start();
    config.remove("delegate.hang");
    DeployedConnector sink = worker.deploy(first.name(), config);
    box.mostlyWaitFromHere();
    sink.awaitDeadLetters(1);
    send(Order.good(1));

    assertThat(marks(sink, 2)).containsExactly(true, false);
  }
}
