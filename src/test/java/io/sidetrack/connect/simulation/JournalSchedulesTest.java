package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the journal, the events and the commits say, and how soon. */
class JournalSchedulesTest extends Script {
  private Address sendTombstone(String key, Nature nature) {
    return world.send(World.ORDERS, key, null, nature, Long.MAX_VALUE);
  }

  private StateStore.Commit offer(long position) {
    return owner().delivery.commit(Map.of(World.ORDERS, position)).get(World.ORDERS);
  }

  @Test
  void aCaseHasItsFailuresFingerprintAndSaysWhetherItIsATombstone() {
    given(Ordering.STRICT);
    Address row = dead("k");
    Address tombstone = sendTombstone("k", Nature.GOOD);
    await(tombstone, WAITING);

    assertThat(caseOf(row).fingerprint())
        .isEqualTo(world.history.deadLetters.get(0).failure().fingerprint());
    assertThat(caseOf(row).tombstone()).isFalse();
    assertThat(caseOf(tombstone).fingerprint()).isNull();
    assertThat(caseOf(tombstone).tombstone()).isTrue();
  }

  @Test
  void aReplayedTombstoneIsStillOneAndACorrectedOneIsNot() {
    given(Ordering.KEY);
    Address r0 = sendTombstone("k", Nature.EARLY);
    await(r0, DEAD);
    world.operator.replay(r0);
    await(r0, RETRYING);
    assertThat(caseOf(r0).tombstone()).isTrue();

    await(r0, DEAD);
    world.database.outage(Outage.CONNECTION);
    world.operator.correct(r0);
    await(r0, RETRYING);
    assertThat(caseOf(r0).tombstone()).isFalse();
  }

  @Test
  void aReleaseOutlivesItsOwner() {
    given(Ordering.STRICT);
    Address r0 = dead("k");
    world.operator.release(r0);
    world.runUntil(() -> caseOf(r0).released());
    world.crash(owner());

    Address r1 = world.send("k", Nature.GOOD);
    awaitDelivered(r1);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void anAdoptedLetterIsJournalledAsOvertakenBeforeItIsTried() {
    given(Ordering.KEY);
    Address r0 = dead("k");
    world.operator.discard(r0);
    awaitClosed(r0);
    world.database.outage(Outage.CONNECTION);

    world.operator.send(world.operator.adoption(world.history.deadLetters.get(0), true, true));
    world.runUntil(() -> !world.kafka.truth.cases.isEmpty());

    OpenCase adopted = world.kafka.truth.cases.values().iterator().next();
    assertThat(adopted.overtaken()).isTrue();
    assertThat(adopted.tombstone()).isFalse();
    assertThat(adopted.keyHash()).isNotEqualTo(OpenCase.NO_KEY);
  }

  @Test
  void aDiscardOfALetterWithNoCaseIsRefused() {
    given(Ordering.KEY);
    Address r0 = dead("k");
    Request discard = world.operator.discard(r0);
    awaitClosed(r0);

    world.operator.send(
        Request.of(
            discard.action(), Request.NEW_CASE, discard.answers(), r0, discard.letter().asker()));

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("no open case");
  }

  @Test
  void onlyADeadCaseNamesItsLetterAsItCloses() {
    given(Ordering.KEY);
    Address dead = dead("a");
    Address letter = caseOf(dead).at();
    world.operator.discard(dead);
    awaitClosed(dead);
    Address early = world.send("b", Nature.EARLY);
    await(early, RETRYING);
    world.database.accept(early);
    awaitClosed(early);

    assertThat(events(Event.Type.CLOSED)).extracting(Event::letter).containsExactly(letter, null);
    assertThat(events(Event.Type.REPLAY_FAILED)).isEmpty();
  }

  @Test
  void aGapAnnouncesEachDeathAndKeepsTheFirstFailureTime() {
    given(settings -> settings.chain = Settings.chain(600_000));
    Address r0 = world.send("k", Nature.EARLY);
    Address r1 = world.send("k", Nature.GOOD);
    await(r1, WAITING);
    long firstFailure = world.history.retryLetters.get(0).firstFailure();
    world.runFor(1_000);
    world.send("k", Nature.GOOD);
    world.operator.runUnwrapped(World.ORDERS);
    long restart = world.now();
    await(r0, DEAD);
    await(r1, DEAD);

    assertThat(events(Event.Type.DEAD_LETTER))
        .extracting(Event::id)
        .containsExactlyInAnyOrder(r0, r1);
    for (Letter letter : world.history.deadLetters) {
      if (letter.origin().equals(r0)) {
        assertThat(letter.firstFailure()).isEqualTo(firstFailure);
      } else {
        assertThat(letter.firstFailure()).isGreaterThanOrEqualTo(restart);
      }
    }
  }

  @Test
  void aFormerOwnersFenceAndCheckpointAreOverwritten() {
    given(Ordering.KEY);
    long former = world.kafka.truth.stamp(World.ORDERS);
    JournalEntry.Progress old = world.kafka.truth.progress.get(World.ORDERS);
    world.crash(owner());
    world.send("k", Nature.GOOD);
    world.runUntil(() -> committed() == 1);
    long stamp = world.kafka.truth.stamp(World.ORDERS);

    world.kafka.append(new JournalEntry.Fence(World.ORDERS, former));
    world.runFor(1_000);
    assertThat(world.kafka.journal.lastEntry().getValue())
        .isEqualTo(new JournalEntry.Fence(World.ORDERS, stamp));

    world.kafka.append(new JournalEntry.Checkpoint(World.ORDERS, former, old));
    world.runFor(1_000);
    assertThat(world.kafka.journal.lastEntry().getValue())
        .isInstanceOfSatisfying(
            JournalEntry.Checkpoint.class, last -> assertThat(last.progress().offset()).isOne());
  }

  @Test
  void aCommitWaitsForItsCheckpointAndDiffersFromTheLast() {
    given(Ordering.KEY);
    awaitDelivered(world.send("k", Nature.GOOD));

    List<StateStore.Commit> offers = List.of(offer(1), offer(1));

    assertThat(offers).extracting(StateStore.Commit::offset).containsOnly(1L);
    assertThat(offers).doesNotHaveDuplicates();
  }

  @Test
  void aNewCaseIsCommittedAtOnce() {
    given(Ordering.KEY);
    world.runFor(1_000);
    long sent = world.now();
    dead("k");

    assertThat(world.now() - sent).isLessThan(250);
  }

  @Test
  void aStoppingTaskWritesItsLastEvents() {
    given(Ordering.KEY);
    world.database.outage(Outage.CONNECTION);
    world.send("k", Nature.GOOD);
    Task task = owner();
    world.iterate(task);

    task.delivery.stop();

    assertThat(events(Event.Type.HOLD_BEGAN)).hasSize(1);
  }

  @Test
  void aTaskThatKeepsAPartitionWhichTheJournalGivesToAnotherSaysSo() {
    given(Ordering.KEY);
    world.kafka.append(new JournalEntry.Fence(World.ORDERS, Long.MAX_VALUE));
    world.runFor(5_000);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().summary()).contains("a later owner");
  }
}
