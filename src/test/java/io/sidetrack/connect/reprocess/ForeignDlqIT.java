package io.sidetrack.connect.reprocess;

import static io.sidetrack.connect.reprocess.Reprocessors.awaitRun;
import static io.sidetrack.connect.reprocess.Reprocessors.config;
import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The reprocessor on DLQs that others wrote, and its offsets. */
@OnRig
class ForeignDlqIT {
  @Test
  void replaysConnectsDlqIntoTheWrappedSinkAndSparesNewerRows(Sandbox box) {
    String topic = box.topic("orders", 2);
    String dlq = box.topic("old-dlq", 1);
    Order.createTable(box.database(), topic);
    box.kafka()
        .send(
            Order.records(topic, List.of(Order.bad(1), Order.bad(2), Order.good(2).withAmount(9))));
    DeployedConnector sink = box.deploy(withConnectsDlq(box, dlq, topic));
    sink.awaitNoLag(topic);
    ProducerRecord<byte[], byte[]> anothers = Order.bad(3).record(dlq);
    anothers.headers().add("__connect.errors.connector.name", bytes("another-sink"));
    box.kafka().send(anothers);
    sink.await().until(() -> box.kafka().count(dlq) == 3);
    sink.stop();
    sink.configure(box.wrap(ConnectorConfigs.debezium(box.database(), topic)));
    sink.resume();

    Map<String, String> config = config(box, "connector", sink.name(), "topic", dlq);
    config.put("reprocess.repair", "set amount = -value.amount");
    assertThat(sink.worker().api().validate(config)).containsOnlyKeys("reprocess.scan.source");
    config.put("reprocess.scan.source", "true");
    DeployedConnector fix = box.deploy("fix", config);

    assertThat(awaitRun(fix, 1)).contains("1 replayed, 1 refused, 1 not selected");
    assertThat(sink.awaitEvent(Event.Type.CLOSED).outcome()).isEqualTo(Event.Outcome.DELIVERED);
    assertThat(sink.awaitEvent(Event.Type.REFUSED).detail()).contains("a later record of its key");
    assertThat(box.database().column("SELECT amount FROM " + topic + " ORDER BY id"))
        .containsExactly("101", "9");
    assertThat(box.kafka().count(topic)).isEqualTo(3);
  }

  @Test
  void aRoundTripThroughASideTopicStopsAtTheCap(Sandbox box) {
    String topic = box.topic("orders", 1);
    String side = box.topic("again", 1);
    String dlq = box.topic("old-dlq", 1);
    box.kafka().send(Order.bad(1).record(topic));
    box.kafka().send(KafkaTestClient.record(dlq, "bare", "names no origin"));
    box.deploy(withConnectsDlq(box, dlq, topic, side));

    DeployedConnector fix =
        box.deploy(
            "fix",
            config(
                box,
                "topic",
                dlq,
                "to.topic",
                side,
                "allow.stale",
                "true",
                "mode",
                "continuous",
                "delay",
                "0"));

    fix.await().until(() -> fix.log().contains("reprocess.max.replays=3"));
    assertThat(fix.log()).contains("could loop");
    assertThat(box.kafka().read(side))
        .map(record -> KafkaTestClient.header(record, "__sidetrack.replays"))
        .containsExactly("1", "2", "3");
  }

