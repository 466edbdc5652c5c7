package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Records that affect more than their key, as a truncate does. */
class InPlaceSchedulesTest extends ScriptedScheduleBase {
  @ParameterizedTest
  @EnumSource(names = {"KEY", "STRICT", "LATEST"})
  void nothingPassesATruncateThatFails(Ordering ordering) {
    withACrashAtEveryStep(
        arm -> {
          given(ordering);
          arm.run();
          sim.send("1", RecordKind.GOOD);
          RecordAddress truncate = sim.send(null, RecordKind.EARLY_TRUNCATE);
          RecordAddress second = sim.send("2", RecordKind.GOOD);
          awaitHoldAt(truncate);
          sim.runFor(20_000);
          assertThat(written()).doesNotContain(second);
          assertThat(sim.history.retryTopicRecords).isEmpty();

          sim.database.accept(truncate);
          sim.runUntil(() -> committed() == 3);
          assertThat(written()).endsWith(truncate, second);
        });
  }

  @Test
  void aTruncateWaitsForARetryAndSaysSo() {
    given(settings -> settings.chain = SimulationSettings.chain(30_000));
    RecordAddress first = sim.send("1", RecordKind.EARLY);
    RecordAddress truncate = sim.send(null, RecordKind.TRUNCATE);
    RecordAddress second = sim.send("2", RecordKind.GOOD);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(began.id()).as("the record to skip").isEqualTo(first);
    assertThat(began.detail()).startsWith(truncate + " waits for " + first);
    assertThat(began.cause().code()).isEqualTo("in-place");

    sim.database.accept(first);
    awaitDelivered(second);
    assertThat(written()).containsExactly(first, truncate, second);
  }

  @Test
  void waitingIsNoOutage() {
    given(
        settings -> {
          settings.ordering = Ordering.STRICT;
          settings.outageTimeout = Duration.ofSeconds(10);
        });
    sendDeadLetter("1");
    sim.send(null, RecordKind.TRUNCATE);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(60_000);

    assertThat(sim.history.taskFailures).isEmpty();
  }

  @Test
  void noProbePassesATruncateBehindTheSuspect() {
    given(Ordering.KEY);
    RecordAddress first = sim.send("1", RecordKind.DEAD_SHARD);
    sim.runUntil(() -> journalledHold() != null);
    RecordAddress truncate = sim.send(null, RecordKind.TRUNCATE);
    RecordAddress second = sim.send("2", RecordKind.GOOD);
    sim.runFor(30_000);
    assertThat(written()).isEmpty();

    sim.database.accept(first);
    awaitDelivered(second);
    assertThat(written()).containsExactly(first, truncate, second);
  }

  @Test
  void deadCasesBelowATruncateAreOvertaken() {
    given(Ordering.KEY);
    RecordAddress bad = sendDeadLetter("1");
    awaitDelivered(sim.send(null, RecordKind.TRUNCATE));
    sim.operator.correct(bad);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");
  }

  @Test
  void underStrictATruncateWaitsForDeadCasesToo() {
    given(Ordering.STRICT);
    RecordAddress bad = sendDeadLetter("1");
    RecordAddress truncate = sim.send(null, RecordKind.TRUNCATE);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).skip()).as("nothing is to be skipped").isNull();
    sim.operator.correct(bad);

    awaitDelivered(truncate);
    assertThat(written()).containsExactly(bad, truncate);
  }

  @Test
  void aTruncateHoldsOnlyItsOwnPartition() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, second));
    awaitHoldAt(sim.send(null, RecordKind.EARLY_TRUNCATE));

    awaitDelivered(sim.send(second, "k", "row", RecordKind.GOOD, 0));
    assertThat(sim.kafka.validJournal.holds).containsOnlyKeys(Simulation.ORDERS);
  }

  @Test
  void aSkippedTruncateIsOvertaken() {
    given(Ordering.STRICT);
    RecordAddress truncate = sim.send(null, RecordKind.EARLY_TRUNCATE);
    RecordAddress later = sim.send("2", RecordKind.GOOD);
    awaitHoldAt(truncate);
    sim.operator.skip(truncate);

    awaitDelivered(later);
    await(truncate, DEAD);
    assertThat(caseOf(truncate).overtaken()).isTrue();
  }

  @Test
  void aProbeThatPassedATruncateWhichCouldNotBeDecodedIsDeliveredAgain() {
    given(Ordering.KEY);
    RecordAddress truncate = sim.send(null, RecordKind.FORBIDDEN_SCHEMA);
    RecordAddress later = sim.send("2", RecordKind.GOOD);
    awaitDelivered(later);
    sim.database.expect(truncate, RecordKind.TRUNCATE, 0);
    sim.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(later, truncate, later);
  }

  @Test
  void aTruncateWaitsForAProbeThatFailsWhenItIsDeliveredAgain() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, second));
    RecordAddress suspect = sim.send("1", RecordKind.FORBIDDEN_SCHEMA);
    awaitHoldAt(suspect);
    RecordAddress firstTruncate = sim.send(second, null, "row", RecordKind.FORBIDDEN_SCHEMA, 0);
    RecordAddress probe = sim.send(second, "2", "row", RecordKind.GOOD, 0);
    awaitDelivered(probe);
    sim.database.expect(probe, RecordKind.BAD, 0);
    sim.database.expect(firstTruncate, RecordKind.TRUNCATE, 0);
    RecordAddress secondTruncate = sim.send(second, null, "row", RecordKind.TRUNCATE, 0);
    sim.runFor(60_000);

    assertThat(written()).containsExactly(probe, firstTruncate);
    assertThat(journalledHold().record()).isEqualTo(suspect);
    assertThat(new LivenessCheck(sim).awaitDeliveries()).as("stuck for no stated reason").isEmpty();

    sim.operator.skip(suspect);
    awaitDelivered(secondTruncate);
    assertThat(deadLetters()).containsExactlyInAnyOrder(suspect, probe);
  }

  @Test
  void aCaseThatTurnsOutToBeATruncateIsNotDelivered() {
    given(Ordering.KEY);
    RecordAddress truncate = sim.send(null, RecordKind.EARLY);
    RecordAddress later = sim.send("2", RecordKind.GOOD);
    await(truncate, RETRYING);
    sim.database.expect(truncate, RecordKind.TRUNCATE, 0);

    sim.runUntil(() -> caseOf(truncate).overtaken());
    assertThat(deadLetters()).containsExactly(truncate);
    assertThat(written()).containsExactly(later);
  }
}
