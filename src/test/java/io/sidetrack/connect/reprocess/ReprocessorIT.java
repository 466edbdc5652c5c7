package io.sidetrack.connect.reprocess;

import static io.sidetrack.connect.reprocess.Reprocessors.awaitRun;
import static io.sidetrack.connect.reprocess.Reprocessors.config;
import static io.sidetrack.connect.reprocess.Reprocessors.status;
import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.format.AvroBytes;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.ExampleConfigs;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The reprocessor on a wrapped connector's own DLQ. */
@OnRig
class ReprocessorIT {
  private static final String SCHEMA =
      """
      {"type":"record","name":"Order","fields":[{"name":"id","type":"long"},
       {"name":"customer","type":"string"},{"name":"amount","type":"long"}]}""";

  @TempDir Path folder;

  @Test
  void correctsJsonAndAvroAndTheRecordsBehindThemFollow(Sandbox box) {
    String topic = box.topic("orders", 2);
    RegistryDouble registry = box.own(RegistryDouble.launch());
    int id = registry.register(topic + "-value", SCHEMA);
    Database database = box.database();
    createTableWithHistory(database, topic);
    for (long amount : List.of(-10L, 20L, 30L)) {
      box.kafka().send(KafkaTestClient.record(topic, "1", json(1, amount)));
      byte[] avro = AvroBytes.record(id, SCHEMA, 2L, "c", amount);
      box.kafka().send(new ProducerRecord<>(topic, bytes("2"), avro));
    }
    Map<String, String> plain = ConnectorConfigs.debezium(database, topic);
    plain.putAll(mixedFormats(registry));
    plain.put("sidetrack.ordering", "strict");
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    assertThat(status(box, sink).openCount()).isEqualTo(6);
    assertThat(database.count(topic)).isZero();

    box.deploy(
        "fix", ExampleConfigs.connector("reprocessor.json", config(box, "connector", sink.name())));

    sink.await().until(() -> status(box, sink).openCount() == 0);
    for (int key : List.of(1, 2)) {
      assertThat(database.column("SELECT amount FROM history WHERE id = " + key + " ORDER BY n"))
          .containsExactly("10", "20", "30");
    }
    assertThat(requests(box, sink))
        .map(ConsumerRecord::value)
        .containsExactlyInAnyOrder(bytes(json(1, 10)), AvroBytes.record(id, SCHEMA, 2L, "c", 10L));
    assertThat(sink.events(Event.Type.CLOSED))
        .filteredOn(event -> event.asker() != null)
        .hasSize(2)
        .allMatch(event -> event.asker().reason().contains("wrong sign"));
    assertThat(box.kafka().count(topic)).isEqualTo(6);
    assertThat(registry.requests()).allMatch(request -> request.method().equals("GET"));
  }

  @Test
  void recordsThatKeepFailingStopAtTheCapAcrossRestartsAndResets(Sandbox box) {
    String topic = box.topic("orders", 2);
    box.kafka().send(IntStream.range(0, 100).mapToObj(i -> refused(topic, "k" + i)).toList());
    DeployedConnector sink = box.deploy(box.wrap(picky(topic)));
    DeployedConnector fix =
        box.deploy(
            "fix",
            config(
                box,
                "connector",
                sink.name(),
                "mode",
                "continuous",
                "delay",
                "1s",
                "max.replays",
                "2"));
    sink.awaitDeadLetters(101);
    fix.restartTask(0);
    fix.await().until(() -> capped(sink).stream().distinct().count() == 100);

    fix.stop();
    int before = capped(sink).size();
    fix.call("DELETE", "/offsets", null);
    fix.resume();
    fix.await().until(() -> capped(sink).size() >= before + 100);

    assertThat(sink.deadLetters()).hasSize(300);
    assertThat(status(box, sink).openCount()).isEqualTo(100);
    long firstDeath = sink.deadLetters().get(0).timestamp();
    assertThat(requests(box, sink)).allMatch(request -> request.timestamp() >= firstDeath + 1000);
  }

  private static List<String> capped(DeployedConnector sink) {
    return sink.events(Event.Type.REFUSED).stream()
        .filter(event -> event.detail().contains("reprocess.max.replays=2"))
        .map(event -> event.id().toString())
        .toList();
  }

