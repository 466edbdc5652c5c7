package io.sidetrack.connect.rig;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** The rig with stock sinks and no wrapper: if these fail, the fault is not Sidetrack's. */
@OnRig
class RigIT {
  @Test
  void plainDebeziumFillsATableAndDiesOnOneBadOrder(Sandbox box) {
    String topic = box.topic("orders", 3);
    Order.createTable(box.database(), topic);
    List<Order> orders = Order.series(1000, 0);
    box.kafka().send(Order.records(topic, orders));

    DeployedConnector sink = box.deploy(ConnectorConfigs.debezium(box.database(), topic));
    sink.awaitNoLag(topic);

    assertThat(box.database().count(topic)).isEqualTo(orders.size());
    assertThat(box.kafka().read(topic))
        .hasSameSizeAs(orders)
        .allMatch(record -> record.value().length == Order.BYTES);

    box.kafka().send(Order.bad(1001).record(topic));
    Wait.patiently().until(sink::taskStates, List.of("FAILED")::equals);
    assertThat(sink.log()).contains("violates check constraint");
  }

  @Test
  void plainMongoFillsACollection(Sandbox box) {
    Mongo mongo = SharedServers.mongo();
    String topic = box.topic("orders", 3);
    MongoCollection<Document> orders = Order.createCollection(mongo.database("shop"), topic);
    box.kafka().send(Order.records(topic, Order.series(1000, 0)));

    box.deploy(ConnectorConfigs.mongo(mongo, "shop", topic)).awaitNoLag(topic);

    assertThat(orders.countDocuments()).isEqualTo(1000);
  }
}
