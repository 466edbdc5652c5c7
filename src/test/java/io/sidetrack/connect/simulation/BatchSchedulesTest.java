package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which records go into a batch, and when the batch is put. */
class BatchSchedulesTest extends ScriptedScheduleBase {
  private List<RecordAddress> send(int count, RecordKind kind) {
    return IntStream.range(0, count)
        .mapToObj(i -> sim.send("k" + sim.end(Simulation.ORDERS), kind))
        .toList();
  }

  private Simulation.Put lastPut() {
    return sim.puts.get(sim.puts.size() - 1);
  }

  @ParameterizedTest
  @CsvSource({"KEY, k, 2", "NONE, k, 1", "KEY, , 1", "KEY, other, 1"})
  void aRecordThatLandedBehindItsKeysFailureGoesAgain(Ordering ordering, String key, int puts) {
    given(
        settings -> {
          settings.ordering = ordering;
          settings.sink = SinkKind.REPORTING;
          settings.blockingRetries = 1;
        });
    RecordAddress r0 = sim.send(key == null ? null : "k", RecordKind.EARLY);
    RecordAddress r1 = sim.send(key, RecordKind.GOOD);
    sim.runUntil(() -> !sim.puts.isEmpty());
    sim.database.accept(r0);
    sim.runUntil(() -> committed() == 2);

    assertThat(putTimes(r1)).hasSize(puts);
  }

  @Test
  void aReportedFailureIsNoHold() {
    given(settings -> settings.sink = SinkKind.REPORTING);
    RecordAddress bad = sim.send("a", RecordKind.BAD);
    await(bad, DEAD);
    sim.runFor(1_000);

    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
  }

  @Test
  void anOutageHoldsAfterOnePutAndBacksOffToItsLimit() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.CONNECTION);
    send(64, RecordKind.GOOD);
    sim.runUntil(() -> sim.puts.size() == 9);

    List<Long> waits =
        IntStream.range(1, 9)
            .mapToObj(i -> sim.puts.get(i).time() - sim.puts.get(i - 1).time())
            .toList();
    assertThat(waits.get(0)).isBetween(75L, 110L);
    assertThat(waits.get(1)).isBetween(150L, 210L);
    assertThat(waits.subList(5, 8)).allMatch(ms -> ms >= 1_500 && ms <= 2_010);
    assertThat(events(Event.Type.HOLD_BEGAN)).hasSize(1);
  }

  @Test
  void aHoldEndsOnceTheSinkTakesRecordsThoughMoreAreBuffered() {
    given(settings -> settings.batchRecords = 1);
    sim.database.setOutage(Outage.CONNECTION);
    List<RecordAddress> sent = send(20, RecordKind.GOOD);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.putMs = 100;
    sim.database.setOutage(Outage.NONE);

    awaitEvent(Event.Type.HOLD_ENDED);

    assertThat(written()).contains(sent.get(0)).hasSizeLessThan(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {FakeKafka.JOURNAL, FakeKafka.RETRY_1})
  void aTopicThatCannotBeReadIsAHoldThatNamesIt(String topic) {
    given(Ordering.KEY);
    sim.runFor(1_000);
    sim.kafka.refusing.add(topic);

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).detail()).isEqualTo("Mend " + topic);
  }

  @Test
  void retriesThatFallDueTogetherShareABatchInOffsetOrder() {
    given(Ordering.KEY);
    List<RecordAddress> early = send(5, RecordKind.EARLY);
    await(early.get(4), RETRYING);
    early.forEach(sim.database::accept);
    sim.advanceClock(2_000);
    early.forEach(this::awaitClosed);

    assertThat(lastPut().records()).isEqualTo(early);
  }

  @Test
  void batchesShrinkToTheDistanceBetweenBadRecordsAndGrowAgain() {
    given(settings -> settings.sink = SinkKind.POINTING);
    for (int i = 0; i < 30; i++) {
      send(9, RecordKind.GOOD);
      send(1, RecordKind.BAD);
    }
    sim.runUntil(() -> committed() == 300);
    assertThat(sim.puts.subList(sim.puts.size() - 20, sim.puts.size()))
        .allMatch(put -> put.records().size() <= 10);

    int before = sim.puts.size();
    send(400, RecordKind.GOOD);
    sim.runUntil(() -> committed() == 700);
    assertThat(sim.puts.size() - before).isBetween(5, 9);
  }

  @Test
  void aBatchInTheSinkIsForgottenOnlyWithItsOwnPartition() {
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, Simulation.REFUNDS));
    sim.confirmMs = 500;
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !sim.puts.isEmpty());
    sim.revoke(owner(), List.of(Simulation.REFUNDS));
    awaitDelivered(r0);
    assertThat(putTimes(r0)).hasSize(1);

    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !putTimes(r1).isEmpty());
    sim.revoke(owner(), List.of(Simulation.ORDERS));
    sim.runUntil(() -> committed() == 2);
    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void atTheLimitTheSourceWaits() {
    given(
        settings -> {
          settings.caseLimit = 2;
          settings.batchRecords = 1;
          settings.chain = SimulationSettings.chain(600_000);
        });
    send(2, RecordKind.EARLY);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("case-limit");
    RecordAddress good = sim.send("good", RecordKind.GOOD);
    sim.runFor(5_000);

    assertThat(putTimes(good)).isEmpty();
  }

  @Test
  void underLatestAnOvertakenDeadLetterIsStillSuperseded() {
    given(Ordering.LATEST);
    RecordAddress r0 = sendDeadLetter("k");
    awaitDelivered(sim.send(Simulation.ORDERS, "k", null, RecordKind.GOOD, 0));
    sim.runUntil(() -> caseOf(r0).overtaken());

    sim.send("k", RecordKind.GOOD);
    awaitClosed(r0);

    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.SUPERSEDED);
  }
}
