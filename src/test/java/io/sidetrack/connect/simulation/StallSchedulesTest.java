package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.promises.History;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A task that has stood still writes nothing behind its successor, or says that it may have. */
class StallSchedulesTest extends Script {
  /** Gives the partition to a new task, which delivers a newer record of key k. */
  private Address overtake(Task frozen) {
    sim.expel(frozen);
    Address newer = sim.send("k", Nature.GOOD);
    awaitDelivered(newer);
    sim.runFor(6_000);
    return newer;
  }

  private void thaw(Task frozen) {
    runZombie(frozen);
    frozen.readsNothing = false;
    runZombie(frozen);
    sim.revoke(frozen, List.of(World.ORDERS));
    runZombie(frozen);
  }

  /** The thawed task first reads only what the journal held when it froze. */
  private Address overtakeAndThawOnAnOldFetch(Task frozen) {
    frozen.journalReadLimit = sim.kafka.journal.lastKey();
    Address newer = overtake(frozen);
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
    Task zombie = expelOwner();
    Address r0 = sim.send("k", Nature.GOOD);
    Address r1 = sim.send("k", Nature.GOOD);
    sim.runFor(6_000);

    runZombie(zombie);
    zombie.readsNothing = false;
    runZombie(zombie);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aWriteThatEndsBehindTheSuccessorsRaisesAnEventWithItsFirstOffset() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("other", Nature.GOOD));
    Task frozen = owner();
    Address r1 = sim.send("k", Nature.GOOD);
    sim.send("j", Nature.GOOD);
    sim.duringNextPut = () -> overtake(frozen);
    sim.iterate(frozen);
    assertThat(written()).endsWith(r1, new Address(World.ORDERS, 2));

    sim.revoke(frozen, List.of(World.ORDERS));
    runZombie(frozen);

    Event event = awaitEvent(Event.Type.LATE_WRITE);
    assertThat(event.id()).isEqualTo(r1);
    assertThat(event.detail()).contains("orders-0 back to 1");

    sim.operator.rewind(World.ORDERS, event.id().offset());
    sim.runUntil(() -> committed() == 4);
    assertThat(lastWritten()).isEqualTo(new Address(World.ORDERS, 3));
  }

  @Test
  void aSlowPutBeforeAnOrderlyRebalanceIsNoLateWrite() {
    given(Ordering.KEY);
    Task task = owner();
    sim.putMs = 5_000;
    sim.send("k", Nature.GOOD);
    sim.iterate(task);

    sim.revoke(task, List.of(World.ORDERS));
    sim.runFor(1_000);

    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aSinkWhoseEveryPutLooksLikeAStallStillGetsEverything() {
    given(Ordering.KEY);
    sim.putMs = 5_000;
    Address early = sim.send("a", Nature.EARLY);
    Address stuck = sim.send("b", Nature.EARLY);
    Address good = sim.send("c", Nature.GOOD);
    await(early, RETRYING);
    sim.database.accept(early);

    await(stuck, DEAD);
    assertThat(written()).containsOnly(early, good);
  }

  @Test
  void aBatchThatWaitsForTheSinkIsNotWrittenAfterAThaw() {
    given(Ordering.KEY);
    sim.confirmMs = 100;
    Task frozen = owner();
    Address r0 = sim.send("k", Nature.GOOD);
    sim.runUntil(() -> !putTimes(r0).isEmpty());
    Address r1 = overtake(frozen);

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
    Task frozen = owner();
    Address r0 = sim.send("k", Nature.GOOD);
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
    Task frozen = owner();
    Address r0 = sim.send("k", Nature.GOOD);
    sim.duringNextConversion = () -> overtake(frozen);
    sim.iterate(frozen);

    thaw(frozen);

    assertThat(written()).containsExactly(r0, new Address(World.ORDERS, 1));
    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aFenceFromBeforeTheLastFreezeClearsNoWrite() {
    given(Ordering.KEY);
    Task frozen = owner();
    frozen.readsNothing = true;
    Address r0 = sim.send("k", Nature.GOOD);
    sim.advanceClock(4_000);
    sim.runUntil(() -> fences() == 2);

    Address r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsSubsequence(r1, r0);
    assertThat(events(Event.Type.LATE_WRITE)).map(Event::id).containsExactly(r0);
  }

  @Test
  void aFreezeWhileTheCasesLoadBeginsNoWrite() {
    given(Ordering.KEY);
    sim.stopConnector();
    Address r0 = sim.send("k", Nature.GOOD);
    sim.assignPartitions();
    Task frozen = owner();
    frozen.readsNothing = true;
    sim.runUntil(() -> fences() == 2);

    Address r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aTaskThatStallsWhileItLoadsNeedsOnlyItsLastFence() {
    given(Ordering.KEY);
    sim.stopConnector();
    Address r0 = sim.send("k", Nature.GOOD);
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
        for (History.Write write : sim.history.writes) {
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

  /** Says whether the script lasted until that step. */
  private boolean freezeAndThaw(SinkKind kind, int step) {
    given(settings -> settings.sink = kind);
    Task frozen = owner();
    Address early = sim.send("k", Nature.EARLY);
    Stream.of("k", "j", "j").forEach(key -> sim.send(key, Nature.GOOD));
    sim.send("bad", Nature.BAD);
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
