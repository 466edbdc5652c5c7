package io.sidetrack.connect.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.testplugins.CountingSinkConnector;
import io.sidetrack.connect.testplugins.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/**
 * What {@code sidetrack status} says about connectors on a real worker, with and without Connect.
 */
@OnRig
@StartsFirst
class StatusIT {
  /** A little more than the time after which waiting records count as stalled. */
  static final Duration STALL = Duration.ofSeconds(46);

  /** The passing of this time is what these tests are about. */
  static void awaitStallTime(Sandbox box, Instant from) {
    box.mostlyWaitFromHere();
    Instant end = from.plus(STALL);
    Wait.patiently().until(() -> Instant.now().isAfter(end));
  }

  static void assertStates(JsonNode status, String state, String exactState) {
    assertThat(List.of(status.path("state").asText(), status.path("exactState").asText()))
        .as(status.toPrettyString())
        .containsExactly(state, exactState);
  }

  static String failedCheck(Cli.Run run) {
    return run.expect(ExitCode.ATTENTION).err();
  }

  @Test
  void pausedWithUnreadRecords(Sandbox box) {
    CountedSink many = new CountedSink(box, "many", 3).deploy().deliver(30);
    CountedSink future = new CountedSink(box, "future", 1).deploy().deliver(1);
    many.sink().pause();
    future.sink().pause();
    many.send(30_000);
    future.send(1, Duration.ofHours(5));
    Instant sent = Instant.now();

    JsonNode exact = many.json(many.connect());
    assertStates(exact, "paused", "paused");
    assertThat(exact.path("lag").asLong()).isEqualTo(30_000);
    assertThat(exact.path("tasks").findValuesAsText("state")).hasSize(3).containsOnly("paused");
    assertThat(Instant.parse(exact.path("lastDelivery").asText())).isBefore(Instant.now());
    assertThat(failedCheck(many.status("--check", many.connect()))).contains("is paused");
    box.mostlyWaitFromHere();
    assertThat(failedCheck(many.status("--check"))).contains("a lag of 30,000 records");

    awaitStallTime(box, sent);
    assertStates(future.json(), "stalled", "stalled");
    Cli.Run check = many.status("--check");
    assertThat(failedCheck(check)).contains("with no progress");
    assertThat(check.out())
        .startsWith(many.name() + " is paused or stalled.")
        .containsPattern("Lag +30,000 records")
        .containsPattern("Last delivery +20.* ago");
    many.status("--check", "--max-lag=30000", "--max-stall=1h").ok();
    assertThat(failedCheck(many.status("--check", "--max-lag=29999", "--max-stall=1h")))
        .contains("a lag of")
        .doesNotContain("no progress");

    many.sink().resume();
    many.sink().awaitNoLag(many.topic);
    many.status("--check", many.connect()).ok();
  }

  @Test
  void aSlowSinkIsBehind(Sandbox box) {
    CountedSink slow = new CountedSink(box, "slow", 3).with(CountingSinkConnector.WAIT, "50000");
    slow.with("consumer.override.max.poll.records", "20").deploy().deliver(3);
    box.mostlyWaitFromHere();
    slow.send(24_000);

    JsonNode status = slow.json();

    assertStates(status, "behind", "behind");
    assertThat(status.path("lag").asLong()).isBetween(15_000L, 24_000L);
    assertThat(failedCheck(slow.status("--check", slow.connect()))).contains("is behind");
    slow.status("--check", "--max-lag=24000").ok();
  }

  @Test
  void oneTaskOfThreeHasFailed(Sandbox box) {
    // The last task leaves no gap among the ids of the group's members.
    CountedSink sink = new CountedSink(box, "three", 3).withFailingTask(2, "broken").deploy();
    box.mostlyWaitFromHere();
    sink.failTheTask();

    for (String[] options : List.of(new String[0], new String[] {sink.connect()})) {
      JsonNode status = sink.awaitState("failed", options);
      assertStates(status, "failed", "failed");
      assertThat(status.at("/tasks/2/state").asText()).isEqualTo("failed");
      assertThat(status.at("/tasks/2/error").asText()).isNotBlank().hasLineCount(1);
      assertThat(status.at("/tasks/0/state").asText()).isIn("flowing", "idle", "starting");
    }
    assertThat(failedCheck(sink.status("--check"))).contains("has failed in 1 of 3 tasks");
    assertThat(sink.status(sink.connect()).ok().out())
        .containsPattern("Task 2 failed on .*ConnectException.*Caused by: .*says to stop");

    sink.sink().call("PUT", "/config", sink.with("tasks.max", "2").wrapped());
    Wait.patiently().until(() -> sink.status("--check").exit() == ExitCode.OK);
  }

