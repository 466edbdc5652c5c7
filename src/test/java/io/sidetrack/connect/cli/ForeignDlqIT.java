package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.ListenerExecutionFailedException;

/** DLQs that a real Connect worker and the real spring-kafka wrote. */
@OnRig
class ForeignDlqIT {
  private Sandbox box;
  private Cli cli;
  private String topic;
  private String dlq;

  @BeforeEach
  void createTopics(Sandbox sandbox) {
    box = sandbox;
    cli = Cli.of(box);
    topic = box.topic("orders", 1);
    dlq = box.topic("dead", 2);
  }

  /** Orders 1 and 2 are dead-lettered by a plain sink, and order 1 then has a newer row. */
  private DeployedConnector wrapAfterConnectDeadLettered(boolean contextHeaders) {
    Order.createTable(box.database(), topic);
    List<Order> orders =
        List.of(new Order(1, "old", 9000), new Order(2, "only", 8000), new Order(1, "new", 10));
    box.kafka().send(Order.records(topic, orders));
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    plain.put("transforms", "check");
    plain.put("transforms.check.type", "io.sidetrack.connect.transforms.Validate$Value");
    plain.put("transforms.check.rules", "small: value.amount < 1000");
    plain.put("errors.tolerance", "all");
    plain.put("errors.deadletterqueue.topic.name", dlq);
    plain.put("errors.deadletterqueue.context.headers.enable", Boolean.toString(contextHeaders));
    DeployedConnector before = box.deploy(plain);
    before.await().until(() -> box.kafka().count(dlq) == 2 && customers().equals(List.of("new")));
    before.awaitNoLag(topic);
    DeployedConnector sink = box.deploy(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    sink.await().until(() -> cli.run("status", sink.name(), "--check").exit() == ExitCode.OK);
    return sink;
  }

  private List<String> customers() {
    return box.database().column("SELECT customer FROM " + topic + " ORDER BY id");
  }

  @Test
  void connectsOwnLetterOverwritesNoNewerRowWithoutAllowStale() {
    String name = wrapAfterConnectDeadLettered(true).name();
    JsonNode cause = cli.run("status", "--topic", dlq, "--json").ok().json().path("causes").path(0);
    assertThat(cause.path("count").asInt()).isEqualTo(2);
    assertThat(cause.path("stage").asText()).isEqualTo("TRANSFORMATION");
    assertThat(cli.run("show", "--topic", dlq, topic + "-0@1").ok().out())
        .contains("connect headers", "\"customer\": \"only\"", "small");

    assertThat(
            cli.run("replay", name, "--topic", dlq, "--all", "-y").expect(ExitCode.ATTENTION).out())
        .contains("2 refused", "--allow-stale");
    assertThat(cli.run("replay", name, "--topic", dlq, "--all", "--scan-source", "-y").ok().out())
        .contains("1 delivered, 1 superseded", topic + "-0@0");
    assertThat(customers()).containsExactly("new", "only");

    cli.run("replay", name, topic + "-0@0", "--topic", dlq, "--allow-stale", "-y").ok();
    assertThat(customers()).containsExactly("old", "only");
    assertThat(box.kafka().count(topic)).isEqualTo(3);
  }

  @Test
  void lettersWithNoHeadersNeedTheirTopic() {
    String name = wrapAfterConnectDeadLettered(false).name();

    assertThat(cli.run("replay", name, "--topic", dlq, "--all", "--allow-stale", "-y").out())
        .contains("2 refused", "--origin-topic");
    Cli.Run replay =
        cli.run(
            "replay",
            name,
            "--topic",
            dlq,
            "--origin-topic",
            topic,
            "--all",
            "--scan-source",
            "-y");

    assertThat(replay.ok().out()).contains("1 delivered, 1 superseded");
    assertThat(customers()).containsExactly("new", "only");
  }

  @Test
  void springsLettersAreCorrectedIntoANamedTopic() {
    ProducerRecord<byte[], byte[]> traced =
        KafkaTestClient.record(topic, "42", "{\"amount\":-1.50}");
    traced.headers().add("trace", new byte[] {(byte) 0xff, 0});
    box.kafka().send(List.of(KafkaTestClient.record(topic, "7", "not JSON"), traced));
    springDeadLetters(box.kafka().read(topic));
    String side = box.topic("side", 1);

    JsonNode letters = cli.run("list", "--topic", dlq, "--json").ok().json();
    assertThat(letters.findValuesAsText("id")).containsExactly(topic + "-0@0", topic + "-0@1");
    assertThat(letters.findValuesAsText("dialect")).containsOnly("spring");
    assertThat(letters.findValuesAsText("error")).allMatch(error -> error.contains("Bad order"));
    assertThat(letters.findValuesAsText("cause")).containsOnly(letters.at("/0/cause").asText());

    Cli.Run replay =
        cli.run(
            "replay",
            "--topic=" + dlq,
            "--to-topic=" + side,
            "--where=key == '42'",
            "--set=currency='EUR'",
            "--scan-source",
            "--rate=100",
            "--yes");

    assertThat(replay.ok().out()).contains("1 written");
    assertThat(box.kafka().read(side))
        .singleElement()
        .satisfies(
            record -> {
              assertThat(KafkaTestClient.text(record.key())).isEqualTo("42");
              assertThat(KafkaTestClient.text(record.value()))
                  .isEqualTo("{\"amount\":-1.50,\"currency\":\"EUR\"}");
              assertThat(record.headers()).containsExactlyElementsOf(traced.headers());
            });
  }

  @Test
  void aSourceThatLostItsLaterRecordsProvesNothing() {
    box.kafka()
        .send(
            Stream.of("a", "a", "b").map(key -> KafkaTestClient.record(topic, key, "{}")).toList());
    springDeadLetters(box.kafka().read(topic).subList(0, 1));
    try (ClusterClient cluster = ClusterClient.connect(box.broker().clientSettings(), "test")) {
      cluster.deleteRecordsBefore(Map.of(new TopicPartition(topic, 0), 2L));
    }

    Cli.Run replay =
        cli.run("replay", "--topic", dlq, "--to-topic", topic, "--all", "--scan-source", "-y");

    assertThat(replay.expect(ExitCode.ATTENTION).out()).contains("1 refused", "no longer holds");
    assertThat(box.kafka().count(topic)).isEqualTo(3);
  }

  private void springDeadLetters(List<ConsumerRecord<byte[], byte[]>> records) {
    DefaultKafkaProducerFactory<byte[], byte[]> producers =
        new DefaultKafkaProducerFactory<>(
            new HashMap<>(box.broker().clientSettings()),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    box.own(producers::destroy);
    DeadLetterPublishingRecoverer recoverer =
        new DeadLetterPublishingRecoverer(
            new KafkaTemplate<>(producers), (record, error) -> new TopicPartition(dlq, 0));
    for (ConsumerRecord<byte[], byte[]> record : records) {
      Exception cause = new IllegalArgumentException("Bad order " + record.offset());
      recoverer.accept(
          record, new ListenerExecutionFailedException("Listener failed", "shop", cause));
    }
  }
}
