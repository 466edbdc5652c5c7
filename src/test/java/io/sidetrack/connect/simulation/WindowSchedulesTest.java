package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes into a window, and when. */
class WindowSchedulesTest extends Script {
  private List<Address> send(int count, Nature kind) {
    return IntStream.range(0, count)
        .mapToObj(i -> sim.send("k" + sim.end(World.ORDERS), kind))
        .toList();
  }

  private World.Put lastPut() {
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
    Address r0 = sim.send(key == null ? null : "k", Nature.EARLY);
    Address r1 = sim.send(key, Nature.GOOD);
    sim.runUntil(() -> !sim.puts.isEmpty());
    sim.database.accept(r0);
    sim.runUntil(() -> committed() == 2);

    assertThat(putTimes(r1)).hasSize(puts);
  }

  @Test
  void aReportedFailureIsNoHold() {
    given(settings -> settings.sink = SinkKind.REPORTING);
    Address bad = sim.send("a", Nature.BAD);
    await(bad, DEAD);
    sim.runFor(1_000);

    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
  }

  @Test
  void anOutageHoldsAfterOnePutAndBacksOffToItsLimit() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.CONNECTION);
    send(64, Nature.GOOD);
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
    List<Address> sent = send(20, Nature.GOOD);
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
    List<Address> early = send(5, Nature.EARLY);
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
      send(9, Nature.GOOD);
      send(1, Nature.BAD);
    }
    sim.runUntil(() -> committed() == 300);
    assertThat(sim.puts.subList(sim.puts.size() - 20, sim.puts.size()))
        .allMatch(put -> put.records().size() <= 10);

    int before = sim.puts.size();
    send(400, Nature.GOOD);
    sim.runUntil(() -> committed() == 700);
    assertThat(sim.puts.size() - before).isBetween(5, 9);
  }

  @Test
  void aBatchInTheSinkIsForgottenOnlyWithItsOwnPartition() {
    given(settings -> settings.partitions = List.of(World.ORDERS, World.REFUNDS));
    sim.confirmMs = 500;
    Address r0 = sim.send("k", Nature.GOOD);
    sim.runUntil(() -> !sim.puts.isEmpty());
    sim.revoke(owner(), List.of(World.REFUNDS));
    awaitDelivered(r0);
    assertThat(putTimes(r0)).hasSize(1);

    Address r1 = sim.send("k", Nature.GOOD);
    sim.runUntil(() -> !putTimes(r1).isEmpty());
    sim.revoke(owner(), List.of(World.ORDERS));
    sim.runUntil(() -> committed() == 2);
    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void atTheLimitTheSourceWaits() {
    given(
        settings -> {
          settings.caseLimit = 2;
          settings.batchRecords = 1;
          settings.chain = Settings.chain(600_000);
        });
    send(2, Nature.EARLY);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("case-limit");
    Address good = sim.send("good", Nature.GOOD);
    sim.runFor(5_000);

    assertThat(putTimes(good)).isEmpty();
  }

  @Test
  void underLatestAnOvertakenDeadLetterIsStillSuperseded() {
    given(Ordering.LATEST);
    Address r0 = sendDeadLetter("k");
    awaitDelivered(sim.send(World.ORDERS, "k", null, Nature.GOOD, 0));
    sim.runUntil(() -> caseOf(r0).overtaken());

    sim.send("k", Nature.GOOD);
    awaitClosed(r0);

    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.SUPERSEDED);
  }
}
