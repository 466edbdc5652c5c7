package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Records that affect more than their key, as a truncate does. */
class InPlaceSchedulesTest extends Script {
  @ParameterizedTest
  @EnumSource(names = {"KEY", "STRICT", "LATEST"})
  void nothingPassesATruncateThatFails(Ordering ordering) {
    withACrashAtEveryStep(
        arm -> {
          given(ordering);
          arm.run();
          sim.send("1", Nature.GOOD);
          Address truncate = sim.send(null, Nature.EARLY_TRUNCATE);
          Address second = sim.send("2", Nature.GOOD);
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
    given(settings -> settings.chain = Settings.chain(30_000));
    Address first = sim.send("1", Nature.EARLY);
    Address truncate = sim.send(null, Nature.TRUNCATE);
    Address second = sim.send("2", Nature.GOOD);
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
    sim.send(null, Nature.TRUNCATE);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(60_000);

    assertThat(sim.history.taskFailures).isEmpty();
  }

  @Test
  void noProbePassesATruncateBehindTheSuspect() {
    given(Ordering.KEY);
    Address first = sim.send("1", Nature.DEAD_SHARD);
    sim.runUntil(() -> journalledHold() != null);
    Address truncate = sim.send(null, Nature.TRUNCATE);
    Address second = sim.send("2", Nature.GOOD);
    sim.runFor(30_000);
    assertThat(written()).isEmpty();

    sim.database.accept(first);
    awaitDelivered(second);
    assertThat(written()).containsExactly(first, truncate, second);
  }

  @Test
  void deadCasesBelowATruncateAreOvertaken() {
    given(Ordering.KEY);
    Address bad = sendDeadLetter("1");
    awaitDelivered(sim.send(null, Nature.TRUNCATE));
    sim.operator.correct(bad);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");
  }

  @Test
  void underStrictATruncateWaitsForDeadCasesToo() {
    given(Ordering.STRICT);
    Address bad = sendDeadLetter("1");
    Address truncate = sim.send(null, Nature.TRUNCATE);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).skip()).as("nothing is to be skipped").isNull();
    sim.operator.correct(bad);

    awaitDelivered(truncate);
    assertThat(written()).containsExactly(bad, truncate);
  }

  @Test
  void aTruncateHoldsOnlyItsOwnPartition() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(settings -> settings.partitions = List.of(World.ORDERS, second));
    awaitHoldAt(sim.send(null, Nature.EARLY_TRUNCATE));

    awaitDelivered(sim.send(second, "k", "row", Nature.GOOD, 0));
    assertThat(sim.kafka.validJournal.holds).containsOnlyKeys(World.ORDERS);
  }

  @Test
  void aSkippedTruncateIsOvertaken() {
    given(Ordering.STRICT);
    Address truncate = sim.send(null, Nature.EARLY_TRUNCATE);
    Address later = sim.send("2", Nature.GOOD);
    awaitHoldAt(truncate);
    sim.operator.skip(truncate);

    awaitDelivered(later);
    await(truncate, DEAD);
    assertThat(caseOf(truncate).overtaken()).isTrue();
  }

  @Test
  void aProbeThatPassedATruncateWhichCouldNotBeDecodedIsDeliveredAgain() {
    given(Ordering.KEY);
    Address truncate = sim.send(null, Nature.FORBIDDEN_SCHEMA);
    Address later = sim.send("2", Nature.GOOD);
    awaitDelivered(later);
    sim.database.expect(truncate, Nature.TRUNCATE, 0);
    sim.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(later, truncate, later);
  }

  @Test
  void aCaseThatTurnsOutToBeATruncateIsNotDelivered() {
    given(Ordering.KEY);
    Address truncate = sim.send(null, Nature.EARLY);
    Address later = sim.send("2", Nature.GOOD);
    await(truncate, RETRYING);
    sim.database.expect(truncate, Nature.TRUNCATE, 0);

    sim.runUntil(() -> caseOf(truncate).overtaken());
    assertThat(deadLetters()).containsExactly(truncate);
    assertThat(written()).containsExactly(later);
  }
}
