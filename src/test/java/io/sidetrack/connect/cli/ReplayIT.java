package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import io.sidetrack.connect.triage.admin.PurgePlanner;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The commands against a wrapped Debezium sink and PostgreSQL. */
@OnRig
class ReplayIT {
  private static final String MAKE_POSITIVE = "amount=-value.amount";

  private Sandbox box;
  private Cli cli;
  private String topic;

  @BeforeEach
  void createTopic(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    topic = box.topic("orders", 1);
  }

  private DeployedConnector deploy(String ordering, Order... orders) {
    Order.createTable(box.database(), topic);
    box.kafka().send(Order.records(topic, List.of(orders)));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("sidetrack.ordering", ordering);
    return box.deploy(box.wrap(config));
  }

  private static Order order(long id, long amount) {
    return Order.good(id).withAmount(amount);
  }

  private String id(long offset) {
    return topic + "-0@" + offset;
  }

  private List<String> amounts() {
    return box.database().column("SELECT amount FROM " + topic + " ORDER BY id");
  }

  @Test
  void statusAndReplayEmptyTheQueue() {
    DeployedConnector sink = deploy("strict", order(1, -5), order(1, 6), order(1, 7), order(2, -8));
    String name = sink.name();
    JsonNode status = cli.awaitCases(sink, 2, 2);
    JsonNode cause = status.path("causes").path(0);
    assertThat(status.path("state").asText()).isEqualTo("flowing");
    assertThat(cause.path("code").asText()).isEqualTo("23514");
    assertThat(cause.path("count").asInt()).isEqualTo(2);
    assertThat(cause.path("behind").asInt()).isEqualTo(2);

    assertThat(cli.run("status", name, "--check").expect(ExitCode.ATTENTION).err())
        .contains("2 dead cases");
    cli.run("status", name, "--check", "--max-dead", 2).ok();
    assertThat(cli.run("status", name, "--check", "--max-dead", 2, "--max-wait", "1ms").err())
        .contains("has waited");

    assertThat(cli.run("list", name, "--json").ok().json().findValuesAsText("state"))
        .containsExactly("dead", "waiting", "waiting", "dead");
    assertThat(
            cli.run(
                    "list",
                    name,
                    "--json",
                    "--where",
                    "value.amount == -8 && error.code == '23514'")
                .json()
                .findValuesAsText("id"))
        .containsExactly(id(3));
    assertThat(cli.run("show", name, id(0)).ok().out())
        .contains("\"amount\": -5", "violates check constraint", "dead-letter")
        .containsPattern("Behind it +" + id(1) + ", " + id(2));

    assertThat(cli.run("replay", name, "--all", "--set", MAKE_POSITIVE, "--dry-run").ok().out())
        .contains("- value.amount: -5", "+ value.amount: 5", "Would replay 2 records.");
    assertThat(cli.spawn(Map.of(), "replay", name, "--all").failure(ExitCode.BAD_INPUT))
        .contains("--yes");
    assertThat(box.kafka().count(name + "-retry-1")).as("only the waiting records").isEqualTo(2);

    String fingerprint = cause.path("cause").asText();
    Cli.Run replay =
        cli.run(
            "replay",
            name,
            "--cause",
            fingerprint,
            "--set",
            MAKE_POSITIVE,
            "--reason",
            "sign",
            "-y");
    assertThat(replay.ok().out()).isEqualToIgnoringNewLines("2 delivered.");
    cli.awaitCases(sink, 0, 0);
    cli.run("status", name, "--check").ok();
    assertThat(amounts()).containsExactly("7", "8");
    assertThat(box.kafka().count(topic)).isEqualTo(4);
    Cli.Run closed = cli.run("show", name, id(0)).expect(ExitCode.ATTENTION);
    assertThat(closed.out()).containsPattern("delivered +asked by .+: sign");
    assertThat(closed.err()).contains("closed as delivered");
  }

