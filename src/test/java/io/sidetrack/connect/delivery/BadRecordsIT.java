package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.rig.Configs;
import io.sidetrack.connect.rig.Connector;
import io.sidetrack.connect.rig.DeadLetters;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Shared;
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

    Connector sink = deliverOrders(box, topic, Configs.debezium(box.database(), topic));

    assertThat(box.database().column("SELECT id FROM " + topic + " ORDER BY id"))
        .map(Long::valueOf)
        .isEqualTo(GOOD_IDS);
    assertOnlyTheBadOrdersAreDead(box, sink, topic, "23514", "violates check constraint");
  }

  @Test
  void mongoGetsEveryGoodOrder(Sandbox box) {
    String topic = box.topic("orders", 3);
    MongoCollection<Document> orders =
        Order.createCollection(Shared.mongo().database("shop"), topic);

    Connector sink = deliverOrders(box, topic, Configs.mongo(Shared.mongo(), "shop", topic));

    assertThat(orders.find().sort(new Document("id", 1)))
        .map(order -> order.getLong("id"))
        .isEqualTo(GOOD_IDS);
    assertOnlyTheBadOrdersAreDead(box, sink, topic, "121", "failed validation");
  }

  private static Connector deliverOrders(Sandbox box, String topic, Map<String, String> plain) {
    box.kafka().send(Order.records(topic, ORDERS));
    Connector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    return sink;
  }

  private static void assertOnlyTheBadOrdersAreDead(
      Sandbox box, Connector sink, String topic, String code, String rootCause) {
    List<ConsumerRecord<byte[], byte[]>> letters = sink.deadLetters();
    DeadLetters.assertAreCopies(
        letters, box.kafka().read(topic).stream().filter(Order::holdsBadOrder).toList());
    assertThat(letters)
        .hasSize(10)
        .allSatisfy(
            letter -> {
              assertThat(DeadLetters.stage(letter)).isEqualTo("TASK_PUT");
              assertThat(DeadLetters.code(letter)).isEqualTo(code);
              assertThat(DeadLetters.rootCause(letter)).contains(rootCause);
            });
    assertThat(sink.events(Event.Type.DEAD_LETTER)).hasSize(10);
    assertThat(box.kafka().count(sink.name() + "-retry-1")).isZero();
    assertThat(sink.taskStates()).containsExactly("RUNNING");
  }
}
