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
    world.expel(frozen);
    Address newer = world.send("k", Nature.GOOD);
    awaitDelivered(newer);
    world.runFor(6_000);
    return newer;
  }

  private void thaw(Task frozen) {
    haunt(frozen);
    frozen.deaf = false;
    haunt(frozen);
    world.revoke(frozen, List.of(World.ORDERS));
    haunt(frozen);
  }

  /** The thawed task first reads only what the journal held when it froze. */
  private Address overtakeAndThawOnAnOldFetch(Task frozen) {
    frozen.journalSeen = world.kafka.journal.lastKey();
    Address newer = overtake(frozen);
    frozen.deaf = false;
    haunt(frozen);
    frozen.journalSeen = Long.MAX_VALUE;
    thaw(frozen);
    return newer;
  }

  private long fences() {
    return world.kafka.journal.values().stream()
        .filter(JournalEntry.Fence.class::isInstance)
        .count();
  }

  @Test
  void aThawedTaskBeginsNoWriteBehindItsSuccessor() {
    given(Ordering.KEY);
    Task zombie = expelOwner();
    Address r0 = world.send("k", Nature.GOOD);
    Address r1 = world.send("k", Nature.GOOD);
    world.runFor(6_000);

    haunt(zombie);
    zombie.deaf = false;
    haunt(zombie);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aWriteThatEndsBehindTheSuccessorsRaisesAnEventWithItsFirstOffset() {
    given(Ordering.KEY);
    awaitDelivered(world.send("other", Nature.GOOD));
    Task frozen = owner();
    Address r1 = world.send("k", Nature.GOOD);
    world.send("j", Nature.GOOD);
    world.duringNextPut = () -> overtake(frozen);
    world.iterate(frozen);
    assertThat(written()).endsWith(r1, new Address(World.ORDERS, 2));

    world.revoke(frozen, List.of(World.ORDERS));
    haunt(frozen);

    Event event = awaitEvent(Event.Type.LATE_WRITE);
    assertThat(event.id()).isEqualTo(r1);
    assertThat(event.detail()).contains("orders-0 back to 1");

    world.operator.rewind(World.ORDERS, event.id().offset());
    world.runUntil(() -> committed() == 4);
    assertThat(lastWritten()).isEqualTo(new Address(World.ORDERS, 3));
  }

  @Test
  void aSlowPutBeforeAnOrderlyRebalanceIsNoLateWrite() {
    given(Ordering.KEY);
    Task task = owner();
    world.putMs = 5_000;
    world.send("k", Nature.GOOD);
    world.iterate(task);

    world.revoke(task, List.of(World.ORDERS));
    world.runFor(1_000);

    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aSinkWhoseEveryPutLooksLikeAStallStillGetsEverything() {
    given(Ordering.KEY);
    world.putMs = 5_000;
    Address early = world.send("a", Nature.EARLY);
    Address stuck = world.send("b", Nature.EARLY);
    Address good = world.send("c", Nature.GOOD);
    await(early, RETRYING);
    world.database.accept(early);

    await(stuck, DEAD);
    assertThat(written()).containsOnly(early, good);
  }

  @Test
  void aWindowThatWaitsForTheSinkIsNotWrittenAfterAThaw() {
    given(Ordering.KEY);
    world.confirmMs = 100;
    Task frozen = owner();
    Address r0 = world.send("k", Nature.GOOD);
    world.runUntil(() -> !putTimes(r0).isEmpty());
    Address r1 = overtake(frozen);

    frozen.deaf = true;
    thaw(frozen);

    assertThat(written()).containsExactly(r0, r1);
    assertThat(events(Event.Type.LATE_WRITE))
        .as("a sink that buffers may have written it unasked")
        .map(Event::id)
        .containsExactly(r0);
  }

  @Test
  void aFreezeInTheWriteOfAWindowThatHadToWaitRaisesAnEvent() {
    given(Ordering.KEY);
    world.confirmMs = 100;
    Task frozen = owner();
    Address r0 = world.send("k", Nature.GOOD);
    world.runUntil(() -> !putTimes(r0).isEmpty());
    world.duringNextPut = () -> overtake(frozen);
    world.elapse(100);
    world.iterate(frozen);

    thaw(frozen);

    assertThat(lastWritten()).isEqualTo(r0);
    assertThat(events(Event.Type.LATE_WRITE)).map(Event::id).containsExactly(r0);
  }

  @Test
  void aFreezeWhileAWindowIsMadeBeginsNoWrite() {
    given(Ordering.KEY);
    Task frozen = owner();
    Address r0 = world.send("k", Nature.GOOD);
    world.duringNextConversion = () -> overtake(frozen);
    world.iterate(frozen);

    thaw(frozen);

    assertThat(written()).containsExactly(r0, new Address(World.ORDERS, 1));
    assertThat(events(Event.Type.LATE_WRITE)).isEmpty();
  }

  @Test
  void aFenceFromBeforeTheLastFreezeClearsNoWrite() {
    given(Ordering.KEY);
    Task frozen = owner();
    frozen.deaf = true;
    Address r0 = world.send("k", Nature.GOOD);
    world.elapse(4_000);
    world.runUntil(() -> fences() == 2);

    Address r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsSubsequence(r1, r0);
    assertThat(events(Event.Type.LATE_WRITE)).map(Event::id).containsExactly(r0);
  }

  @Test
  void aFreezeWhileTheCasesLoadBeginsNoWrite() {
    given(Ordering.KEY);
    world.stop();
    Address r0 = world.send("k", Nature.GOOD);
    world.assign();
    Task frozen = owner();
    frozen.deaf = true;
    world.runUntil(() -> fences() == 2);

    Address r1 = overtakeAndThawOnAnOldFetch(frozen);

    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aTaskThatStallsWhileItLoadsNeedsOnlyItsLastFence() {
    given(Ordering.KEY);
    world.stop();
    Address r0 = world.send("k", Nature.GOOD);
    world.assign();
    owner().deaf = true;
    world.runUntil(() -> fences() == 2);
    world.elapse(4_000);
    world.runFor(1_000);

    world.kafka.compact();
    owner().deaf = false;

    awaitDelivered(r0);
  }

  @Test
  void afterAFreezeAtAnyStepEachLateWriteIsUnderAnEvent() {
    int late = 0;
    for (SinkKind kind : SinkKind.values()) {
      for (int step = 1; freezeAndThaw(kind, step); step++) {
        for (History.Write write : world.history.writes) {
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
    Address early = world.send("k", Nature.EARLY);
    Stream.of("k", "j", "j").forEach(key -> world.send(key, Nature.GOOD));
    world.send("bad", Nature.BAD);
    world.afterSteps(
        step,
        () -> {
          world.database.accept(early);
          overtake(frozen);
          frozen.deaf = true;
        });
    world.runUntil(() -> frozen.zombie || deadLetters().contains(early));
    if (!frozen.zombie) {
      return false;
    }
    thaw(frozen);
    return true;
  }
}