  @Test
  void runsOnceAtItsRateAndFollowsTheOffsetsApi(Sandbox box) {
    String dlq = box.topic("bare-dlq", 2);
    String side = box.topic("again", 1);
    box.kafka().send(IntStream.range(0, 10).mapToObj(i -> deadLetter(dlq, 0, i)).toList());
    DeployedConnector fix =
        box.deploy(
            "fix",
            config(box, "topic", dlq, "to.topic", side, "allow.stale", "true", "rate", "10"));
    fix.await().until(() -> nextLetter(fix) == 10);
    List<ConsumerRecord<byte[], byte[]>> copies = box.kafka().read(side);
    assertThat(copies).map(ConsumerRecord::value).containsExactlyElementsOf(values(0, 10));
    assertThat(copies.get(0).headers().lastHeader("none").value()).isNull();
    assertThat(copies.get(0).key()).isNull();

    box.kafka().send(List.of(deadLetter(dlq, 0, 10), deadLetter(dlq, 1, 11)));
    fix.restartTask(0);
    assertThat(awaitRun(fix, 2)).contains(" 0 replayed");

    fix.stop();
    assertThatThrownBy(() -> fix.call("PATCH", "/offsets", offsets(dlq, -1)))
        .hasMessageContaining("kafka_offset must be a whole number");
    fix.call("PATCH", "/offsets", offsets(dlq, 8));
    fix.resume();
    fix.await().until(() -> box.kafka().count(side) >= 14);
    assertThat(box.kafka().read(side).subList(10, 14))
        .map(ConsumerRecord::value)
        .containsExactlyInAnyOrderElementsOf(values(8, 12));

    fix.stop();
    fix.call("DELETE", "/offsets", null);
    long resumed = System.currentTimeMillis();
    fix.resume();
    fix.await().until(() -> box.kafka().count(side) >= 26);
    assertThat(box.kafka().read(side)).hasSize(26);
    assertThat(box.kafka().read(side).get(25).timestamp()).isGreaterThanOrEqualTo(resumed + 1000);
  }

  @Test
  void carriesOnAfterACrashOfTheOldestWorkerWithExactlyOnce(Sandbox box) {
    String dlq = box.topic("bare-dlq", 1);
    String side = box.topic("again", 1);
    box.kafka().send(IntStream.range(0, 5).mapToObj(i -> deadLetter(dlq, 0, i)).toList());
    Worker.Builder oldest = Worker.on(box.broker()).version("3.6.2");
    oldest.set("session.timeout.ms", "6000").set("heartbeat.interval.ms", "1000");
    Worker worker = box.own(oldest.set("exactly.once.source.support", "enabled").start());
    Map<String, String> config = config(box, "topic", dlq, "to.topic", side, "allow.stale", "true");
    config.put("exactly.once.support", "required");
    DeployedConnector fix = box.deploy(worker, "fix", config);
    fix.await().until(() -> nextLetter(fix) == 5);

    worker.process().kill();
    worker.start();

    assertThat(awaitRun(fix, 2)).contains(" 0 replayed");
  }

  private static long nextLetter(DeployedConnector reprocessor) {
    return reprocessor.call("GET", "/offsets", null).at("/offsets/0/offset/kafka_offset").asLong();
  }

  private static ProducerRecord<byte[], byte[]> deadLetter(String dlq, int partition, int number) {
    ProducerRecord<byte[], byte[]> deadLetter =
        new ProducerRecord<>(dlq, partition, null, value(number));
    deadLetter.headers().add("none", null);
    return deadLetter;
  }

  private static byte[] value(int number) {
    return new byte[] {0, -1, (byte) number};
  }

  private static List<byte[]> values(int from, int to) {
    return IntStream.range(from, to).mapToObj(ForeignDlqIT::value).toList();
  }

  private static Object offsets(String dlq, long offset) {
    Map<String, Object> partition = Map.of("kafka_topic", dlq, "kafka_partition", 0);
    return Map.of(
        "offsets",
        List.of(Map.of("partition", partition, "offset", Map.of("kafka_offset", offset))));
  }

  /** A plain sink, whose worker dead-letters what a transform refuses. */
  private static Map<String, String> withConnectsDlq(Sandbox box, String dlq, String... topics) {
    Map<String, String> config = ConnectorConfigs.debezium(box.database(), topics);
    config.put("transforms", "check");
    config.put("transforms.check.type", "io.sidetrack.connect.transforms.Validate$Value");
    config.put("transforms.check.rules", "positive: value.amount >= 0");
    config.put("errors.tolerance", "all");
    config.put("errors.deadletterqueue.topic.name", dlq);
    config.put("errors.deadletterqueue.context.headers.enable", "true");
    return config;
  }
}
