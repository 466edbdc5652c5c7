package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.event.Event.Type.HOLD_BEGAN;
import static io.sidetrack.connect.letter.event.Event.Type.HOLD_ENDED;
import static io.sidetrack.connect.letter.event.Event.Type.LATE_WRITE;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Calls into the sink that last long: a slow put, a blocked put, a slow close and a hanging start.
 */
class BlockedPutSchedulesTest extends ScriptedScheduleBase {
  private static final long FOR_EVER = Duration.ofDays(1).toMillis();

  private Hold awaitBlocked() {
    sim.runUntil(() -> journalledHold() != null && journalledHold().code().equals("blocked"));
    return journalledHold();
  }

  private void unblock() {
    sim.callMs = 0;
    owner().sink.unblock();
  }

  private List<Event> blockedEvents(Event.Type type) {
    return events(type).stream().filter(event -> event.cause().code().equals("blocked")).toList();
  }

  @Test
  void aBlockedPutIsALoudHoldThatEndsWhenTheCallReturns() {
    given(Ordering.KEY);
    RecordAddress before = sim.send("a", RecordKind.GOOD);
    awaitDelivered(before);
    sim.callMs = FOR_EVER;
    long start = sim.now();
    RecordAddress stuck = sim.send("b", RecordKind.GOOD);

    Hold hold = awaitBlocked();
    Event began = awaitEvent(HOLD_BEGAN);
    assertThat(sim.now() - start).isBetween(20_000L, 22_000L);
    assertThat(hold.record()).isNull();
    assertThat(began.skip()).isNull();
    assertThat(owner().metrics.snapshot().holdingSince()).isBetween(start, start + 1_000);
    List<RecordAddress> later = sendMany(20, RecordKind.GOOD);
    sim.runFor(400_000);
    assertThat(sim.puts).hasSize(2);
    assertThat(committed()).isEqualTo(stuck.offset());
    assertThat(owner().delivery.partitionsToPause()).containsExactly(Simulation.ORDERS);

    unblock();
    awaitDelivered(later);
    sim.runUntil(() -> journalledHold() == null);
    assertThat(written()).hasSize(22).doesNotHaveDuplicates();
    assertThat(sim.kafka.events).extracting(Event::type).containsExactly(HOLD_BEGAN, HOLD_ENDED);
  }

  @Test
  void aSinkWhoseEveryPutTakesNinetySecondsGetsEachRecordOnceAndRaisesFewEvents() {
    given(settings -> settings.batchRecords = 1);
    sim.callMs = 90_000;
    List<RecordAddress> records = sendMany(20, RecordKind.GOOD);

    long took = awaitDelivered(records);

    assertThat(written()).isEqualTo(records);
    assertThat(sim.puts).hasSize(20);
    assertThat(took).isLessThan(20 * 90_500);
    assertThat(events(HOLD_BEGAN)).hasSizeBetween(1, (int) (1 + took / 300_000));
  }

  @Test
  void aSlowSinkThatThenBlocksRaisesAnEventAtTwiceItsUsualTime() {
    given(Ordering.KEY);
    sim.callMs = 25_000;
    awaitDelivered(sim.send("a", RecordKind.GOOD));
    sim.callMs = FOR_EVER;
    long start = sim.now();
    sim.send("b", RecordKind.GOOD);

    sim.runUntil(() -> events(HOLD_BEGAN).size() == 2);

    assertThat(sim.now() - start).isBetween(50_000L, 52_000L);
  }

  @Test
  void theBatchAfterASlowPutFollowsAtOnceAndIsFull() {
    given(settings -> settings.firstWaitMs = 200);
    sim.callMs = 300;

    awaitDelivered(sendMany(500, RecordKind.GOOD));

    assertThat(sim.puts).hasSize(5);
    assertThat(sim.puts.get(4).time() - sim.puts.get(0).time()).isLessThan(4 * 305);
  }

  @Test
  void theConfirmTimeoutStillCountsOnceTheCallHasReturned() {
    given(Ordering.KEY);
    sim.callMs = 10_000;
    sim.confirmMs = FOR_EVER;
    long start = sim.now();
    RecordAddress record = sim.send("a", RecordKind.GOOD);

    assertThat(awaitHoldAt(record).code()).isEqualTo("unconfirmed");
    assertThat(sim.now() - start).isGreaterThan(11_000);
  }

  @Test
  void aBlockedRetryHolds() {
    given(Ordering.KEY);
    RecordAddress early = sim.send("a", RecordKind.EARLY);
    await(early, RETRYING);
    sim.callMs = FOR_EVER;

    assertThat(awaitBlocked().record()).isNull();

    sim.database.accept(early);
    unblock();
    awaitClosed(early);
    assertThat(written()).containsExactly(early);
    assertThat(blockedEvents(HOLD_ENDED)).hasSize(1);
  }

