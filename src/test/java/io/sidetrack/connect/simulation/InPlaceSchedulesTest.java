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
          world.send("1", Nature.GOOD);
          Address truncate = world.send(null, Nature.EARLY_TRUNCATE);
          Address second = world.send("2", Nature.GOOD);
          awaitHoldAt(truncate);
          world.runFor(20_000);
          assertThat(written()).doesNotContain(second);
          assertThat(world.history.retryLetters).isEmpty();

          world.database.accept(truncate);
          world.runUntil(() -> committed() == 3);
          assertThat(written()).endsWith(truncate, second);
        });
  }

  @Test
  void aTruncateWaitsForARetryAndSaysSo() {
    given(settings -> settings.chain = Settings.chain(30_000));
    Address first = world.send("1", Nature.EARLY);
    Address truncate = world.send(null, Nature.TRUNCATE);
    Address second = world.send("2", Nature.GOOD);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(began.id()).as("the record to skip").isEqualTo(first);
    assertThat(began.detail()).startsWith(truncate + " waits for " + first);
    assertThat(began.cause().code()).isEqualTo("in-place");

    world.database.accept(first);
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
    dead("1");
    world.send(null, Nature.TRUNCATE);
    awaitEvent(Event.Type.HOLD_BEGAN);
    world.runFor(60_000);

    assertThat(world.history.taskFailures).isEmpty();
  }

  @Test
  void noProbePassesATruncateBehindTheSuspect() {
    given(Ordering.KEY);
    Address first = world.send("1", Nature.DEAD_SHARD);
    world.runUntil(() -> shownHold() != null);
    Address truncate = world.send(null, Nature.TRUNCATE);
    Address second = world.send("2", Nature.GOOD);
    world.runFor(30_000);
    assertThat(written()).isEmpty();

    world.database.accept(first);
    awaitDelivered(second);
    assertThat(written()).containsExactly(first, truncate, second);
  }

  @Test
  void deadCasesBelowItAreOvertaken() {
    given(Ordering.KEY);
    Address bad = dead("1");
    awaitDelivered(world.send(null, Nature.TRUNCATE));
    world.operator.correct(bad);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");
  }

  @Test
  void underStrictItWaitsForDeadCasesToo() {
    given(Ordering.STRICT);
    Address bad = dead("1");
    Address truncate = world.send(null, Nature.TRUNCATE);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).skip()).as("nothing is to be skipped").isNull();
    world.operator.correct(bad);

    awaitDelivered(truncate);
    assertThat(written()).containsExactly(bad, truncate);
  }

  @Test
  void itHoldsOnlyItsOwnPartition() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(settings -> settings.partitions = List.of(World.ORDERS, second));
    awaitHoldAt(world.send(null, Nature.EARLY_TRUNCATE));

    awaitDelivered(world.send(second, "k", "row", Nature.GOOD, 0));
    assertThat(world.kafka.truth.holds).containsOnlyKeys(World.ORDERS);
  }

  @Test
  void aSkippedTruncateIsOvertaken() {
    given(Ordering.STRICT);
    Address truncate = world.send(null, Nature.EARLY_TRUNCATE);
    Address later = world.send("2", Nature.GOOD);
    awaitHoldAt(truncate);
    world.operator.skip(truncate);

    awaitDelivered(later);
    await(truncate, DEAD);
    assertThat(caseOf(truncate).overtaken()).isTrue();
  }

  @Test
  void aProbeThatPassedATruncateWhichCouldNotBeDecodedIsDeliveredAgain() {
    given(Ordering.KEY);
    Address truncate = world.send(null, Nature.FORBIDDEN_SCHEMA);
    Address later = world.send("2", Nature.GOOD);
    awaitDelivered(later);
    world.database.expect(truncate, Nature.TRUNCATE, 0);
    world.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(later, truncate, later);
  }

  @Test
  void aCaseThatTurnsOutToBeATruncateIsNotDelivered() {
    given(Ordering.KEY);
    Address truncate = world.send(null, Nature.EARLY);
    Address later = world.send("2", Nature.GOOD);
    await(truncate, RETRYING);
    world.database.expect(truncate, Nature.TRUNCATE, 0);

    world.runUntil(() -> caseOf(truncate).overtaken());
    assertThat(deadLetters()).containsExactly(truncate);
    assertThat(written()).containsExactly(later);
  }
}