  @Test
  void offsetsThatHoldNoRecordAreNoLag(Sandbox box) {
    CountedSink sink =
        new CountedSink(box, "transactions", 2)
            .with("consumer.override.isolation.level", "read_committed");
    Map<String, String> byRegex = sink.wrapped();
    byRegex.put("topics.regex", byRegex.remove("topics"));
    sink.deploy(byRegex).sendInTransaction(4, true);
    sink.sendInTransaction(10, false);
    CountedSink trimmed = new CountedSink(box, "trimmed", 1).deploy().deliver(1);
    trimmed.sink().pause();
    trimmed.send(5);
    TopicPartition partition = new TopicPartition(trimmed.topic, 0);
    Unchecked.get(
        box.kafka().admin().deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(6))).all()
            ::get);
    sink.sink().await().until(() -> sink.tally.get(Tally.Slot.RECORDS) >= 4);

    awaitStallTime(box, Instant.now());

    assertThat(sink.sink().lag(sink.topic)).as("Kafka's own figure").isEqualTo(14);
    JsonNode status = sink.json("--check");
    assertStates(status, "flowing", "idle");
    assertThat(status.path("lag").asLong()).isZero();
    assertStates(trimmed.json(), "flowing", "idle");
  }

  @Test
  void anOldRecordThatHasJustReachedAnIdleConnectorIsNoStall(Sandbox box) {
    CountedSink sink =
        new CountedSink(box, "idle", 1)
            .with(CountingSinkConnector.WAIT, "1000000")
            .deploy()
            .deliver(1);
    awaitStallTime(box, Instant.now());

    sink.send(1, Duration.ofDays(-1));

    assertStates(sink.json("--check"), "flowing", "flowing");
  }

  @Test
  void anOutageOfTheWholeSinkGetsNoHintToSkip(Sandbox box) {
    CountedSink sink = new CountedSink(box, "outage", 1).deploy().deliver(1);
    sink.tally.set(Tally.Slot.OUTAGE, 8001);
    sink.send(1);

    JsonNode status = sink.await(json -> json.at("/holds/0/record").isTextual());

    assertStates(status, "holding", "holding");
    assertThat(sink.status().ok().out()).contains("08001").doesNotContain("sidetrack skip");
    assertThat(Cli.of(box).run("show", sink.name(), sink.topic + "-0@1").ok().out())
        .contains("sidetrack skip");
  }

  @Test
  void aTaskThatHoldsAtStartIsNotFlowingEvenWithNoLag(Sandbox box) {
    CountedSink sink = new CountedSink(box, "held", 1).deploy().deliver(1);
    sink.sink().stop();
    box.kafka().alterTopic(sink.sink().dlq(), "cleanup.policy", "compact");
    sink.sink().resume();
    box.mostlyWaitFromHere();

    JsonNode status = sink.awaitState("holding");

    assertStates(status, "holding", "holding");
    assertThat(status.path("lag").asLong()).isZero();
    assertThat(status.at("/holds/0/error").asText()).contains(sink.sink().dlq());
  }

  @Test
  void stoppedUnwrappedAndDeleted(Sandbox box) {
    CountedSink sink = new CountedSink(box, "retired", 1).deploy().deliver(1);
    String forget = "sidetrack forget " + sink.name();
    box.mostlyWaitFromHere();

    sink.sink().stop();
    assertStates(sink.awaitState("not-running"), "not-running", "not-running");
    assertStates(sink.json(sink.connect()), "not-running", "stopped");

    sink.sink().configure(sink.plain);
    sink.sink().resume();
    JsonNode idle = sink.await(status -> !status.path("state").asText().equals("not-running"));
    assertThat(idle.path("state").asText()).isIn("starting", "unclaimed");
    assertThat(idle.path("details").toString()).contains(forget);
    assertStates(sink.json(sink.connect()), "unwrapped", "unwrapped");
    sink.deliver(1);
    assertThat(sink.status().ok().out()).contains("is unwrapped", forget);

    sink.sink().delete();
    sink.awaitState("not-running");
    assertStates(sink.json(sink.connect()), "not-running", "deleted");
    assertThat(sink.status("--check", sink.connect()).expect(ExitCode.ATTENTION).out())
        .contains(forget);
  }

  @Test
  void aConnectThatCannotBeReachedHidesNothingAndFailsTheCheck(Sandbox box) {
    CountedSink sink = new CountedSink(box, "alone", 1).deploy().deliver(1);
    box.mostlyWaitFromHere();

    Cli.Run run = sink.status("--check", "--connect-url=http://" + Ports.HOST + ":" + Ports.free());

    assertThat(failedCheck(run)).contains("Warning: ", "Check failed: ", "from Kafka alone");
    assertThat(run.out()).containsPattern(" is (flowing|idle)\\.");
  }
}
