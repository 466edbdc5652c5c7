package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Ten bad orders among ten thousand, into sinks that would die or blame their batch-mates. */
@OnRig
class BadRecordsIT {
  private static final List<Order> ORDERS = Order.series(10_000, 10);
  private static final List<Long> GOOD_IDS =
      ORDERS.stream().filter(order -> !order.isBad()).map(Order::id).toList();

  @Test
  void debeziumJdbcGetsEveryGoodOrder(Sandbox box) {
    String topic = box.topic("orders", 3);
    Order.createTable(box.database(), topic);

    DeployedConnector sink =
        deliverOrders(box, topic, ConnectorConfigs.debezium(box.database(), topic));

    assertThat(box.database().column("SELECT id FROM " + topic + " ORDER BY id"))
        .map(Long::valueOf)
        .isEqualTo(GOOD_IDS);
    assertOnlyTheBadOrdersAreDead(box, sink, topic, "23514", "violates check constraint");
  }

  @Test
  void mongoGetsEveryGoodOrder(Sandbox box) {
    String topic = box.topic("orders", 3);
    MongoCollection<Document> orders =
        Order.createCollection(SharedServers.mongo().database("shop"), topic);

    DeployedConnector sink =
        deliverOrders(box, topic, ConnectorConfigs.mongo(SharedServers.mongo(), "shop", topic));

    assertThat(orders.find().sort(new Document("id", 1)))
        .map(order -> order.getLong("id"))
        .isEqualTo(GOOD_IDS);
    assertOnlyTheBadOrdersAreDead(box, sink, topic, "121", "failed validation");
  }

  private static DeployedConnector deliverOrders(
      Sandbox box, String topic, Map<String, String> plain) {
    box.kafka().send(Order.records(topic, ORDERS));
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    return sink;
  }

  private static void assertOnlyTheBadOrdersAreDead(
      Sandbox box, DeployedConnector sink, String topic, String code, String rootCause) {
    List<ConsumerRecord<byte[], byte[]>> letters = sink.deadLetters();
    DeadLetterChecks.assertAreCopies(
        letters, box.kafka().read(topic).stream().filter(Order::holdsBadOrder).toList());
    assertThat(letters)
        .hasSize(10)
        .allSatisfy(
            letter -> {
              assertThat(DeadLetterChecks.stage(letter)).isEqualTo("TASK_PUT");
              assertThat(DeadLetterChecks.code(letter)).isEqualTo(code);
              assertThat(DeadLetterChecks.rootCause(letter)).contains(rootCause);
            });
    assertThat(sink.events(Event.Type.DEAD_LETTER)).hasSize(10);
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();
    assertThat(sink.taskStates()).containsExactly("RUNNING");
  }
}
