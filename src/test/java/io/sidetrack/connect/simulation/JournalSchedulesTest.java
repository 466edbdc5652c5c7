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
  private Address sendTombstone(String key, Nature kind) {
    return sim.send(World.ORDERS, key, null, kind, Long.MAX_VALUE);
  }

  private StateStore.Commit offer(long position) {
    return owner().delivery.offsetsToCommit(Map.of(World.ORDERS, position)).get(World.ORDERS);
  }

  @Test
  void aCaseHasItsFailuresFingerprintAndSaysWhetherItIsATombstone() {
    given(Ordering.STRICT);
    Address row = sendDeadLetter("k");
    Address tombstone = sendTombstone("k", Nature.GOOD);
    await(tombstone, WAITING);

    assertThat(caseOf(row).fingerprint())
        .isEqualTo(sim.history.deadLetters.get(0).failure().fingerprint());
    assertThat(caseOf(row).tombstone()).isFalse();
    assertThat(caseOf(tombstone).fingerprint()).isNull();
    assertThat(caseOf(tombstone).tombstone()).isTrue();
  }

  @Test
  void aReplayedTombstoneIsStillOneAndACorrectedOneIsNot() {
    given(Ordering.KEY);
    Address r0 = sendTombstone("k", Nature.EARLY);
    await(r0, DEAD);
    sim.operator.replay(r0);
    await(r0, RETRYING);
    assertThat(caseOf(r0).tombstone()).isTrue();

    await(r0, DEAD);
    sim.database.setOutage(Outage.CONNECTION);
    sim.operator.correct(r0);
    await(r0, RETRYING);
    assertThat(caseOf(r0).tombstone()).isFalse();
  }

  @Test
  void aReleaseOutlivesItsOwner() {
    given(Ordering.STRICT);
    Address r0 = sendDeadLetter("k");
    sim.operator.release(r0);
    sim.runUntil(() -> caseOf(r0).released());
    sim.crash(owner());

    Address r1 = sim.send("k", Nature.GOOD);
    awaitDelivered(r1);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void aReplayWithNoCaseIsJournalledAsOvertakenBeforeItIsTried() {
    given(Ordering.KEY);
    Address r0 = sendDeadLetter("k");
    sim.operator.discard(r0);
    awaitClosed(r0);
    sim.database.setOutage(Outage.CONNECTION);

    sim.operator.send(sim.operator.replayWithoutCase(sim.history.deadLetters.get(0), true, true));
    sim.runUntil(() -> !sim.kafka.validJournal.cases.isEmpty());

    OpenCase adopted = sim.kafka.validJournal.cases.values().iterator().next();
    assertThat(adopted.overtaken()).isTrue();
    assertThat(adopted.tombstone()).isFalse();
    assertThat(adopted.keyHash()).isNotEqualTo(OpenCase.NO_KEY);
  }

  @Test
  void aDiscardOfADeadLetterWithNoCaseIsRefused() {
    given(Ordering.KEY);
    Address r0 = sendDeadLetter("k");
    Request discard = sim.operator.discard(r0);
    awaitClosed(r0);

    sim.operator.send(
        Request.withoutBytes(
            discard.action(),
            Request.NEW_CASE,
            discard.expectedAddress(),
            r0,
            discard.failedRecord().requester()));

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("no open case");
  }

  @Test
  void onlyADeadCaseNamesItsDeadLetterAsItCloses() {
    given(Ordering.KEY);
    Address dead = sendDeadLetter("a");
    Address letter = caseOf(dead).at();
    sim.operator.discard(dead);
    awaitClosed(dead);
    Address early = sim.send("b", Nature.EARLY);
    await(early, RETRYING);
    sim.database.accept(early);
    awaitClosed(early);

    assertThat(events(Event.Type.CLOSED)).extracting(Event::letter).containsExactly(letter, null);
    assertThat(events(Event.Type.REPLAY_FAILED)).isEmpty();
  }

  @Test
  void aGapRaisesAnEventForEachDeadLetterAndKeepsTheFirstFailureTime() {
    given(settings -> settings.chain = Settings.chain(600_000));
    Address r0 = sim.send("k", Nature.EARLY);
    Address r1 = sim.send("k", Nature.GOOD);
    await(r1, WAITING);
    long firstFailure = sim.history.retryTopicRecords.get(0).firstFailure();
    sim.runFor(1_000);
    sim.send("k", Nature.GOOD);
    sim.operator.runUnwrapped(World.ORDERS);
    long restart = sim.now();
    await(r0, DEAD);
    await(r1, DEAD);

    assertThat(events(Event.Type.DEAD_LETTER))
        .extracting(Event::id)
        .containsExactlyInAnyOrder(r0, r1);
    for (Letter failedRecord : sim.history.deadLetters) {
      if (failedRecord.origin().equals(r0)) {
        assertThat(failedRecord.firstFailure()).isEqualTo(firstFailure);
      } else {
        assertThat(failedRecord.firstFailure()).isGreaterThanOrEqualTo(restart);
      }
    }
  }

  @Test
  void aFormerOwnersFenceAndCheckpointAreOverwritten() {
    given(Ordering.KEY);
    long former = sim.kafka.validJournal.epochOf(World.ORDERS);
    JournalEntry.Progress old = sim.kafka.validJournal.progress.get(World.ORDERS);
    sim.crash(owner());
    sim.send("k", Nature.GOOD);
    sim.runUntil(() -> committed() == 1);
    long stamp = sim.kafka.validJournal.epochOf(World.ORDERS);

    sim.kafka.appendToJournal(new JournalEntry.Fence(World.ORDERS, former));
    sim.runFor(1_000);
    assertThat(sim.kafka.journal.lastEntry().getValue())
        .isEqualTo(new JournalEntry.Fence(World.ORDERS, stamp));

    sim.kafka.appendToJournal(new JournalEntry.Checkpoint(World.ORDERS, former, old));
    sim.runFor(1_000);
    assertThat(sim.kafka.journal.lastEntry().getValue())
        .isInstanceOfSatisfying(
            JournalEntry.Checkpoint.class, last -> assertThat(last.progress().offset()).isOne());
  }

  @Test
  void aCommitWaitsForItsCheckpointAndDiffersFromTheLast() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("k", Nature.GOOD));

    List<StateStore.Commit> offers = List.of(offer(1), offer(1));

    assertThat(offers).extracting(StateStore.Commit::offset).containsOnly(1L);
    assertThat(offers).doesNotHaveDuplicates();
  }

  @Test
  void aNewCaseIsCommittedAtOnce() {
    given(Ordering.KEY);
    sim.runFor(1_000);
    long sent = sim.now();
    sendDeadLetter("k");

    assertThat(sim.now() - sent).isLessThan(250);
  }

  @Test
  void aStoppingTaskWritesItsLastEvents() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.CONNECTION);
    sim.send("k", Nature.GOOD);
    Task task = owner();
    sim.iterate(task);

    task.delivery.stop();

    assertThat(events(Event.Type.HOLD_BEGAN)).hasSize(1);
  }

  @Test
  void aTaskThatKeepsAPartitionWhichTheJournalGivesToAnotherSaysSo() {
    given(Ordering.KEY);
    sim.kafka.appendToJournal(new JournalEntry.Fence(World.ORDERS, Long.MAX_VALUE));
    sim.runFor(5_000);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().summary()).contains("a later owner");
  }
}
