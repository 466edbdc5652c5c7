package io.sidetrack.connect.habits;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.testplugins.HabitSinkConnector.Habit;
import io.sidetrack.connect.testplugins.HabitSinkTask;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Any call into a sink may take long, or never return. */
@OnRig
@StartsFirst
class BlockingCallsIT {
  @Test
  void aPutThatWaitsForARowLockIsAHoldAndTheTaskStaysInItsGroup(Sandbox box) throws Exception {
    HabitFixture orders = new HabitFixture(box, Habit.NONE, 1);
    orders.config.clear();
    orders.config.putAll(ConnectorConfigs.debezium(orders.database, orders.topic));
    orders.config.put("consumer.override.max.poll.interval.ms", "15000");
    orders.send(new Order(1, "a", 10));
    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);
    box.mostlyWaitFromHere();

    try (Connection lock = lockRows(orders)) {
      orders.send(new Order(1, "a", 11), new Order(2, "b", 20));

      JsonNode hold = orders.awaitHold("The sink's put has not returned for 20 s");
      assertThat(hold.path("code").asText()).isEqualTo("blocked");
      assertThat(hold.path("error").asText()).contains("org.postgresql.", "io.debezium.");
      assertThat(orders.status().path("state").asText()).isEqualTo("holding");
      assertThat(sink.awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("blocked");
      orders.send(new Order(1, "a", 12));
      lock.rollback();
    }

    orders.awaitRows("1=12", "2=20");
    sink.awaitNoLag(orders.topic);
    sink.awaitEvent(Event.Type.HOLD_ENDED);
    assertThat(sink.deadLetters()).isEmpty();
    assertThat(sink.log())
        .containsOnlyOnce("Successfully synced group")
        .doesNotContain("poll timeout has expired");
  }

  @Test
  void aBlockedPutEndsBeforeTheRestartedTaskWritesANewerRecord(Sandbox box) throws Exception {
    HabitFixture orders = new HabitFixture(box, Habit.NONE, 1);
    orders.send(new Order(1, "a", 10));
    DeployedConnector sink = orders.deploy();
    sink.awaitNoLag(orders.topic);
    box.mostlyWaitFromHere();

    try (Connection lock = lockRows(orders)) {
      orders.send(new Order(1, "a", 11));
      orders.awaitHold("has not returned");
      sink.restartTask(0);
      orders.send(new Order(1, "a", 12));
      sink.await().during(Duration.ofSeconds(10)).until(() -> countLockWaits(orders) == 1);
      lock.rollback();
    }

    sink.awaitNoLag(orders.topic);
    assertThat(orders.rows()).containsExactly("1=12");
  }

  @Test
  void aRestartedTaskWaitsForTheSlowClose(Sandbox box) {
    HabitFixture orders = deployWithOneBufferedOrder(box);

    // The new config restarts the task, and lets its successor write at once.
    orders.config.put("linger.ms", "0");
    orders.sink.configure(box.wrap(orders.config));
    orders.awaitLogged(HabitSinkTask.CLOSING);
    orders.send(new Order(1, "a", 11));

    orders.awaitLogged(HabitSinkTask.CLOSED);
    orders.sink.awaitNoLag(orders.topic);
    assertThat(orders.rows()).containsExactly("1=11");
    assertThat(orders.sink.events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aRebalanceWaitsForTheSlowClose(Sandbox box) {
    HabitFixture orders = deployWithOneBufferedOrder(box);

    // The range assignor gives the only partition to the member whose id comes first.
    try (Consumer<byte[], byte[]> rival =
        box.kafka().consumer(Map.of("group.id", orders.sink.group(), "client.id", "a"))) {
      rival.subscribe(List.of(orders.topic));
      orders.sink.await().until(() -> !rival.poll(Duration.ZERO).isEmpty() || isAssigned(rival));

      assertThat(orders.rows()).as("when the partition changed hands").containsExactly("1=10");
    }
    assertThat(orders.sink.events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"HANG_IN_START", "HANG_IN_STOP"})
  void aStartOrStopThatHangsInAnOutageGivesWayToAFreshTask(Habit habit, Sandbox box) {
    HabitFixture orders = deployAndBeginOutage(box, new HabitFixture(box, habit, 1));
    orders.awaitLogged(HabitSinkTask.HANGS);
    orders.database.changePassword(orders.database.password());

    String method = habit == Habit.HANG_IN_START ? "start" : "stop";
    orders.awaitLogged("The sink's " + method + " has not returned for 45 s");
    orders.awaitRows("1=10", "2=20");
    assertThat(orders.sink.deadLetters()).isEmpty();
    assertThat(orders.sink.log()).doesNotContain(HabitSinkTask.WRONG_THREAD);
  }

  @Test
  void noMoreThanTenThreadsAreLeftBehind(Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.HANG_IN_START, 1);
    orders.config.put("hangs", "1000");
    orders.config.put("sidetrack.lifecycle.timeout", "500ms");
    orders.config.put("sidetrack.confirm.timeout", "2s");
    orders.config.put("sidetrack.hold.backoff.max", "500ms");
    deployAndBeginOutage(box, orders);

    JsonNode hold = orders.awaitHold("10 instances of the sink's task hang");

    assertThat(hold.path("error").asText()).contains("The sink's start has not returned");
    orders
        .sink
        .await()
        .during(Duration.ofSeconds(6))
        .until(() -> orders.sink.log().split(HabitSinkTask.HANGS).length - 1 <= 10);
  }

  private static HabitFixture deployAndBeginOutage(Sandbox box, HabitFixture orders) {
    orders.send(new Order(1, "a", 10));
    orders.deploy().awaitNoLag(orders.topic);
    box.mostlyWaitFromHere();
    orders.database.changePassword("changed");
    orders.send(new Order(2, "b", 20));
    return orders;
  }

  private static HabitFixture deployWithOneBufferedOrder(Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.SLOW_CLOSE, 1);
    orders.config.put("linger.ms", "600000");
    orders.config.put("delay.ms", "25000");
    orders.config.put("sidetrack.confirm.timeout", "10m");
    orders.send(new Order(1, "a", 10));
    orders.deploy();
    orders.awaitLogged(HabitSinkTask.BUFFERED);
    box.mostlyWaitFromHere();
    return orders;
  }

  private static boolean isAssigned(Consumer<?, ?> consumer) {
    return !consumer.assignment().isEmpty();
  }

  private static Connection lockRows(HabitFixture orders) throws SQLException {
    Connection connection =
        DriverManager.getConnection(
            orders.database.url(), orders.database.name(), orders.database.password());
    connection.setAutoCommit(false);
    connection.createStatement().execute("SELECT * FROM " + orders.topic + " FOR UPDATE");
    return connection;
  }

  private static long countLockWaits(HabitFixture orders) {
    return orders.database.number(
        "SELECT count(*) FROM pg_stat_activity WHERE usename = '%s' AND wait_event_type = 'Lock'"
            .formatted(orders.database.name()));
  }
}
