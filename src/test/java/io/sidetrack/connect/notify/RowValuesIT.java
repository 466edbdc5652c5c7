package io.sidetrack.connect.notify;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.NotifySinkConnector;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Worker;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

/** PostgreSQL's errors quote the row. These tests follow one customer's name. */
@OnRig
class RowValuesIT {
  private static final String NAME = "Lovelace";

  /** A duplicate, a check, a missing parent, a cast, a trigger's own words, and an outage. */
  private static final String SCHEMA =
      """
      CREATE TABLE amounts (amount bigint PRIMARY KEY);
      INSERT INTO amounts VALUES (-1), (1), (3), (4), (5);
      ALTER TABLE %1$s ADD UNIQUE (customer), ADD FOREIGN KEY (amount) REFERENCES amounts;
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.amount = 3 THEN PERFORM NEW.customer::int; END IF;
        IF NEW.amount = 4 THEN RAISE '%% is barred', NEW.customer USING ERRCODE = '22000'; END IF;
        IF NEW.amount = 5 THEN RAISE 'no room for %%', NEW.customer USING ERRCODE = '53100'; END IF;
        RETURN NEW;
      END $$;
      CREATE TRIGGER refuse BEFORE INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION refuse();
      """;

  @Test
  void theyReachNoEventOrNotification(Sandbox box) {
    DeployedConnector sink = failInEveryWay(box, SharedServers.worker(), Map.of());
    String events = sink.name() + "-events";
    WebhookServer hook = box.own(new WebhookServer().start());
    Map<String, String> config =
        NotifySamples.settings("routes.ops.webhook.url", hook.url(), "digest.window", "1s");
    config.put("digest.interval", "0");
    config.put("connector.class", NotifySinkConnector.class.getName());
    config.put("topics", events);
    box.deploy("notify", config).awaitNoLag(events);

    assertThat(sink.deadLetters())
        .as("by default a dead letter's headers do quote the row")
        .filteredOn(deadLetter -> !"23503".equals(DeadLetterChecks.code(deadLetter)))
        .allSatisfy(
            deadLetter -> assertThat(DeadLetterChecks.rootCause(deadLetter)).contains(NAME));
    assertThat(everythingIn(box, events)).doesNotContain(NAME);
    assertThat(hook.accepted().toString())
        .contains("23505", "23514", "23503", "22P02", "22000", "53100", "hold-began", "hold-ended")
        .doesNotContain(NAME);
  }

  @Test
  void theSettingKeepsThemOutOfHeadersAndLogs(Sandbox box) {
    Worker worker = box.own(Worker.on(box.broker()).start());
    // The sink logs its errors itself. The manual says to turn these off.
    for (String logger : List.of("io.debezium", "org.hibernate")) {
      worker.api().call("PUT", "/admin/loggers/" + logger, Map.of("level", "FATAL"));
    }
    DeployedConnector sink =
        failInEveryWay(box, worker, Map.of("sidetrack.errors.include.values", "false"));

    for (String topic : List.of(sink.dlq(), sink.name() + "-retry-1")) {
      assertThat(headersIn(box, topic)).contains("23503").doesNotContain(NAME);
    }
    assertThat(everythingIn(box, sink.name() + "-journal")).doesNotContain(NAME);
    assertThat(everythingIn(box, sink.name() + "-events")).doesNotContain(NAME);
    assertThat(worker.process().log()).contains("23514", "53100").doesNotContain(NAME);
  }

  private static DeployedConnector failInEveryWay(
      Sandbox box, Worker worker, Map<String, String> more) {
    String topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    box.database().execute(SCHEMA.formatted(topic));
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(box.database(), topic));
    config.put("sidetrack.retry.delays", "100ms");
    config.putAll(more);
    DeployedConnector sink = box.deploy(worker, "sink", config);

    box.kafka().send(new Order(1, NAME, 1).record(topic));
    sink.awaitNoLag(topic);
    box.kafka().send(new Order(2, NAME, 1).record(topic));
    box.kafka().send(KafkaTestClient.record(topic, NAME, NAME));
    box.kafka().send(Stream.of(-1, 2, 3, 4).map(amount -> order(amount).record(topic)).toList());
    sink.awaitDeadLetters(6);

    box.kafka().send(order(5).record(topic));
    awaitDiskFull(sink, Event.Type.HOLD_BEGAN);
    box.database().execute("DROP TRIGGER refuse ON " + topic);
    awaitDiskFull(sink, Event.Type.HOLD_ENDED);
    return sink;
  }

  private static void awaitDiskFull(DeployedConnector sink, Event.Type type) {
    sink.await()
        .until(() -> sink.events(type).stream().anyMatch(e -> e.cause().code().equals("53100")));
  }

  private static Order order(int amount) {
    return new Order(100 + amount, NAME + amount, amount);
  }

  private static String headersIn(Sandbox box, String topic) {
    return box.kafka().read(topic).stream()
        .flatMap(record -> StreamSupport.stream(record.headers().spliterator(), false))
        .map(header -> KafkaTestClient.text(header.value()))
        .collect(joining("\n"));
  }

  private static String everythingIn(Sandbox box, String topic) {
    return box.kafka().read(topic).stream()
        .map(record -> KafkaTestClient.text(record.key()) + KafkaTestClient.text(record.value()))
        .collect(joining("\n", headersIn(box, topic), ""));
  }
}
