package io.sidetrack.connect.delivery;

import static io.sidetrack.connect.testplugins.PickySinkConnector.WITH_NO_MESSAGE;
import static io.sidetrack.connect.testplugins.PickySinkConnector.WITH_NULL_POINTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Records, errors and set-ups that are unusual and legal. */
@OnRig
class OddRecordsIT {
  private static final byte[] NOT_TEXT = {0, (byte) 0xff, (byte) 0xc3, 0x28, '\r', '\n'};

  private final PickySink picky = new PickySink();

  @Test
  void everyShapeReachesTheSinkOrTheDlqUnchanged(Sandbox box) {
    String topic = box.topic("shapes", 1);
    box.kafka().send(shapes(topic).stream().map(PickySink::bad).toList());
    box.kafka().send(shapes(topic));

    DeployedConnector sink = box.deploy(box.wrap(picky.config(topic)));
    sink.awaitNoLag(topic);

    List<ConsumerRecord<byte[], byte[]>> sent = box.kafka().read(topic);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), PickySink.refused(sent));
    assertThat(picky.lines()).isEqualTo(PickySink.linesFor(sent));
  }

  private static List<ProducerRecord<byte[], byte[]>> shapes(String topic) {
    ProducerRecord<byte[], byte[]> withHeaders = KafkaTestClient.record(topic, "headers", "value");
    withHeaders
        .headers()
        .add("binary", NOT_TEXT)
        .add("null", null)
        .add("empty", new byte[0])
        .add("twice", KafkaTestClient.bytes("007"))
        .add("twice", KafkaTestClient.bytes("1.50"));
    return List.of(
        KafkaTestClient.record(topic, "tombstone", null),
        KafkaTestClient.record(topic, "empty", ""),
        KafkaTestClient.record(topic, null, "no key"),
        KafkaTestClient.record(topic, "", "empty key"),
        KafkaTestClient.record(topic, null, null),
        new ProducerRecord<>(topic, NOT_TEXT, NOT_TEXT),
        withHeaders);
  }

  @Test
  void anExceptionWithNoMessageIsABadRecord(Sandbox box) {
    String topic = box.topic("orders", 1);
    box.kafka()
        .send(
            List.of(
                PickySink.failing(WITH_NULL_POINTER, KafkaTestClient.record(topic, "a", "1")),
                PickySink.failing(WITH_NO_MESSAGE, KafkaTestClient.record(topic, "b", "2")),
                KafkaTestClient.record(topic, "c", "3")));
    Map<String, String> config = box.wrap(picky.config(topic));
    config.put("sidetrack.retry.delays", "100ms");

    DeployedConnector sink = box.deploy(config);
    List<ConsumerRecord<byte[], byte[]>> letters = sink.awaitDeadLetters(2);
    sink.awaitNoLag(topic);

    List<ConsumerRecord<byte[], byte[]>> sent = box.kafka().read(topic);
    DeadLetterChecks.assertAreCopies(letters, PickySink.refused(sent));
    assertThat(letters)
        .map(DeadLetterChecks::rootCause)
        .satisfiesExactlyInAnyOrder(
            cause -> assertThat(cause).endsWith("NullPointerException"),
            cause -> assertThat(cause).endsWith("ConnectException"));
    assertThat(picky.lines()).isEqualTo(PickySink.linesFor(sent));
  }

  @Test
  void aTombstoneDeletesItsRow(Sandbox box) {
    String topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    List<Order> orders = List.of(Order.good(1), Order.bad(2), Order.good(3));
    orders.forEach(
        order -> box.kafka().send(KafkaTestClient.record(topic, order.structKey(), order.json())));
    box.kafka().send(KafkaTestClient.record(topic, Order.good(1).structKey(), null));

    DeployedConnector sink =
        box.deploy(box.wrap(ConnectorConfigs.debeziumWithDeletes(box.database(), topic)));
    sink.awaitNoLag(topic);

    assertThat(box.database().column("SELECT id FROM " + topic)).containsExactly("3");
    assertThat(sink.deadLetters()).map(DeadLetterChecks::origin).containsExactly(topic + "-0@1");
  }

  @Test
  void theSinksTransformsRouteAndFilter(Sandbox box) {
    String topic = box.topic("orders", 1);
    Order.createTable(box.database(), "routed");
    List<ProducerRecord<byte[], byte[]>> records =
        Order.records(topic, List.of(Order.good(1), Order.bad(2), Order.bad(3), Order.good(4)));
    records
        .subList(2, 4)
        .forEach(record -> record.headers().add("test", KafkaTestClient.bytes("yes")));
    box.kafka().send(records);
    String transforms = "org.apache.kafka.connect.transforms.";
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    plain.put("transforms", "skip,route");
    plain.put("transforms.skip.type", transforms + "Filter");
    plain.put("transforms.skip.predicate", "isTest");
    plain.put("transforms.route.type", transforms + "RegexRouter");
    plain.put("transforms.route.regex", ".*");
    plain.put("transforms.route.replacement", "routed");
    plain.put("predicates", "isTest");
    plain.put("predicates.isTest.type", transforms + "predicates.HasHeaderKey");
    plain.put("predicates.isTest.name", "test");

    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);

    assertThat(box.database().column("SELECT id FROM routed")).containsExactly("1");
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), box.kafka().read(topic).subList(1, 2));
  }

  @Test
  void theDlqMayHaveFewerPartitionsThanTheSource(Sandbox box) {
    String topic = box.topic("orders", 5);
    box.kafka()
        .send(
            IntStream.range(0, 5)
                .mapToObj(p -> PickySink.bad(new ProducerRecord<>(topic, p, NOT_TEXT, NOT_TEXT)))
                .toList());
    Map<String, String> config = box.wrap(picky.config(topic));
    config.put("sidetrack.topic.partitions", "2");
    config.put("tasks.max", "2");

    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);

    // The second task's arrival may repeat a letter, as any rebalance may.
    assertThat(sink.deadLetters().stream().map(DeadLetterChecks::origin).distinct()).hasSize(5);
    assertThat(box.kafka().endOffsets(sink.dlq()).values()).hasSize(2).allMatch(end -> end > 0);
  }
}
