package io.sidetrack.connect.delivery;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Checks the manual's advice on how many database connections a wrapped Debezium task needs. */
@OnRig
class ConnectionPoolIT {
  private static final int MAX_SIZE = 4;

  @Test
  void aTaskHoldsTwiceThePoolsMaximumAfterBadRecords(Sandbox box) {
    Database database = box.database();
    String topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    Map<String, String> plain = ConnectorConfigs.debezium(database, topic);
    // With Debezium's own increment, a pool that starts with one connection grows to its maximum.
    plain.remove("connection.pool.acquire_increment");
    plain.put("connection.pool.max_size", Integer.toString(MAX_SIZE));
    box.kafka().send(Order.records(topic, Order.series(500, 5)));

    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);

    String connections =
        "SELECT count(*) FROM pg_stat_activity WHERE usename = '%s'".formatted(database.name());
    sink.await()
        .until(() -> database.number(connections), open -> open > MAX_SIZE && open <= 2 * MAX_SIZE);
  }
}
