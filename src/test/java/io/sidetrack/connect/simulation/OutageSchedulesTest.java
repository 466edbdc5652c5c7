package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds, and the schedules behind the rules for unknown errors. */
class OutageSchedulesTest extends Script {
  @ParameterizedTest
  @EnumSource(names = {"CONNECTION", "REGISTRY"})
  void aKnownOutageIsOneLoudHoldThatBacksOff(Outage outage) {
    given(Ordering.KEY);
    world.database.outage(outage);
    List<Address> records = sendMany(5, Nature.GOOD);
    world.runFor(60_000);

    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(shownHold().since()).isEqualTo(began.since());
    assertThat(owner().stats.snapshot().holdingSince()).isEqualTo(began.since());
    assertThat(owner().delivery.paused()).containsExactly(World.ORDERS);
    assertThat(world.puts.size()).isIn(outage == Outage.REGISTRY ? List.of(0) : between(33, 45));
    assertThat(committed()).isZero();

    world.database.outage(Outage.NONE);
    awaitEvent(Event.Type.HOLD_ENDED);
    world.runUntil(() -> shownHold() == null);
    assertThat(written()).isEqualTo(records);
    assertThat(world.kafka.events).hasSize(2);
    assertThat(world.history.retryLetters).isEmpty();
  }

  private static List<Integer> between(int least, int most) {
    return IntStream.rangeClosed(least, most).boxed().toList();
  }

  @Test
  void aMissingTableHoldsOnlyItsTopic() {
    given(settings -> settings.partitions = List.of(World.ORDERS, World.REFUNDS));
    world.database.outage(Outage.MISSING_TABLE);
    world.send("k", Nature.GOOD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).topic()).isEqualTo("orders");
    Address refund = world.send(World.REFUNDS, "k", "row", Nature.GOOD, 0);
    world.runFor(1_000);

    assertThat(written()).containsExactly(refund);
    assertThat(world.kafka.truth.holds).containsOnlyKeys(World.ORDERS);
  }

  @Test
  void aHoldSpendsNoAttempts() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.database.outage(Outage.CONNECTION);
    world.runFor(60_000);

    assertThat(world.history.retryLetters).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {FakeKafka.DLQ, FakeKafka.JOURNAL, FakeKafka.EVENTS})
  void whileKafkaRefusesAWriteTheOffsetStays(String topic) {
    given(Ordering.KEY);
    world.kafka.refusing.add(topic);
    Address bad = world.send("k", Nature.BAD);
    world.runFor(130_000);
    assertThat(committed()).isZero();
    assertThat(owner().stats.snapshot().holdingSince()).isPositive();

    world.kafka.refusing.clear();
    world.runUntil(() -> committed() == 1);
    assertThat(deadLetters()).containsExactly(bad);
    assertThat(awaitEvent(Event.Type.HOLD_ENDED).cause().summary()).contains(topic);
  }

  @Test
  void aSinkThatNeverConfirmsGetsNoCommitAndSaysWhy() {
    given(Ordering.KEY);
    world.confirmMs = Long.MAX_VALUE / 2;
    world.send("k", Nature.GOOD);

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("unconfirmed");
    world.runFor(130_000);
    assertThat(committed()).isZero();
    assertThat(world.kafka.truth.cases).isEmpty();
  }

  @Test
  void theOutageTimeoutFailsTheTask() {
    given(settings -> settings.outageTimeout = Duration.ofSeconds(30));
    world.database.outage(Outage.CONNECTION);
    world.send("k", Nature.GOOD);
    long since = awaitEvent(Event.Type.HOLD_BEGAN).since();
    world.runUntil(() -> !world.history.taskFailures.isEmpty());

    assertThat(world.now() - since).isBetween(30_000L, 30_100L);
    assertThat(world.history.taskFailures.get(0)).hasMessageContaining("sidetrack.outage.timeout");
  }

  @Test
  void aFullWindowOfTrulyBadRecordsEndsInTheDlq() {
    given(settings -> settings.windowRecords = 20);
    List<Address> bad = sendMany(20, Nature.BAD_UNKNOWN);
    List<Address> good = sendMany(5, Nature.GOOD);
    world.runUntil(() -> deadLetters().size() == 20 && shownHold() == null);

    assertThat(deadLetters()).containsExactlyInAnyOrderElementsOf(bad);
    assertThat(written()).containsExactlyInAnyOrderElementsOf(good);
  }

  @Test
  void anUnknownOutageWithOneRecordInFlightOutlastsTheChainForADay() {
    given(Ordering.KEY);
    world.database.outage(Outage.UNKNOWN);
    Address r0 = world.send("k", Nature.GOOD);
    world.runFor(60_000);
    world.elapse(Duration.ofHours(23).toMillis());
    world.runFor(60_000);
    assertThat(deadLetters()).isEmpty();

    world.elapse(Duration.ofHours(1).toMillis());
    await(r0, DEAD);
  }

  @Test
  void aDroppedRecordIsNoProofThatTheSinkWorks() {
    given(Ordering.KEY);
    world.database.outage(Outage.UNKNOWN);
    Address r0 = world.send("a", Nature.GOOD);
    await(r0, RETRYING);
    world.send("b", Nature.FILTERED);
    world.runFor(60_000);

    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void proofThatTheSinkWorksSurvivesARebalance() {
    given(Ordering.KEY);
    Address bad = world.send("a", Nature.BAD_UNKNOWN);
    awaitDelivered(world.send("b", Nature.GOOD));
    world.stop();

    await(bad, DEAD);
    assertThat(world.history.deadLetters.get(0).attempts()).isEqualTo(3);
  }

  @Test
  void anUnknownOutageHoldsAfterTenRecordsAndKeepsOrder() {
    given(Ordering.KEY);
    world.database.outage(Outage.UNKNOWN);
    Address r0 = world.send("k", Nature.GOOD);
    sendMany(200, Nature.GOOD);
    Address r1 = world.send("k", Nature.GOOD);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    world.runFor(60_000);
    assertThat(began.detail()).isEqualTo("Mend mystery");
    assertThat(began.id().offset()).isEqualTo(9);
    assertThat(world.kafka.truth.cases).hasSize(9);

    world.database.outage(Outage.NONE);
    awaitDelivered(r1);
    assertThat(written()).containsSubsequence(r0, r1);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aLongRunOfDeadLettersRaisesOneFlood() {
    given(Ordering.KEY);
    sendMany(99, Nature.UNDECODABLE);
    world.runUntil(() -> committed() == 99);
    world.send("k", Nature.GOOD);
    sendMany(99, Nature.UNDECODABLE);
    world.runUntil(() -> committed() == 199);
    assertThat(events(Event.Type.FLOOD)).isEmpty();

    sendMany(200, Nature.UNDECODABLE);
    world.runUntil(() -> committed() == 399);
    assertThat(events(Event.Type.FLOOD))
        .singleElement()
        .matches(e -> e.detail().contains("Validate"));
  }
}
