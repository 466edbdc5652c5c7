package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds, and the rules that keep an outage with an unknown error from filling the DLQ. */
class OutageSchedulesTest extends ScriptedScheduleBase {
  @ParameterizedTest
  @EnumSource(names = {"CONNECTION", "REGISTRY"})
  void aKnownOutageIsOneLoudHoldThatBacksOff(Outage outage) {
    given(Ordering.KEY);
    sim.database.setOutage(outage);
    List<RecordAddress> records = sendMany(5, RecordKind.GOOD);
    sim.runFor(60_000);

    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    assertThat(journalledHold().since()).isEqualTo(began.since());
    assertThat(owner().metrics.snapshot().holdingSince()).isEqualTo(began.since());
    assertThat(owner().delivery.partitionsToPause()).containsExactly(Simulation.ORDERS);
    assertThat(sim.puts.size()).isIn(outage == Outage.REGISTRY ? List.of(0) : between(33, 45));
    assertThat(committed()).isZero();

    sim.database.setOutage(Outage.NONE);
    awaitEvent(Event.Type.HOLD_ENDED);
    sim.runUntil(() -> journalledHold() == null);
    assertThat(written()).isEqualTo(records);
    assertThat(sim.kafka.events).hasSize(2);
    assertThat(sim.history.retryTopicRecords).isEmpty();
  }

  private static List<Integer> between(int least, int limit) {
    return IntStream.rangeClosed(least, limit).boxed().toList();
  }

  @Test
  void aMissingTableHoldsOnlyItsTopic() {
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, Simulation.REFUNDS));
    sim.database.setOutage(Outage.MISSING_TABLE);
    sim.send("k", RecordKind.GOOD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).topic()).isEqualTo("orders");
    RecordAddress refund = sim.send(Simulation.REFUNDS, "k", "row", RecordKind.GOOD, 0);
    sim.runFor(1_000);

    assertThat(written()).containsExactly(refund);
    assertThat(sim.kafka.validJournal.holds).containsOnlyKeys(Simulation.ORDERS);
  }

  @Test
  void aHoldSpendsNoAttempts() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.database.setOutage(Outage.CONNECTION);
    sim.runFor(60_000);

    assertThat(sim.history.retryTopicRecords).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {FakeKafka.DLQ, FakeKafka.JOURNAL, FakeKafka.EVENTS})
  void whileKafkaRefusesAWriteTheOffsetStays(String topic) {
    given(Ordering.KEY);
    sim.kafka.refusing.add(topic);
    RecordAddress bad = sim.send("k", RecordKind.BAD);
    sim.runFor(130_000);
    assertThat(committed()).isZero();
    assertThat(owner().metrics.snapshot().holdingSince()).isPositive();

    sim.kafka.refusing.clear();
    sim.runUntil(() -> committed() == 1);
    assertThat(deadLetters()).containsExactly(bad);
    assertThat(awaitEvent(Event.Type.HOLD_ENDED).cause().summary()).contains(topic);
  }

  @Test
  void aSinkThatNeverConfirmsGetsNoCommitAndSaysWhy() {
    given(Ordering.KEY);
    sim.confirmMs = Long.MAX_VALUE / 2;
    sim.send("k", RecordKind.GOOD);

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("unconfirmed");
    sim.runFor(130_000);
    assertThat(committed()).isZero();
    assertThat(sim.kafka.validJournal.cases).isEmpty();
  }

  @Test
  void theOutageTimeoutFailsTheTask() {
    given(settings -> settings.outageTimeout = Duration.ofSeconds(30));
    sim.database.setOutage(Outage.CONNECTION);
    sim.send("k", RecordKind.GOOD);
    long since = awaitEvent(Event.Type.HOLD_BEGAN).since();
    sim.runUntil(() -> !sim.history.taskFailures.isEmpty());

    assertThat(sim.now() - since).isBetween(30_000L, 30_100L);
    assertThat(sim.history.taskFailures.get(0)).hasMessageContaining("sidetrack.outage.timeout");
  }

  @Test
  void aFullBatchOfTrulyBadRecordsEndsInTheDlq() {
    given(settings -> settings.batchRecords = 20);
    List<RecordAddress> bad = sendMany(20, RecordKind.BAD_UNKNOWN);
    List<RecordAddress> good = sendMany(5, RecordKind.GOOD);
    sim.runUntil(() -> deadLetters().size() == 20 && journalledHold() == null);

    assertThat(deadLetters()).containsExactlyInAnyOrderElementsOf(bad);
    assertThat(written()).containsExactlyInAnyOrderElementsOf(good);
  }

  @Test
  void anUnknownOutageWithOneRecordInFlightOutlastsTheChainForADay() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.UNKNOWN);
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.runFor(60_000);
    sim.advanceClock(Duration.ofHours(23).toMillis());
    sim.runFor(60_000);
    assertThat(deadLetters()).isEmpty();

    sim.advanceClock(Duration.ofHours(1).toMillis());
    await(r0, DEAD);
  }

  @Test
  void aDroppedRecordIsNoProofThatTheSinkWorks() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.UNKNOWN);
    RecordAddress r0 = sim.send("a", RecordKind.GOOD);
    await(r0, RETRYING);
    sim.send("b", RecordKind.FILTERED);
    sim.runFor(60_000);

    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void proofThatTheSinkWorksSurvivesARebalance() {
    given(Ordering.KEY);
    RecordAddress bad = sim.send("a", RecordKind.BAD_UNKNOWN);
    awaitDelivered(sim.send("b", RecordKind.GOOD));
    sim.stopConnector();

    await(bad, DEAD);
    assertThat(sim.history.deadLetters.get(0).attempts()).isEqualTo(3);
  }

  @Test
  void anUnknownOutageHoldsAfterTenRecordsAndKeepsOrder() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.UNKNOWN);
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sendMany(200, RecordKind.GOOD);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(60_000);
    assertThat(began.detail()).isEqualTo("Mend mystery");
    assertThat(began.id().offset()).isEqualTo(9);
    assertThat(sim.kafka.validJournal.cases).hasSize(9);

    sim.database.setOutage(Outage.NONE);
    awaitDelivered(r1);
    assertThat(written()).containsSubsequence(r0, r1);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aLongRunOfDeadLettersRaisesOneFlood() {
    given(Ordering.KEY);
    sendMany(99, RecordKind.UNDECODABLE);
    sim.runUntil(() -> committed() == 99);
    sim.send("k", RecordKind.GOOD);
    sendMany(99, RecordKind.UNDECODABLE);
    sim.runUntil(() -> committed() == 199);
    assertThat(events(Event.Type.FLOOD)).isEmpty();

    sendMany(200, RecordKind.UNDECODABLE);
    sim.runUntil(() -> committed() == 399);
    assertThat(events(Event.Type.FLOOD))
        .singleElement()
        .matches(e -> e.detail().contains("Validate"));
  }
}
