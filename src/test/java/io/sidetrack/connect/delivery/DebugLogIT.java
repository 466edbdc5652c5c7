package io.sidetrack.connect.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Follows the runbook's steps for finding out from the log why a record went to the DLQ. */
@OnRig
class DebugLogIT {
  private static final String KEY = "private-key";
  private static final String VALUE = "private-value";

  @Test
  void theLogExplainsEachDeadLetterAndHoldsNoValue(Sandbox box) {
    String topic = box.topic("orders", 1);
    Order.createTable(box.database(), topic);
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    plain.put("sidetrack.retry.delays", "3s");
    Worker worker = box.own(Worker.on(box.broker()).start());
    worker.api().send("PUT", "/admin/loggers/io.sidetrack.connect", Map.of("level", "DEBUG"));
    List<ProducerRecord<byte[], byte[]>> records =
        new ArrayList<>(Order.records(topic, Order.series(20, 0)));
    records.set(3, record(topic, KEY + 3, new Order(100, VALUE, -1).json()));
    records.set(6, record(topic, KEY + 6, Order.good(101).jsonWithCoupon(VALUE)));
    records.set(9, record(topic, KEY + 6, Order.good(101).json()));
    records.set(12, record(topic, KEY + 12, "<" + VALUE + ">"));
    box.kafka().send(records);

    DeployedConnector sink = box.deploy(worker, "sink", box.wrap(plain));
    sink.awaitDeadLetters(3);
    sink.await().until(() -> box.database().count(topic) == 17);
    sink.await().until(() -> linesAbout(sink, topic, 9).contains("closes as delivered"));
    sink.await().until(() -> linesAbout(sink, topic, 6).contains("to " + sink.dlq()));

    assertThat(linesAbout(sink, topic, 3))
        .containsSubsequence(
            "The row breaks a constraint", "that verdict allows no retry", "to " + sink.dlq());
    assertThat(linesAbout(sink, topic, 6))
        .containsSubsequence(
            "The target lacks a table, column or index",
            "becomes the suspect",
            "confirmed the probe",
            "goes to retry topic 1",
            "its retry or replay is due",
            "which rules out an outage",
            "to " + sink.dlq());
    assertThat(linesAbout(sink, topic, 9))
        .containsSubsequence("to wait behind " + topic + "-0@6", "makes it wait any more");
    assertThat(linesAbout(sink, topic, 12)).contains("JsonConverter refused");
    assertThat(worker.process().log().lines().filter(line -> line.contains(" DEBUG ")))
        .noneMatch(line -> line.contains(KEY) || line.contains(VALUE));
  }

  private static ProducerRecord<byte[], byte[]> record(String topic, String key, String value) {
    return new ProducerRecord<>(topic, key.getBytes(UTF_8), value.getBytes(UTF_8));
  }

  /** The task's debug lines that name the record, each of which must also name the task. */
  private static String linesAbout(DeployedConnector sink, String topic, int offset) {
    Pattern line =
        Pattern.compile(
            " DEBUG \\[%s\\|task-0] .*%s-0@%d\\b".formatted(sink.name(), topic, offset));
    return String.join(
        "\n", sink.worker().process().log().lines().filter(line.asPredicate()).toList());
  }
}