  @Test
  void leavesOvertakenAndUncorrectableLettersOpenAndSaysWhy(Sandbox box) {
    String topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    List<Order> orders =
        List.of(Order.bad(1), Order.good(1), new Order(2, "secret", -5), new Order(3, "7", -5));
    box.kafka().send(Order.records(topic, orders));
    DeployedConnector sink = box.deploy(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    sink.awaitNoLag(topic);

    String repair = "set amount = int(value.customer)";
    DeployedConnector fix =
        box.deploy("fix", config(box, "connector", sink.name(), "repair", repair));
    assertThat(awaitRun(fix, 1)).contains("1 replayed, 2 refused");
    sink.await().until(() -> status(box, sink).openCount() == 2);
    fix.await().until(() -> sink.events(Event.Type.REFUSED).size() == 2);
    assertThat(sink.events(Event.Type.REFUSED))
        .map(Event::detail)
        .satisfiesExactly(
            why -> assertThat(why).contains("reprocess.allow.stale"),
            why -> assertThat(why).contains("The correction failed").doesNotContain("secret"));
    assertThat(fix.log()).contains("Cannot apply '" + repair + "'");
    String amounts = "SELECT amount FROM " + topic + " ORDER BY id";
    assertThat(box.database().column(amounts)).containsExactly("101", "7");

    DeployedConnector stale =
        box.deploy(
            "stale",
            config(
                box,
                "connector",
                sink.name(),
                "where",
                "key != '2'",
                "repair",
                "set amount = 1",
                "allow.stale",
                "true"));
    assertThat(awaitRun(stale, 1)).contains("1 replayed, 0 refused, 1 not selected, 1 dealt with");
    sink.await().until(() -> status(box, sink).openCount() == 1);
    assertThat(box.database().column(amounts)).containsExactly("1", "7");
  }

  @Test
  void runsInstalledTransformsAndWritesAvroOnceTheRegistryIsBack(Sandbox box) {
    String topic = box.topic("orders", 1);
    RegistryDouble registry = box.own(RegistryDouble.launch());
    int id = registry.register(topic + "-value", SCHEMA);
    Order.createTable(box.database(), topic);
    box.kafka().send(KafkaTestClient.record(topic, "1", json(1, 5).replace("amount", "total")));
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    plain.putAll(mixedFormats(registry));
    plain.put("value.converter.formats", "avro");
    plain.remove("value.converter.json.schema.subject");
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);

    registry.stop();
    Map<String, String> config =
        config(box, "connector", sink.name(), "avro.subject", topic + "-value");
    config.put("reprocess.transforms", "rename");
    config.put(
        "reprocess.transforms.rename.type",
        "org.apache.kafka.connect.transforms.ReplaceField$Value");
    config.put("reprocess.transforms.rename.renames", "total:amount");
    DeployedConnector fix = box.deploy("fix", config);
    fix.await().until(() -> fix.log().contains("is held"));
    registry.start();

    fix.await().until(() -> box.database().count(topic) == 1);
    assertThat(requests(box, sink))
        .map(ConsumerRecord::value)
        .containsExactly(AvroBytes.record(id, SCHEMA, 1L, "c", 5L));
  }

  @Test
  void waitsForTheCaseOfAFreshLetter(Sandbox box) throws IOException {
    String topic = box.topic("orders", 1);
    box.kafka().send(KafkaTestClient.record(topic, "good", "v"));
    DeployedConnector sink = box.deploy(box.wrap(picky(topic)));
    sink.awaitNoLag(topic);
    box.kafka()
        .send(KafkaTestClient.record(sink.dlq(), "stray", "shows that the DLQ has been read"));
    box.kafka().alterTopic(sink.name() + "-journal", "max.message.bytes", "70");
    ProducerRecord<byte[], byte[]> bad = refused(topic, "k");
    bad.headers().add("none", null).add("twice", new byte[] {-1}).add("twice", new byte[0]);
    box.kafka().send(bad);
    sink.awaitDeadLetters(2);

    DeployedConnector fix = box.deploy("fix", withoutFailHeader(box, sink));
    fix.await().until(() -> fix.log().contains("1 dealt with"));
    box.kafka().alterTopic(sink.name() + "-journal", "max.message.bytes", "1048588");

    assertThat(awaitRun(fix, 1)).contains("1 replayed");
    sink.awaitEvent(Event.Type.CLOSED);
    assertThat(Files.readAllLines(folder.resolve(topic)))
        .endsWith("0x6b null none=null twice=0xff twice=0x");
  }

