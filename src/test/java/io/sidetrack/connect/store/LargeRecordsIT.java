package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ChildProcess;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Bad records that are larger than the limits of Sidetrack's topics, at least uncompressed. */
@OnRig
class LargeRecordsIT {
  @Test
  void theNeighbourOfARecordThatDoesNotFitIsWrittenOnce(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    DeployedConnector sink = orders.deploy();
    orders.kafka.send(orders.good("first"));
    sink.awaitNoLag(orders.topic);
    orders.kafka.alterTopic(orders.topic, "max.message.bytes", "4000000");
    // One batch makes the task poll the three together.
    orders.kafka.send(
        List.of(
            orders.bad("before"),
            orders.bad("large", PickyOrders.noise(3_000_000)),
            orders.bad("after")),
        Map.of("batch.size", 4_000_000, "max.request.size", 4_000_000, "linger.ms", 10_000));

    sink.awaitEvent(Event.Type.HOLD_BEGAN);
    box.mostlyWaitFromHere();
    sink.await()
        .during(Duration.ofSeconds(12))
        .until(() -> orders.kafka.count(sink.dlq()), n -> n == 1);
    assertThat(sink.log()).contains("--topic " + sink.dlq() + " --add-config max.message.bytes=");

    orders.kafka.alterTopic(sink.dlq(), "max.message.bytes", "4000000");
    sink.awaitNoLag(orders.topic);

    DeadLetterChecks.assertAreCopies(
        sink.deadLetters(), orders.kafka.read(orders.topic).subList(1, 4));
    assertThat(sink.events(Event.Type.DEAD_LETTER))
        .map(event -> event.letter().offset())
        .containsExactly(0L, 1L, 2L);
  }

  @Test
  void aRecordThatFitsOnlyUnderZstdIsRetriedDeadLetteredShownAndReplayed(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.retryBadRecords();
    byte[] value = PickyOrders.repeatedNoise(500_000, 500_000, 8);
    List<ProducerRecord<byte[], byte[]>> large =
        List.of(
            orders.bad("cli", value),
            orders.bad("console", value),
            orders.bad("reprocessor", value));
    large.forEach(record -> orders.sendWithZstd(record, 3));
    orders.kafka.send(orders.good("last"));
    DeployedConnector sink = orders.deploy();

    orders.cli.awaitCases(sink, 3, 0);
    List<ConsumerRecord<byte[], byte[]>> sent = orders.kafka.read(orders.topic).subList(0, 3);
    DeadLetterChecks.assertAreCopies(orders.kafka.read(orders.layout.retryTopic(2)), sent);
    DeadLetterChecks.assertAreCopies(sink.deadLetters(), sent);
    assertThat(sink.events(Event.Type.HOLD_BEGAN)).isEmpty();
    assertThat(orders.cli.run("show", orders.name, orders.id(0)).ok().out())
        .contains(orders.id(0), "23514");

    orders.mend();
    orders.cli.run("replay", orders.name, orders.id(0), "--yes").ok();
    try (ConsoleProcess console =
        new ConsoleProcess(
            box.broker(), "", String.join(" ", ChildProcess.LIGHTWEIGHT_JVM_FLAGS))) {
      String base = "/connectors/" + orders.name;
      assertThat(console.get(base + "/cases/" + orders.id(1)).ok().get("actions"))
          .map(JsonNode::asText)
          .contains("replay");
      JsonNode plan =
          console
              .post(base + "/jobs", Map.of("action", "replay", "ids", List.of(orders.id(1))))
              .ok();
      assertThat(console.carryOut(plan, false).get("done").asInt()).isEqualTo(1);
    }
    orders
        .reprocess()
        .await()
        .until(() -> sink.events(Event.Type.CLOSED), closed -> closed.size() == 3);

    assertThat(large).map(orders::hasDelivered).containsOnly(true);
  }

  @Test
  void aRecordThatFitsOnlyAtAHighZstdLevelGetsItsDeadLetter(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.sendWithZstd(orders.bad("far", PickyOrders.repeatedNoise(800_000, 3_000_000, 3)), 19);
    DeployedConnector sink = orders.deploy();

    DeadLetterChecks.assertAreCopies(sink.awaitDeadLetters(1), orders.kafka.read(orders.topic));
  }
}
