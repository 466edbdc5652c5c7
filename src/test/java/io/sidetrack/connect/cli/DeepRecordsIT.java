package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.format.RegistryDouble;
import io.sidetrack.connect.format.WithRegistry;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.transforms.Validate;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.transforms.ReplaceField;
import org.junit.jupiter.api.Test;

/** Records as deep as {@code max.depth} can be set, through the worker and the CLI. */
@OnRig
class DeepRecordsIT {
  private static final String PAYMENT =
      """
      {"type":"record","name":"Payment","fields":[
        {"name":"id","type":"long"},
        {"name":"amount","type":"int"},
        {"name":"chain","type":{"type":"record","name":"Link","fields":[
          {"name":"next","type":["null","Link","int"]}]}}]}""";

  private static ProducerRecord<byte[], byte[]> payment(
      String topic, int id, int amount, int depth) {
    String chain = "{'next':".repeat(depth - 1) + "null" + "}".repeat(depth - 1);
    return new ProducerRecord<>(
        topic,
        KafkaTestClient.bytes("key " + id),
        WithRegistry.bytes("{'id':%d,'amount':%d,'chain':%s}".formatted(id, amount, chain)));
  }

  @Test
  void theDeepestRecordIsDeliveredAndCanBeCorrected(Sandbox box) {
    String topic = box.topic("payments", 1);
    RegistryDouble registry = box.own(RegistryDouble.launch());
    registry.register(topic + "-value", PAYMENT);
    box.database().execute("CREATE TABLE " + topic + " (id bigint PRIMARY KEY, amount int)");
    box.kafka()
        .send(
            List.of(
                payment(topic, 0, -1, 500), payment(topic, 1, 1, 501), payment(topic, 2, 1, 500)));
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topic);
    config.put("value.converter", FallbackConverter.class.getName());
    config.put("value.converter.formats", "json");
    config.put("value.converter.max.depth", "500");
    config.put("value.converter.schema.registry.url", registry.url());
    config.put("value.converter.json.schema.subject", "${topic}-value");
    config.put("transforms", "trim,check");
    config.put("transforms.trim.type", ReplaceField.Value.class.getName());
    config.put("transforms.trim.exclude", "chain");
    config.put("transforms.check.type", Validate.Value.class.getName());
    config.put("transforms.check.rules", "positive: value.amount > 0");

    DeployedConnector sink = box.deploy(box.wrap(config));

    assertThat(sink.awaitDeadLetters(2))
        .extracting(DeadLetterChecks::origin, DeadLetterChecks::code)
        .containsExactly(tuple(topic + "-0@0", "positive"), tuple(topic + "-0@1", "over-limit"));
    sink.awaitNoLag(topic);
    Cli cli = Cli.of(box);
    cli.awaitCases(sink, 2, 0);

    // The launcher's own stack size must override this one, which is always too small.
    Map<String, String> smallStack = Map.of("JDK_JAVA_OPTIONS", "-Xss256k");
    String id = topic + "-0@0";
    assertThat(
            cli.spawn(
                    smallStack,
                    "replay",
                    sink.name(),
                    id,
                    "--set",
                    "amount=5",
                    "--dry-run",
                    Cli.longTimeoutOption())
                .ok()
                .out())
        .contains("value.amount", "Would replay 1 record");
    cli.run("replay", sink.name(), id, "--set", "amount=5", "--yes").ok();
    assertThat(box.database().rows("SELECT * FROM " + topic + " ORDER BY id"))
        .containsExactly(List.of("0", "5"), List.of("2", "1"));
  }
}
