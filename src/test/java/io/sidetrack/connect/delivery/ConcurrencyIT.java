package io.sidetrack.connect.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.MeteredSinkConnector;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code sidetrack.concurrency} in a real worker, on one partition. */
@OnRig
class ConcurrencyIT {
  private static final int SUBTASKS = 3;
  private static final int POOL_SIZE = 2;
  private static final int KEYS = 60;
  private static final int VERSIONS = 10;

  @Test
  void keysPassALockedRowAndEachEndsOnItsNewestRecord(Sandbox box) throws SQLException {
    Database database = box.database();
    String topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    database.execute("INSERT INTO " + topic + " VALUES (1, 'locked', 0, '')");
    List<Order> orders = new ArrayList<>();
    for (int version = 1; version <= VERSIONS; version++) {
      for (int id = 1; id <= KEYS; id++) {
        orders.add(
            version == 5 && id % 30 == 0 ? Order.bad(id) : Order.good(id).withAmount(version));
      }
    }
    box.kafka().send(Order.records(topic, orders));
    Map<String, String> config = box.wrap(ConnectorConfigs.debezium(database, topic));
    config.put("sidetrack.concurrency", Integer.toString(SUBTASKS));
    config.put("delegate.connection.pool.max_size", Integer.toString(POOL_SIZE));
    String newest = "SELECT count(*) FROM " + topic + " WHERE amount = " + VERSIONS;

    DeployedConnector sink;
    try (Connection lock =
        DriverManager.getConnection(database.url(), database.name(), database.password())) {
      lock.setAutoCommit(false);
      lock.createStatement().execute("SELECT * FROM " + topic + " FOR UPDATE");
      sink = box.deploy(config);
      sink.await().until(() -> database.number(newest) > KEYS / 2);
      assertThat(sink.lag(topic)).as("uncommitted records").isEqualTo(orders.size());
    }

    sink.awaitNoLag(topic);
    assertThat(database.number(newest)).isEqualTo(KEYS);
    DeadLetterChecks.assertAreCopies(
        sink.deadLetters(), box.kafka().read(topic).stream().filter(Order::holdsBadOrder).toList());
    String connections =
        "SELECT count(*) FROM pg_stat_activity WHERE usename = '%s'".formatted(database.name());
    sink.await()
        .until(
            () -> database.number(connections),
            open -> open >= SUBTASKS && open <= SUBTASKS * POOL_SIZE);
  }

  @Test
  void eachSubtaskHasItsOwnConfigAndMetricsAndTheSinkLimitsTheirNumber(Sandbox box) {
    String topic = box.topic("orders", 1);
    box.kafka().send(Order.goodRecords(topic, 1, KEYS));
    Map<String, String> config =
        box.wrap(ConnectorConfigs.sink(MeteredSinkConnector.class.getName(), topic));
    config.put("sidetrack.concurrency", "8");

    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);

    String log = sink.log();
    assertThat(log.lines().filter(line -> line.contains(MeteredSinkConnector.STARTED)))
        .map(line -> line.replaceAll(".*" + MeteredSinkConnector.STARTED + "(\\d).*", "$1"))
        .containsExactlyInAnyOrder("0", "1", "2");
    assertThat(log).contains("The sink allows only 3 tasks, and not the 8");
    assertThat(sink.events(Event.Type.HOLD_BEGAN)).isEmpty();
  }
}
