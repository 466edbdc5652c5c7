package io.sidetrack.connect.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Cases whose retry topic or DLQ is deleted, and created again. */
@OnRig
class DeletedTopicsIT {
  private static void recreate(PickyOrders orders, String topic) {
    orders.kafka.deleteTopic(topic);
    orders.kafka.createTopic(topic, 1, orders.layout.newRetryOrDlqTopic(topic, 0, 2048).configs());
  }

  private static void awaitExpired(DeployedConnector sink, String... ids) {
    sink.await()
        .atMost(Duration.ofMinutes(4))
        .untilAsserted(
            () ->
                assertThat(sink.events(Event.Type.CLOSED))
                    .filteredOn(event -> event.outcome() == Event.Outcome.EXPIRED)
                    .map(event -> event.id().toString())
                    .containsExactlyInAnyOrder(ids));
  }

  @Test
  void aDeadCaseExpiresWhenItsDlqIsMadeAgain(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.kafka.send(orders.bad("a"));
    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 1, 0);
    box.mostlyWaitFromHere();

    recreate(orders, sink.dlq());

    awaitExpired(sink, orders.id(0));
    orders.cli.awaitCases(sink, 0, 0);
  }

  @Test
  void aDeadCaseExpiresWhenALaterDeadLetterHasItsAddress(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.kafka.send(List.of(orders.bad("a"), orders.bad("b")));
    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 2, 0);
    box.mostlyWaitFromHere();

    orders.kafka.deleteTopic(sink.dlq());
    orders.kafka.send(List.of(orders.bad("c"), orders.bad("d"), orders.bad("e")));

    awaitExpired(sink, orders.id(0), orders.id(1));
    orders.cli.awaitCases(sink, 3, 0);
    DeadLetterChecks.assertAreCopies(
        sink.deadLetters(), orders.kafka.read(orders.topic).subList(2, 5));
  }

  @Test
  void casesExpireWhenARetryTopicWasMadeAgainAndFilledDuringAStop(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.retryBadRecords();
    orders.config.put("sidetrack.retry.delays", "1h");
    orders.kafka.send(List.of(orders.bad("a"), orders.good("a")));
    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);
    sink.stop();

    String retry = orders.layout.retryTopic(1);
    recreate(orders, retry);
    orders.kafka.send(Collections.nCopies(3, KafkaTestClient.record(retry, "hello", "world")));
    sink.resume();

    awaitExpired(sink, orders.id(0), orders.id(1));
    orders.kafka.send(orders.good("a"));
    sink.await().until(() -> orders.hasDelivered(orders.good("a")));
  }

  @Test
  void aDeadCaseExpiresWhenItsDlqStaysDeleted(Sandbox box) {
    PickyOrders orders = new PickyOrders(box);
    orders.kafka.send(orders.bad("a"));
    DeployedConnector sink = orders.deploy();
    orders.cli.awaitCases(sink, 1, 0);
    box.mostlyWaitFromHere();

    orders.kafka.deleteTopic(sink.dlq());

    awaitExpired(sink, orders.id(0));
  }
}
