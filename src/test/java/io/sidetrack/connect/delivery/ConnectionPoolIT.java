package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Checks the manual's advice on how many database connections a wrapped Debezium task needs. */
@OnRig
class ConnectionPoolIT {
  private static final int MAX_SIZE = 4;

  @Test
  void aTaskKeepsItsPoolAfterTheDatabaseRefusesStatements(Sandbox box) {
    Database database = box.database();
    String topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    database.execute("ALTER TABLE " + topic + " ADD session int DEFAULT pg_backend_pid()");

    DeployedConnector sink = deliver(box, topic, Order.series(500, 2 * MAX_SIZE));

    assertThat(database.count(topic)).isEqualTo(500 - 2 * MAX_SIZE);
    assertThat(sink.deadLetters()).hasSize(2 * MAX_SIZE);
    assertThat(database.number("SELECT count(DISTINCT session) FROM " + topic))
        .isLessThanOrEqualTo(MAX_SIZE);
  }

  @Test
  void aTaskHoldsTwiceThePoolsMaximumAfterFailuresThatBreakIt(Sandbox box) {
    Database database = box.database();
    String topic = box.topic("orders", 1);
    Order.createTableThatRefusesAtCommit(database, topic);

    DeployedConnector sink = deliver(box, topic, Order.series(4, 1));

    assertThat(database.count(topic)).isEqualTo(3);
    String connections =
        "SELECT count(*) FROM pg_stat_activity WHERE usename = '%s'".formatted(database.name());
    sink.await()
        .until(() -> database.number(connections), open -> open > MAX_SIZE && open <= 2 * MAX_SIZE);
  }

  private static DeployedConnector deliver(Sandbox box, String topic, List<Order> orders) {
    Map<String, String> plain = ConnectorConfigs.debezium(box.database(), topic);
    // With Debezium's own increment, a pool that starts with one connection grows to its maximum.
    plain.remove("connection.pool.acquire_increment");
    plain.put("connection.pool.max_size", Integer.toString(MAX_SIZE));
    box.kafka().send(Order.records(topic, orders));
    DeployedConnector sink = box.deploy(box.wrap(plain));
    sink.awaitNoLag(topic);
    return sink;
  }
}
