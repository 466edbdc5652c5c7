package io.sidetrack.connect.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.transforms.Repair;
import io.sidetrack.connect.transforms.Validate;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Avro, plain JSON and garbage on one topic, into one table, with and without the wrapper. */
@OnRig
class MixedTopicIT {
  private static final String PAYMENT =
      """
      {"type":"record","name":"Payment","fields":[
        {"name":"id","type":"long"},
        {"name":"customer","type":["null","string"],"default":null},
        {"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":22,"scale":2}},
        {"name":"currency","type":"string","default":"eur"}]}""";

  /** More digits than a double holds. */
  private static final BigDecimal AMOUNT = new BigDecimal("12345678901234567890.12");

  /** A topic, its table and its registry, and what should become of each record. */
  private static final class Payments {
    final Sandbox box;
    final String topic;
    final RegistryDouble registry;
    final int schemaId;
    final List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    final List<List<String>> rows = new ArrayList<>();
    final Map<String, String> codes = new HashMap<>();

    Payments(Sandbox box) {
      this.box = box;
      topic = box.topic("payments", 1);
      registry = box.own(RegistryDouble.launch());
      schemaId = registry.register(topic + "-value", PAYMENT);
      box.database()
          .execute(
              "CREATE TABLE %s (id bigint PRIMARY KEY, customer text, amount numeric, currency text)"
                  .formatted(topic));
      for (int round = 0; round < 10; round++) {
        good(avro("ann", AMOUNT));
        good(json("'customer':'ann','amount':" + AMOUNT));
        bad(KafkaTestClient.bytes("<payment/>"), "unknown-format");
      }
      bad(avro("ann", AMOUNT.negate()), "positive");
      bad(json("'customer':'ann','amount':-0.01"), "positive");
      bad(avro(null, AMOUNT), "has-customer");
      bad(json("'amount':1"), "has-customer");
      bad(json("'customer':'ann','amount':1.001"), "schema-mismatch");
      bad(AvroBytes.frame(schemaId + 1, new byte[] {2}), "unknown-schema-id");
      bad(AvroBytes.frame(schemaId, new byte[] {2}), "malformed");
      bad(new byte[0], "empty");
      good(avro("ann", AMOUNT));
      box.kafka().send(records);
    }

    byte[] avro(String customer, BigDecimal amount) {
      ByteBuffer unscaled = ByteBuffer.wrap(amount.unscaledValue().toByteArray());
      return AvroBytes.record(schemaId, PAYMENT, (long) records.size(), customer, unscaled, "eur");
    }

    byte[] json(String fields) {
      return WithRegistry.bytes("{'id':" + records.size() + "," + fields + "}");
    }

    void good(byte[] value) {
      rows.add(List.of(Integer.toString(records.size()), "ann", AMOUNT.toString(), "EUR"));
      add(value);
    }

    void bad(byte[] value, String code) {
      codes.put(topic + "-0@" + records.size(), code);
      add(value);
    }

    void add(byte[] value) {
      records.add(
          new ProducerRecord<>(topic, KafkaTestClient.bytes("key " + records.size()), value));
    }

    Map<String, String> config() {
      Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
      config.put("key.converter", FallbackConverter.class.getName());
      config.put("key.converter.formats", "json,text");
      config.put("key.converter.formats.text.type", "StringConverter");
      config.put("value.converter", FallbackConverter.class.getName());
      config.put("value.converter.formats", "avro,json");
      config.put("value.converter.schema.registry.url", registry.url());
      config.put("value.converter.json.schema.subject", "${topic}-value");
      config.put("transforms", "mend,check");
      config.put("transforms.mend.type", Repair.Value.class.getName());
      config.put("transforms.mend.rules", "set currency = value.currency.upperAscii()");
      config.put("transforms.check.type", Validate.Value.class.getName());
      config.put(
          "transforms.check.rules",
          "has-customer: has(value.customer); positive: value.amount > 0");
      return config;
    }

    /** Gives the letters, once the table and the DLQ hold just what they should. */
    List<ConsumerRecord<byte[], byte[]>> assertSortedOut(DeployedConnector sink) {
      sink.awaitNoLag(topic);
      assertThat(box.database().rows("SELECT * FROM " + topic + " ORDER BY id")).isEqualTo(rows);
      List<ConsumerRecord<byte[], byte[]>> letters = sink.awaitDeadLetters(codes.size());
      assertThat(letters)
          .map(DeadLetterChecks::origin)
          .containsExactlyInAnyOrderElementsOf(codes.keySet());
      return letters;
    }
  }

  @Test
  void theWrapperWaitsForTheRegistryAndSetsAsideOnlyWhatIsBad(Sandbox box) {
    Payments payments = new Payments(box);
    payments.registry.stop();

    DeployedConnector sink = box.deploy(box.wrap(payments.config()));
    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    sink.await().during(Duration.ofSeconds(20)).until(() -> box.kafka().count(sink.dlq()) == 0);
    assertThat(box.database().count(payments.topic)).isZero();
    payments.registry.start();

    for (ConsumerRecord<byte[], byte[]> letter : payments.assertSortedOut(sink)) {
      assertThat(DeadLetterChecks.code(letter))
          .isEqualTo(payments.codes.get(DeadLetterChecks.origin(letter)));
    }
    assertThat(payments.registry.requests())
        .filteredOn(request -> request.path().equals("/schemas/ids/" + (payments.schemaId + 1)))
        .hasSize(1);
  }

  @Test
  void aPlainConnectorRetriesTheRegistryAndUsesConnectsOwnDlq(Sandbox box) {
    Payments payments = new Payments(box);
    payments.registry.intercept(request -> new RegistryDouble.Reply(503, ""));
    Map<String, String> config = payments.config();
    config.put("value.converter.max.retries", "0");
    config.put("errors.tolerance", "all");
    config.put("errors.retry.timeout", "-1");
    config.put("errors.retry.delay.max.ms", "300");
    config.put("errors.deadletterqueue.topic.name", box.name("sink") + "-dlq");
    config.put("errors.deadletterqueue.topic.replication.factor", "1");
    config.put("errors.deadletterqueue.context.headers.enable", "true");

    DeployedConnector sink = box.deploy(config);
    sink.await().until(() -> payments.registry.requests().size() >= 5);
    payments.registry.intercept(request -> null);

    assertThat(payments.assertSortedOut(sink))
        .map(letter -> KafkaTestClient.header(letter, "__connect.errors.exception.message"))
        .contains("Rule 'positive' is broken: expected value.amount > 0")
        .anyMatch(message -> message.contains("json: amount: has more than 2 decimal places"));
  }

  @Test
  void aRuleThatDoesNotCompileFailsValidationWithItsPosition(Sandbox box) {
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), box.name("payments"));
    config.put("transforms", "check");
    config.put("transforms.check.type", Validate.Value.class.getName());
    config.put("transforms.check.rules", "positive: value.amount > > 0");

    for (Map<String, String> form : List.of(config, box.wrap(config))) {
      assertThat(SharedServers.worker().api().validate(form).values())
          .anyMatch(error -> error.contains("rule 'positive', line 1, column 16"));
    }
  }
}