  @Test
  void theSameReplaySentTwiceDeliversOnce() {
    DeployedConnector sink = deploy("key", order(1, -5));
    cli.awaitCases(sink, 1, 0);
    box.database()
        .execute(
            """
            CREATE TABLE writes (id bigint);
            CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
              'BEGIN INSERT INTO writes VALUES (NEW.id); RETURN NEW; END';
            CREATE TRIGGER note AFTER INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION note()"""
                .formatted(topic));
    sink.stop();
    sink.await().until(() -> cli.status(sink.name()).path("state").asText().equals("not-running"));

    Object[] replay = {"replay", sink.name(), id(0), "--set", MAKE_POSITIVE, "--yes"};
    assertThat(cli.run(replay).expect(ExitCode.PENDING).out()).contains("1 pending", "not running");
    assertThat(cli.run(replay).expect(ExitCode.ATTENTION).out()).contains("still pending");
    // Release 0.1.0 sent the repeat, and a reprocessor that crashes does too.
    var sent = box.kafka().read(sink.name() + "-retry-1").get(0);
    box.kafka()
        .send(new ProducerRecord<>(sent.topic(), 0, sent.key(), sent.value(), sent.headers()));
    sink.resume();

    sink.awaitEvent(Event.Type.REFUSED);
    cli.awaitCases(sink, 0, 0);
    assertThat(cli.run(replay).expect(ExitCode.ATTENTION).out()).contains("1 refused");
    assertThat(amounts()).containsExactly("5");
    assertThat(box.database().count("writes")).isEqualTo(1);
  }

  @Test
  void replayingAHundredThatStillFailEndsWithOneCaseEach() {
    box.kafka()
        .send(
            IntStream.range(0, 100)
                .mapToObj(i -> KafkaTestClient.record(topic, "k" + i, "{}"))
                .peek(
                    record ->
                        record
                            .headers()
                            .add(PickySinkConnector.FAIL, KafkaTestClient.bytes("23514")))
                .toList());
    Path written = Folders.scratch("picky").resolve("records");
    Map<String, String> config = ConnectorConfigs.sink(PickySinkConnector.class.getName(), topic);
    List.of("key", "value", "header")
        .forEach(part -> config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER));
    config.put("file", written.toString());
    DeployedConnector sink = box.deploy(box.wrap(config));
    cli.awaitCases(sink, 100, 0);

    JsonNode report =
        cli.run("replay", sink.name(), "--all", "--yes", "--json")
            .expect(ExitCode.ATTENTION)
            .json();

