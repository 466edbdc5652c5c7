package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The four orderings, and the rule that a key's cases are delivered lowest offset first. In these
 * tests r0 is older than r1.
 */
class OrderSchedulesTest extends ScriptedScheduleBase {
  @ParameterizedTest
  @EnumSource(SinkKind.class)
  void laterRecordsWaitForARetryAndOtherKeysDoNot(SinkKind kind) {
    given(settings -> settings.sink = kind);
    RecordAddress create = sim.send("k", RecordKind.EARLY);
    RecordAddress update = sim.send("k", RecordKind.GOOD);
    RecordAddress other = sim.send("other", RecordKind.GOOD);
    await(update, WAITING);
    awaitDelivered(other);
    int before = written().size();

    sim.database.accept(create);
    awaitClosed(update);

    assertThat(written().subList(before, written().size())).containsExactly(create, update);
    assertThat(deadLetters()).isEmpty();
    assertThat(count(DeliveryMetrics.Counter.RECOVERED)).isEqualTo(2);
    assertThat(count(DeliveryMetrics.Counter.DELIVERED)).isEqualTo(3);
  }

  @Test
  void underKeyADeadCaseIsOvertaken() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    await(r1, WAITING);
    awaitClosed(r1);

    assertThat(written()).containsExactly(r1);
    assertThat(caseOf(r0).state()).isEqualTo(DEAD);
    assertThat(caseOf(r0).overtaken()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"REPLAY", "DISCARD", "RELEASE"})
  void underStrictADeadCaseBlocksUntilAnOperatorActs(OperatorRequest.Action action) {
    given(Ordering.STRICT);
    RecordAddress r0 = sendDeadLetter("k");
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.runFor(60_000);
    assertThat(caseOf(r1).state()).isEqualTo(WAITING);
    assertThat(deadLetters()).containsExactly(r0);

    switch (action) {
      case REPLAY -> sim.operator.correct(r0);
      case DISCARD -> sim.operator.discard(r0);
      case RELEASE -> sim.operator.release(r0);
    }
    awaitClosed(r1);

    assertThat(written())
        .isEqualTo(action == OperatorRequest.Action.REPLAY ? List.of(r0, r1) : List.of(r1));
    assertThat(caseOf(r0) != null).isEqualTo(action == OperatorRequest.Action.RELEASE);
    assertThat(events(Event.Type.RELEASED))
        .hasSize(action == OperatorRequest.Action.RELEASE ? 1 : 0);
  }

  @Test
  void underLatestANewerRowSupersedesButATombstoneWaits() {
    given(Ordering.LATEST);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    RecordAddress delete = sim.send(Simulation.ORDERS, "k", null, RecordKind.GOOD, 0);
    await(delete, WAITING);
    RecordAddress r2 = sim.send("k", RecordKind.GOOD);
    awaitClosed(delete);
    sim.database.accept(r0);
    sim.runFor(10_000);

    assertThat(written()).containsExactly(r2);
    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.SUPERSEDED);
    assertThat(count(DeliveryMetrics.Counter.SUPERSEDED)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"NONE, k", "STRICT,"})
  void withNoOrderOrNoKeyNothingWaits(Ordering ordering, String key) {
    given(ordering);
    RecordAddress r0 = sim.send(key, RecordKind.EARLY);
    RecordAddress r1 = sim.send(key, RecordKind.GOOD);
    await(r0, RETRYING);
    awaitDelivered(r1);
    sim.database.accept(r0);
    awaitClosed(r0);

    assertThat(written()).containsExactly(r1, r0);
  }

  @Test
  void aRecordThatATransformDropsOvertakesNothing() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    sim.send("k", RecordKind.FILTERED);
    sim.runUntil(() -> committed() == 2);

    assertThat(caseOf(r0).overtaken()).isFalse();
    assertThat(count(DeliveryMetrics.Counter.FILTERED)).isEqualTo(1);
  }

  @Test
  void aCrashAfterACaseClosesStillFreesTheNext() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sim.send("k", RecordKind.EARLY);
          RecordAddress r1 = sim.send("k", RecordKind.GOOD);
          await(r1, WAITING);
          sim.database.accept(r0);
          arm.run();
          awaitClosed(r1);

          assertThat(lastWritten()).isEqualTo(r1);
        });
  }

  @Test
  void underLatestARetryThatFallsDueNeverFollowsTheBatchThatPassesIt() {
    given(
        settings -> {
          settings.ordering = Ordering.LATEST;
          settings.sink = SinkKind.DEFERRED;
        });
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.database.accept(r0);
    sim.advanceClock(caseOf(r0).due() - sim.now() - 1);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    awaitClosed(r0);
    awaitDelivered(r1);

    assertThat(lastWritten()).isEqualTo(r1);
  }

  @Test
  void aCrashCannotCloseTheNewerCaseAndLeaveTheOlderUnmarked() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sim.send("k", RecordKind.EARLY);
          RecordAddress r1 = sim.send("k", RecordKind.GOOD);
          await(r1, WAITING);
          sim.runUntil(() -> putTimes(r0).size() == 3 || sim.now() > caseOf(r0).since() + 4_500);
          arm.run();
          awaitClosed(r1);

          assertThat(caseOf(r0).overtaken()).isTrue();
        });
  }

  @Test
  void waitingRecordsRaiseAnEventAgainAndAgain() {
    given(Ordering.STRICT);
    sendDeadLetter("k");
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.send("k", RecordKind.GOOD);
    sim.runFor(Duration.ofMinutes(16).toMillis());

    assertThat(events(Event.Type.WAITING))
        .hasSize(2)
        .allMatch(event -> event.count() == 2 && event.since() == caseOf(r1).since());
    DeliveryMetrics.Snapshot standing = owner().metrics.snapshot();
    assertThat(List.of(standing.waiting(), standing.retrying(), standing.dead()))
        .containsExactly(2L, 0L, 1L);
    assertThat(standing.oldestCase()).isPositive().isLessThan(caseOf(r1).since());
  }

  @Test
  void aLongQueueBehindOneKeyDrainsInFullBatches() {
    given(Ordering.STRICT);
    RecordAddress r0 = sendDeadLetter("k");
    List<RecordAddress> queue =
        Stream.generate(() -> sim.send("k", RecordKind.GOOD)).limit(999).toList();
    await(queue.get(998), WAITING);
    sim.puts.clear();
    sim.operator.correct(r0);
    awaitClosed(queue.get(998));

    assertThat(written()).startsWith(r0).endsWith(queue.toArray(RecordAddress[]::new));
    assertThat(sim.puts).hasSize(10);
  }
}
