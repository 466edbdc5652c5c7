package io.sidetrack.connect.habits;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.SharedServers;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.testplugins.HabitSinkConnector.Habit;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a sink tells of a failed record, the record is not lost. */
@OnRig
class FailureSignalsIT {
  private static final Order[] GOOD_BAD_GOOD = {
    new Order(1, "a", 10), new Order(2, "b", -20), new Order(3, "c", 30)
  };

  @Test
  void aRewindUnderARoutedTopicGivesADeadLetter(Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.REWIND, 1);
    orders.config.put("transforms", "route");
    orders.config.put("transforms.route.type", "org.apache.kafka.connect.transforms.RegexRouter");
    orders.config.put("transforms.route.regex", ".*");
    orders.config.put("transforms.route.replacement", "keyspace.table");
    orders.config.put("sidetrack.retry.delays", "200ms");
    orders.send(GOOD_BAD_GOOD);

    assertOnlyTheBadOrderIsDead(box, orders, orders.deploy());
  }

  @Test
  void aReportedErrorDecidesOverAGenericOneThatFollows(Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.REPORT_THEN_THROW, 1);
    orders.send(GOOD_BAD_GOOD);
    DeployedConnector sink = orders.deploy();

    ConsumerRecord<byte[], byte[]> letter = assertOnlyTheBadOrderIsDead(box, orders, sink);

    assertThat(DeadLetterChecks.code(letter)).isEqualTo("23514");
    assertThat(DeadLetterChecks.rootCause(letter)).contains("violates check constraint");
    assertThat(box.kafka().count(sink.name() + "-retry-1")).as("retries").isZero();
  }

  @Test
  void aReportAfterTheCommitGivesADeadLetterThatCanBeReplayed(Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.LATE_REPORT, 1);
    orders.config.put("delay.ms", "2000");
    orders.send(GOOD_BAD_GOOD);
    DeployedConnector sink = orders.deploy();

    ConsumerRecord<byte[], byte[]> letter = assertOnlyTheBadOrderIsDead(box, orders, sink);
    assertThat(DeadLetterChecks.code(letter)).isEqualTo("23514");
    assertThat(sink.awaitEvent(Event.Type.DEAD_LETTER).id()).hasToString(orders.topic + "-0@1");

    orders.cli.awaitCases(sink, 1, 0);
    orders
        .cli
        .run("replay", sink.name(), "--all", "--set", "amount=20", "--allow-stale", "--yes")
        .ok();
    orders.awaitRows("1=10", "2=20", "3=30");
  }

  /** A new sink has no offset to seek to at its first open, and must be found out all the same. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSinkThatKeepsItsOwnOffsetsIsRefusedBeforeAnyCommit(boolean hasRunBefore, Sandbox box) {
    HabitFixture orders = new HabitFixture(box, Habit.OWN_OFFSETS, 1);
    if (hasRunBefore) {
      orders.database.execute(
          "CREATE TABLE offsets (name text PRIMARY KEY, next bigint);"
              + " INSERT INTO offsets VALUES ('%s-0', 0)".formatted(orders.topic));
    }
    orders.send(GOOD_BAD_GOOD);

    DeployedConnector sink =
        SharedServers.worker().deploy(box.name("sink"), box.wrap(orders.config));
    box.own(sink::delete);
    Wait.patiently().until(sink::taskStates, List.of("FAILED")::equals);

    assertThat(sink.status().findValuesAsText("trace").get(0))
        .contains("The sink keeps its own offsets", orders.topic + "-0@", "in open");
    assertThat(box.kafka().committed(sink.group()).values()).allMatch(offset -> offset == 0);
    assertThat(box.kafka().count(sink.dlq())).isZero();
  }

  private static ConsumerRecord<byte[], byte[]> assertOnlyTheBadOrderIsDead(
      Sandbox box, HabitFixture orders, DeployedConnector sink) {
    List<ConsumerRecord<byte[], byte[]>> letters = sink.awaitDeadLetters(1);
    sink.awaitNoLag(orders.topic);
    DeadLetterChecks.assertAreCopies(letters, box.kafka().read(orders.topic).subList(1, 2));
    assertThat(orders.rows()).containsExactly("1=10", "3=30");
    return letters.get(0);
  }
}
