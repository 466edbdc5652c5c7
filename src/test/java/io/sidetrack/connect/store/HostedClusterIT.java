package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.cli.Cli;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** A cluster that refuses some topic settings, and caps the size of messages and requests. */
@OnRig
class HostedClusterIT {
  private static final int MAX_REQUEST_BYTES = 1_046_528;
  private static final int PARTITIONS = 8;

  @Test
  void aConnectorStartsSetsRecordsAsideRestartsAndReplays(Sandbox box) {
    LocalBroker broker =
        box.own(
            LocalBroker.builder()
                .withTestClasses()
                .set("create.topic.policy.class.name", HostedTopicPolicy.class.getName())
                .set("alter.config.policy.class.name", HostedTopicPolicy.class.getName())
                .set("socket.request.max.bytes", Integer.toString(MAX_REQUEST_BYTES))
                .start());
    String cap = Integer.toString(HostedTopicPolicy.MAX_MESSAGE_BYTES);
    PickyOrders orders =
        new PickyOrders(
            box, box.own(Worker.on(broker).start()), PARTITIONS, Map.of("max.message.bytes", cap));
    orders.config.put("sidetrack.topic.partitions", Integer.toString(PARTITIONS));
    // Together these are several times the request limit, and they go to many partitions at once.
    List<ProducerRecord<byte[], byte[]>> bad = new ArrayList<>();
    for (int i = 0; i < 34; i++) {
      bad.add(orders.bad("key" + i, PickyOrders.noise(i + (i < 2 ? 900_000 : 200_000))));
    }
    bad.forEach(orders.kafka::send);
    bad.add(orders.bad("zstd", PickyOrders.repeatedNoise(500_000, 500_000, 8)));
    orders.sendWithZstd(bad.get(bad.size() - 1), 3);

    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, bad.size(), 0);
    sink.awaitNoLag(orders.topic);

    DeadLetterChecks.assertAreCopies(sink.deadLetters(), orders.kafka.read(orders.topic));
    assertThat(sink.events(Event.Type.HOLD_BEGAN)).isEmpty();
    assertThat(sink.log())
        .contains(
            "The cluster refuses segment.bytes=",
            "The cluster refuses segment.ms=",
            "The cluster refuses min.compaction.lag.ms=",
            "for topic " + sink.dlq() + ", which was created with " + cap);

    orders.mend();
    assertThat(sink.log())
        .contains(
            "has a min.compaction.lag.ms of less than a day", "the cluster allows nothing better");
    orders.cli.run("replay", orders.name, "--all", "--yes").ok();
    assertThat(sink.events(Event.Type.CLOSED))
        .map(Event::outcome)
        .hasSize(bad.size())
        .containsOnly(Event.Outcome.DELIVERED);
    assertThat(orders.hasDelivered(bad.get(bad.size() - 1))).isTrue();

    statusOverAllConnectorsSkipsAStrayRecord(orders);
    aRecordThatCannotFitWithItsHeadersHoldsAndSaysWhy(orders);
  }

  /** This needs a cluster of its own, as other tests leave journals of newer versions behind. */
  private static void statusOverAllConnectorsSkipsAStrayRecord(PickyOrders orders) {
    orders.kafka.send(KafkaTestClient.record(orders.layout.journalTopic(), "hello", "world"));

    Cli.Run status = orders.cli.run("status", "--check").ok();

    assertThat(status.out()).containsPattern(orders.name + " +(flowing|idle) ");
    assertThat(status.err()).contains("The journal of " + orders.name + " has 1 unreadable record");
  }

  private static void aRecordThatCannotFitWithItsHeadersHoldsAndSaysWhy(PickyOrders orders) {
    orders.config.keySet().removeIf(key -> key.startsWith("delegate.transforms"));
    orders.awaitNewOwnerAfter(orders::deploy);
    DeployedConnector sink = orders.deploy();
    orders.kafka.send(orders.bad("edge", PickyOrders.noise(MAX_REQUEST_BYTES - 400)));

    sink.await()
        .untilAsserted(
            () ->
                assertThat(sink.log())
                    .contains(
                        "the broker closed the connection on a record of",
                        "socket.request.max.bytes"));
    assertThat(sink.lag(orders.topic)).isEqualTo(1);
  }
}