  @Test
  void aBlockedProbeHoldsAndNoLongerOffersToSkipTheSuspect() {
    given(settings -> settings.batchRecords = 1);
    RecordAddress suspect = sim.send("a", RecordKind.STRAY_FIELD);
    awaitHoldAt(suspect);
    RecordAddress probe = sim.send("b", RecordKind.GOOD);
    sim.callMs = 30_000;
    sim.runUntil(() -> !putTimes(probe).isEmpty());

    assertThat(awaitBlocked().record()).isNull();

    unblock();
    await(suspect, RETRYING);
    assertThat(written()).containsExactly(probe);
  }

  @Test
  void theOutageTimeoutFailsATaskWhosePutStaysBlocked() {
    given(settings -> settings.outageTimeout = Duration.ofMinutes(1));
    sim.callMs = FOR_EVER;
    long start = sim.now();
    sim.send("a", RecordKind.GOOD);

    sim.runUntil(() -> !sim.history.taskFailures.isEmpty());

    assertThat(sim.now() - start).isBetween(60_000L, 61_000L);
    assertThat(sim.history.taskFailures.get(0)).hasMessageContaining("blocked");
  }

  @Test
  void aConsumerThatGoesBackPutsNothingUntilTheCallHasReturned() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> committed() == 1);
    RecordAddress early = sim.send("j", RecordKind.EARLY);
    await(early, RETRYING);
    sim.callMs = 15_000;
    sim.runUntil(() -> putTimes(early).size() == 2);

    owner().resetToBeginning(Simulation.ORDERS);
    sim.runUntil(() -> putTimes(r0).size() == 2);

    assertThat(putTimes(r0).get(1)).isGreaterThanOrEqualTo(putTimes(early).get(1) + 15_000);
    assertPromisesKept();
  }

  @Test
  void aRebalanceThatWaitsForABlockedPutIsNoLateWrite() {
    given(Ordering.KEY);
    sim.callMs = 60_000;
    sim.send("k", RecordKind.GOOD);
    awaitBlocked();
    RecordAddress newer = sim.send("k", RecordKind.GOOD);
    sim.callMs = 0;

    sim.revoke(owner(), List.of(Simulation.ORDERS));
    awaitDelivered(newer);
    sim.runUntil(() -> journalledHold() == null);

    assertThat(lastWritten()).isEqualTo(newer);
    assertThat(events(LATE_WRITE)).isEmpty();
    assertThat(blockedEvents(HOLD_ENDED)).hasSize(1);
  }

  @Test
  void aBlockedPutThatOutlastsItsOwnerIsALateWrite() {
    given(Ordering.KEY);
    SimulatedTask former = owner();
    sim.callMs = FOR_EVER;
    RecordAddress stuck = sim.send("k", RecordKind.GOOD);
    awaitBlocked();
    sim.callMs = 0;
    sim.expel(former);
    while (!sim.history.wasConfirmed(stuck)) {
      sim.tick();
      runZombie(former);
    }

    former.sink.unblock();
    sim.revoke(former, List.of(Simulation.ORDERS));
    runZombie(former);

    assertThat(awaitEvent(LATE_WRITE).id()).isEqualTo(stuck);
  }

  @Test
  void aSlowCloseThatFlushesEndsBeforeTheNextOwnerWrites() {
    given(Ordering.KEY);
    sim.confirmMs = 900;
    sim.closeMs = 25_000;
    RecordAddress older = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !putTimes(older).isEmpty());
    RecordAddress newer = sim.send("k", RecordKind.GOOD);

    sim.stopConnector();
    awaitDelivered(newer);

    assertThat(written()).containsExactly(older, older, newer);
    assertThat(events(LATE_WRITE)).isEmpty();
  }

  @Test
  void aStartThatHangsUntilItsDeadlineIsAnOutage() {
    given(Ordering.KEY);
    sim.startMs = FOR_EVER;
    List<RecordAddress> records = sendMany(3, RecordKind.GOOD);
    assertThat(awaitEvent(HOLD_BEGAN).cause().code()).isEqualTo("starting");
    sim.runFor(30_000);

    sim.startMs = 0;
    awaitDelivered(records);

    assertThat(written()).isEqualTo(records);
    assertThat(sim.kafka.failedRecords).isEmpty();
  }

  @Test
  void aCrashAroundABlockedPutLosesNothing() {
    withACrashAtEveryStep(
        countSteps -> {
          given(
              settings -> {
                settings.firstWaitMs = 200;
                settings.blockedAfterMs = 400;
              });
          sim.callMs = 1_000;
          sim.send("k", RecordKind.BAD);
          RecordAddress last = sim.send("k", RecordKind.GOOD);
          countSteps.run();
          awaitDelivered(last);
        });
  }
}