    assertThat(report.path("failed").asInt()).isEqualTo(100);
    assertThat(report.path("others").path(0).path("detail").asText()).contains("23514");
    JsonNode open =
        sink.await()
            .until(
                () -> cli.run("list", sink.name(), "--json").ok().json(),
                all ->
                    !all.findValuesAsText("replays").contains("0")
                        && !all.findValuesAsText("state").contains("retrying"));
    assertThat(open.findValuesAsText("id")).hasSize(100).doesNotHaveDuplicates();
    assertThat(open.findValuesAsText("state")).containsOnly("dead");
    assertThat(open.findValuesAsText("replays")).containsOnly("1");
    assertThat(sink.deadLetters()).hasSize(200);
    assertThat(written).doesNotExist();
  }

  @Test
  void anOvertakenLetterNeedsAllowStale() {
    DeployedConnector sink = deploy("key", order(1, -5), order(1, 9));
    sink.awaitNoLag(topic);
    cli.awaitCases(sink, 1, 0);
    sink.await().until(() -> cli.run("list", sink.name()).out().contains("dead,overtaken"));

    Cli.Run refused = cli.run("replay", sink.name(), "--all", "--set", MAKE_POSITIVE, "--yes");
    assertThat(refused.expect(ExitCode.ATTENTION).out()).contains("1 refused", "--allow-stale");
    assertThat(amounts()).containsExactly("9");

    cli.run("replay", sink.name(), "--all", "--set", MAKE_POSITIVE, "--allow-stale", "-y").ok();
    assertThat(amounts()).containsExactly("5");
  }

  @Test
  void discardAndReleaseLetTheWaitingRecordsGo() {
    DeployedConnector sink = deploy("strict", order(1, -5), order(1, 6), order(2, -7), order(2, 8));
    cli.awaitCases(sink, 2, 2);

    assertThat(cli.run("release", sink.name(), id(1), "-y").expect(ExitCode.ATTENTION).out())
        .contains("Only a dead case");
    assertThat(cli.run("release", sink.name(), id(0), "-y").ok().out()).contains("1 released");
    cli.awaitCases(sink, 2, 1);
    assertThat(amounts()).containsExactly("6");

    assertThat(cli.run("discard", sink.name(), "--all", "-y").ok().out()).contains("2 discarded");
    cli.awaitCases(sink, 0, 0);
    assertThat(amounts()).as("--all spares a waiting record").containsExactly("6", "8");

    assertThat(cli.run("purge", sink.name(), "-y").ok().out())
        .contains("less than a day old", "Erased 0 records");
    sink.stop();
    try (ClusterClient cluster = ClusterClient.connect(box.broker().clientSettings(), "test")) {
      WrappedConnector wrapped = WrappedConnector.find(cluster, sink.name());
      Instant later = Instant.now().plus(Duration.ofDays(2));
      PurgePlanner.deleteRecords(cluster, PurgePlanner.plan(cluster, wrapped, later), false);
    }
    assertThat(sink.deadLetters()).isEmpty();
    assertThat(box.kafka().read(sink.name() + "-retry-1")).isEmpty();
    sink.resume();
    box.kafka().send(order(3, -9).record(topic));
    cli.awaitCases(sink, 1, 0);
    cli.run("replay", sink.name(), "--all", "--set", MAKE_POSITIVE, "-y").ok();
  }

  @Test
  void anEditedExportIsReplayedAsWindowsSavesIt() throws IOException {
    Order.createTable(box.database(), topic);
    box.kafka().send(Order.records(topic, List.of(order(1, -5), order(2, -6))));
    box.kafka().send(KafkaTestClient.record(topic, "3", order(3, 7).json() + " and more}"));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("value.converter", "io.sidetrack.connect.FallbackConverter");
    config.put("value.converter.formats", "json");
    DeployedConnector sink = box.deploy(box.wrap(config));
    cli.awaitCases(sink, 3, 0);
    Path file = Folders.scratch("export").resolve("dead.jsonl");
    cli.run("export", sink.name(), "--output", file).ok();
    assertThat(cli.run("export", sink.name(), "-o", file).failure(ExitCode.BAD_INPUT))
        .contains("exists");

    String edited =
        Files.readString(file)
            .replace("\"amount\":-5", "\"amount\":50")
            .replace("\"amount\":-6", "\"amount\":\"sixty\"")
            .replace(" and more}", "");
    Files.writeString(file, "\ufeff" + edited.replace("\n", "\r\n\r\n"));
    Cli.Run replay = cli.run("replay", sink.name(), "--from-file", file, "-y");

    assertThat(replay.expect(ExitCode.ATTENTION).out())
        .contains("2 delivered, 1 refused", "amount");
    assertThat(amounts()).containsExactly("50", "7");
    cli.awaitCases(sink, 1, 0);
    assertThat(cli.run("list", sink.name(), "--json").json().findValuesAsText("id"))
        .containsExactly(id(1));
  }

  @Test
  void avroIsShownAndEditedUnderItsOwnSchemaId() {
    String schema =
        """
        {"type":"record","name":"Order","fields":[{"name":"id","type":"long"},
        {"name":"customer","type":"string"},{"name":"amount","type":"long"}]}""";
    RegistryDouble registry = box.own(RegistryDouble.launch());
    int schemaId = registry.register(topic + "-value", schema);
    Order.createTable(box.database(), topic);
    byte[] bad = AvroBytes.record(schemaId, schema, 1L, "Ada", -5L);
    box.kafka().send(new ProducerRecord<>(topic, KafkaTestClient.bytes("1"), bad));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("value.converter", "io.sidetrack.connect.FallbackConverter");
    config.put("value.converter.formats", "avro");
    config.put("value.converter.schema.registry.url", registry.url());
    DeployedConnector sink = box.deploy(box.wrap(config));
    cli.awaitCases(sink, 1, 0);
    assertThat(cli.run("show", sink.name()).ok().out())
        .contains("Value (avro)", "\"customer\": \"Ada\"");

    Map<String, String> editor = Map.of("VISUAL", "perl -pi -e 's/: -5$/: 55/'");
    cli.spawn(editor, "replay", sink.name(), id(0), "--edit", "-y").ok();

    assertThat(amounts()).containsExactly("55");
    assertThat(box.kafka().read(sink.name() + "-retry-1").get(0).value())
        .isEqualTo(AvroBytes.record(schemaId, schema, 1L, "Ada", 55L));
    assertThat(registry.requests()).allMatch(request -> request.method().equals("GET"));
  }

  @Test
  void aHoldIsShownWithWhatToDo() {
    box.kafka().send(Order.good(1).record(topic));
    DeployedConnector sink = box.deploy(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.await().until(() -> cli.status(sink.name()).path("state").asText().equals("holding"));

    assertThat(cli.run("status", sink.name(), "--check").expect(ExitCode.ATTENTION).out())
        .contains("is holding", "Held since", topic + "-0", "table", "What to do");

    Order.createTable(box.database(), topic);
    sink.await().until(() -> cli.run("status", sink.name(), "--check").exit() == ExitCode.OK);
  }
}
