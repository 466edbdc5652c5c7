package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.promises.RunHistory;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * A task that was frozen must not write after the partition's next owner has. If it may have done
 * so, it must raise a late-write event.
 */
class StallSchedulesTest extends ScriptedScheduleBase {
  /** Gives the partition to a new task, which delivers a newer record of key k. */
  private RecordAddress overtake(SimulatedTask frozen) {
    sim.expel(frozen);
    RecordAddress newer = sim.send("k", RecordKind.GOOD);
    awaitDelivered(newer);
    sim.runFor(6_000);
    return newer;
  }

  private void thaw(SimulatedTask frozen) {
    runZombie(frozen);
    frozen.readsNothing = false;
    runZombie(frozen);
    sim.revoke(frozen, List.of(Simulation.ORDERS));
    runZombie(frozen);
  }

  /** The thawed task first reads only what the journal held when it froze. */
  private RecordAddress overtakeAndThawOnAnOldFetch(SimulatedTask frozen) {
    frozen.journalReadLimit = sim.kafka.journal.lastKey();
    RecordAddress newer = overtake(frozen);
    frozen.readsNothing = false;
    runZombie(frozen);
    frozen.journalReadLimit = Long.MAX_VALUE;
    thaw(frozen);
    return newer;
  }

  private long fences() {
    return sim.kafka.journal.values().stream().filter(JournalEntry.Fence.class::isInstance).count();
  }

  @Test
  void aThawedTaskBeginsNoWriteBehindItsSuccessor() {
    given(Ordering.KEY);
    SimulatedTask zombie = expelOwner();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.runFor(6_000);

    runZombie(zombie);
    zombie.readsNothing = false;
    runZombie(zombie);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aWriteThatEndsBehindTheSuccessorsRaisesAnEventWithItsFirstOffset() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("other", RecordKind.GOOD));
    SimulatedTask frozen = owner();
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.send("j", RecordKind.GOOD);
    sim.duringNextPut = () -> overtake(frozen);
    sim.iterate(frozen);
    assertThat(written()).endsWith(r1, new RecordAddress(Simulation.ORDERS, 2));

    sim.revoke(frozen, List.of(Simulation.ORDERS));
    runZombie(frozen);

    Event event = awaitEvent(Event.Type.LATE_WRITE);
    assertThat(event.id()).isEqualTo(r1);
    assertThat(event.detail()).contains("orders-0 back to 1");

    sim.operator.rewind(Simulation.ORDERS, event.id().offset());
    sim.runUntil(() -> committed() == 4);
    assertThat(lastWritten()).isEqualTo(new RecordAddress(Simulation.ORDERS, 3));
  }

  @Test
  void aSlowPutBeforeAnOrderlyRebalanceIsNoLateWrite() {
    given(Ordering.KEY);
    SimulatedTask task = owner();
    sim.putMs = 5_000;
    sim.send("k", RecordKind.GOOD);
    sim.iterate(task);

    sim.revoke(task, List.of(Simulation.ORDERS));
    sim.runFor(1_000);

    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aSinkWhoseEveryPutLooksLikeAStallStillGetsEverything() {
    given(Ordering.KEY);
    sim.putMs = 5_000;
    RecordAddress early = sim.send("a", RecordKind.EARLY);
    RecordAddress stuck = sim.send("b", RecordKind.EARLY);
    RecordAddress good = sim.send("c", RecordKind.GOOD);
    await(early, RETRYING);
    sim.database.accept(early);

    await(stuck, DEAD);
    assertThat(written()).containsOnly(early, good);
  }

  @Test
  void aBatchThatWaitsForTheSinkIsNotWrittenAfterAThaw() {
    given(Ordering.KEY);
    sim.confirmMs = 100;
    SimulatedTask frozen = owner();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !putTimes(r0).isEmpty());
    RecordAddress r1 = overtake(frozen);

    frozen.readsNothing = true;
    thaw(frozen);

    assertThat(written()).containsExactly(r0, r1);
    assertThat(events(Event.Type.LATE_WRITE))
        .as("a sink that buffers may have written it unasked")
        .map(Event::id)
        .containsExactly(r0);
  }

  @Test
  void aFreezeInTheWriteOfABatchThatHadToWaitRaisesAnEvent() {
    given(Ordering.KEY);
    sim.confirmMs = 100;
    SimulatedTask frozen = owner();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !putTimes(r0).isEmpty());
    sim.duringNextPut = () -> overtake(frozen);
    sim.advanceClock(100);
    sim.iterate(frozen);

    thaw(frozen);

    assertThat(lastWritten()).isEqualTo(r0);
    assertThat(events(Event.Type.LATE_WRITE)).map(Event::id).containsExactly(r0);
  }

  @Test
  void aFreezeWhileABatchIsBuiltBeginsNoWrite() {
    given(Ordering.KEY);
    SimulatedTask frozen = owner();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.duringNextConversion = () -> overtake(frozen);
    sim.iterate(frozen);

    thaw(frozen);

    assertThat(written()).containsExactly(r0, new RecordAddress(Simulation.ORDERS, 1));
    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aFenceFromBeforeTheLastFreezeClearsNoWrite() {
    given(Ordering.KEY);
    SimulatedTask frozen = owner();
    frozen.readsNothing = true;
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.advanceClock(4_000);
    sim.runUntil(() -> fences() == 2);

    RecordAddress r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsSubsequence(r1, r0);
    assertThat(events(Event.Type.LATE_WRITE)).map(Event::id).containsExactly(r0);
  }

  @Test
  void aFreezeWhileTheCasesLoadBeginsNoWrite() {
    given(Ordering.KEY);
    sim.stopConnector();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.assignPartitions();
    SimulatedTask frozen = owner();
    frozen.readsNothing = true;
    sim.runUntil(() -> fences() == 2);

    RecordAddress r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aTaskThatStallsWhileItLoadsNeedsOnlyItsLastFence() {
    given(Ordering.KEY);
    sim.stopConnector();
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    sim.assignPartitions();
    owner().readsNothing = true;
    sim.runUntil(() -> fences() == 2);
    sim.advanceClock(4_000);
    sim.runFor(1_000);

    sim.kafka.compact();
    owner().readsNothing = false;

    awaitDelivered(r0);
  }

  @Test
  void afterAFreezeAtAnyStepEachLateWriteIsUnderAnEvent() {
    int late = 0;
    for (SinkKind kind : SinkKind.values()) {
      for (int step = 1; freezeAndThaw(kind, step); step++) {
        for (RunHistory.Write write : sim.history.writes) {
          if (write.byFormerOwner()) {
            late++;
            assertThat(events(Event.Type.LATE_WRITE))
                .as("events after a freeze at step %d, with a %s sink", step, kind)
                .anyMatch(event -> event.id().offset() <= write.record().origin().offset());
          }
        }
      }
    }
    assertThat(late).as("late writes tried").isPositive();
  }

  /** Freezes the task at that step, and returns false if the script ended before the step. */
  private boolean freezeAndThaw(SinkKind kind, int step) {
    given(settings -> settings.sink = kind);
    SimulatedTask frozen = owner();
    RecordAddress early = sim.send("k", RecordKind.EARLY);
    Stream.of("k", "j", "j").forEach(key -> sim.send(key, RecordKind.GOOD));
    sim.send("bad", RecordKind.BAD);
    sim.afterSteps(
        step,
        () -> {
          sim.database.accept(early);
          overtake(frozen);
          frozen.readsNothing = true;
        });
    sim.runUntil(() -> frozen.zombie || deadLetters().contains(early));
    if (!frozen.zombie) {
      return false;
    }
    thaw(frozen);
    return true;
  }
}