  @Test
  void replaysAnArchivedLetterOnlyWhenToldToAndOnlyOnce(Sandbox box) {
    String topic = box.topic("orders", 1);
    box.kafka().send(refused(topic, "k"));
    Map<String, String> plain = picky(topic);
    plain.putAll(Map.of("sidetrack.cases.limit", "2", "sidetrack.dlq.topic", "${topic}-dlt"));
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    box.kafka().send(refused(topic, "later"));
    sink.await().until(() -> outcomes(sink).contains(Event.Outcome.ARCHIVED));
    sink.awaitNoLag(topic);

    Map<String, String> config = withoutFailHeader(box, sink);
    config.put("reprocess.where", "key == 'k'");
    assertThat(awaitRun(box.deploy("wary", config), 1)).contains(" 0 replayed");
    config.put("reprocess.scan.source", "true");
    assertThat(awaitRun(box.deploy("fix", config), 1)).contains(" 1 replayed");
    sink.await().until(() -> outcomes(sink).contains(Event.Outcome.DELIVERED));
    assertThat(awaitRun(box.deploy("again", config), 1)).contains(" 0 replayed");
  }

  private static List<Event.Outcome> outcomes(DeployedConnector sink) {
    return sink.events(Event.Type.CLOSED).stream().map(Event::outcome).toList();
  }

  private static Map<String, String> withoutFailHeader(Sandbox box, DeployedConnector sink) {
    Map<String, String> config = config(box, "connector", sink.name(), "transforms", "mend");
    config.put("reprocess.transforms.mend.type", "org.apache.kafka.connect.transforms.DropHeaders");
    config.put("reprocess.transforms.mend.headers", PickySinkConnector.FAIL);
    return config;
  }

  @Test
  void validationSaysWhatToType(Sandbox box) {
    Map<String, String> config =
        config(box, "connector", "c", "where", "value.amount <", "transforms", "t", "dealy", "1m");
    config.put("reprocess.transforms.t.type", "no.Such");
    config.putAll(
        Map.of("value.converter", ConnectorConfigs.JSON_CONVERTER, "errors.tolerance", "all"));
    config.put("reprocess.value.converter", "no.Converter");
    config.remove("header.converter");
    Map<String, String> errors = SharedServers.worker().api().validate(config);

    assertThat(errors).hasSize(7);
    assertThat(errors.get("reprocess.value.converter")).contains("no.Converter");
    assertThat(errors.get("reprocess.where")).contains("line 1, column");
    assertThat(errors.get("reprocess.transforms")).contains("no.Such is not installed");
    assertThat(errors.get("reprocess.dealy")).contains("is not a setting");
    assertThat(errors.get("value.converter")).contains(ConnectorConfigs.BYTES_CONVERTER);
    assertThat(errors.get("header.converter")).contains(ConnectorConfigs.BYTES_CONVERTER);
    assertThat(errors.get("errors.tolerance")).contains("Remove errors.tolerance=all");
  }

  private Map<String, String> picky(String topic) {
    Map<String, String> config = ConnectorConfigs.sink(PickySinkConnector.class.getName(), topic);
    for (String part : List.of("key", "value", "header")) {
      config.put(part + ".converter", ConnectorConfigs.BYTES_CONVERTER);
    }
    config.put("file", folder.resolve(topic).toString());
    return config;
  }

  private static ProducerRecord<byte[], byte[]> refused(String topic, String key) {
    ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, bytes(key), null);
    record.headers().add(PickySinkConnector.FAIL, bytes(PickySinkConnector.WITH_SQL_STATE));
    return record;
  }

  private static String json(long id, long amount) {
    return "{\"id\":%d,\"customer\":\"c\",\"amount\":%d}".formatted(id, amount);
  }

  private static Map<String, String> mixedFormats(RegistryDouble registry) {
    return Map.of(
        "value.converter", "io.sidetrack.connect.FallbackConverter",
        "value.converter.formats", "avro,json",
        "value.converter.schema.registry.url", registry.url(),
        "value.converter.json.schema.subject", "${topic}-value");
  }

  private static List<ConsumerRecord<byte[], byte[]>> requests(
      Sandbox box, DeployedConnector sink) {
    return box.kafka().read(sink.name() + "-retry-1").stream()
        .filter(record -> KafkaTestClient.header(record, "__sidetrack.request") != null)
        .toList();
  }

  private static void createTableWithHistory(Database database, String table) {
    Order.createTable(database, table);
    database.execute(
        """
        CREATE TABLE history (n serial, id bigint, amount bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN INSERT INTO history (id, amount) VALUES (NEW.id, NEW.amount); RETURN NEW; END $$;
        CREATE TRIGGER noted AFTER INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION note()"""
            .formatted(table));
  }
}
