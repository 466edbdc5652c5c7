package io.sidetrack.connect.cases;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium's events insert row 1, truncate the table, and insert row 2. */
@OnRig
class TruncateIT {
  private static final String ROW =
      """
      "type":"struct","optional":true,"name":"shop.orders.Value","fields":[{"field":"id","type":"int64"}]""";
  private static final String EVENT =
      """
      {"schema":{"type":"struct","name":"shop.orders.Envelope","fields":[
        {"field":"before",%1$s},{"field":"after",%1$s},{"field":"op","type":"string"}]},
       "payload":{"before":null,"after":%2$s,"op":"%3$s"}}""";

  private Sandbox box;
  private Database database;
  private String topic;

  @BeforeEach
  void sendEvents(Sandbox box) {
    this.box = box;
    database = box.database();
    topic = box.topic("orders", 1);
    database.execute("CREATE TABLE " + topic + " (id bigint PRIMARY KEY)");
    box.kafka()
        .send(
            List.of(
                insert(1),
                KafkaTestClient.record(topic, null, EVENT.formatted(ROW, "null", "t")),
                insert(2)));
  }

  private ProducerRecord<byte[], byte[]> insert(long id) {
    return KafkaTestClient.record(
        topic, Order.good(id).structKey(), EVENT.formatted(ROW, "{\"id\":" + id + "}", "c"));
  }

  private DeployedConnector deploy(String ordering) {
    Map<String, String> config = ConnectorConfigs.debeziumWithDeletes(database, topic);
    config.put("truncate.enabled", "true");
    config.put("sidetrack.ordering", ordering);
    config.put("sidetrack.retry.delays", "1s*1000");
    return box.deploy(box.wrap(config));
  }

  private void assertOnlyRowTwoIsLeft(DeployedConnector sink) {
    sink.awaitNoLag(topic);
    new CaseInspector(sink).awaitNone();
    assertThat(database.column("SELECT id FROM " + topic)).containsExactly("2");
    assertThat(sink.deadLetters()).isEmpty();
  }

  private void refuseTruncates(String sqlState) {
    database.execute(
        """
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN RAISE 'Refused' USING ERRCODE = '%s'; END $$;
        CREATE TRIGGER refuse BEFORE TRUNCATE ON %s EXECUTE FUNCTION refuse()"""
            .formatted(sqlState, topic));
  }

  @ParameterizedTest
  @CsvSource({"key, P0001", "strict, 23503", "key, 55P03"})
  void whenTheTruncateIsRefusedForAWhile(String ordering, String sqlState) {
    refuseTruncates(sqlState);
    DeployedConnector sink = deploy(ordering);
    assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).id())
        .isEqualTo(new RecordAddress(topic, 0, 1));
    assertThat(database.column("SELECT id FROM " + topic)).containsExactly("1");

    database.execute("DROP TRIGGER refuse ON " + topic);
    assertOnlyRowTwoIsLeft(sink);
  }

  @ParameterizedTest
  @ValueSource(strings = {RowRefusalTrigger.RETRIABLE, RowRefusalTrigger.UNKNOWN, "55P03"})
  void whenRowOneIsRefusedForAWhile(String sqlState) {
    RowRefusalTrigger refusals = new RowRefusalTrigger(database, topic, "id::text");
    refusals.refuse("1", sqlState);
    DeployedConnector sink = deploy("key");
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(database.count(topic)).isZero();

    refusals.acceptAll();
    assertOnlyRowTwoIsLeft(sink);
  }

  @ParameterizedTest
  @ValueSource(strings = {"key", "strict"})
  void aSkippedTruncateIsADeadLetterThatAPlainReplayLeavesAlone(String ordering) {
    refuseTruncates("42501");
    DeployedConnector sink = deploy(ordering);
    RecordAddress truncate = sink.awaitEvent(Event.Type.HOLD_BEGAN).id();
    Cli cli = new Cli(box.broker().bootstrapServers());

    cli.run("skip", sink.name(), truncate, "--yes", "--reason", "keep the rows").ok();

    sink.awaitNoLag(topic);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic).subList(1, 2));

    database.execute("DROP TRIGGER refuse ON " + topic);
    Cli.Run replay = cli.run("replay", sink.name(), truncate, "--yes");
    assertThat(replay.out() + replay.err()).contains("--allow-stale");
    assertThat(database.column("SELECT id FROM " + topic)).containsExactlyInAnyOrder("1", "2");
  }
}
