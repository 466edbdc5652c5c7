package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the journal, the events and the commits say, and how soon. */
class JournalSchedulesTest extends ScriptedScheduleBase {
  private RecordAddress sendTombstone(String key, RecordKind kind) {
    return sim.send(Simulation.ORDERS, key, null, kind, Long.MAX_VALUE);
  }

  private StateStore.Commit offer(long position) {
    return owner()
        .delivery
        .checkpointAndGetOffsets(Map.of(Simulation.ORDERS, position))
        .get(Simulation.ORDERS);
  }

  @Test
  void aCaseHasItsFailuresFingerprintAndSaysWhetherItIsATombstone() {
    given(Ordering.STRICT);
    RecordAddress row = sendDeadLetter("k");
    RecordAddress tombstone = sendTombstone("k", RecordKind.GOOD);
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
    RecordAddress r0 = sendTombstone("k", RecordKind.EARLY);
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
    RecordAddress r0 = sendDeadLetter("k");
    sim.operator.release(r0);
    sim.runUntil(() -> caseOf(r0).released());
    sim.crash(owner());

    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    awaitDelivered(r1);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void aReplayWithNoCaseIsJournalledAsOvertakenBeforeItIsTried() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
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
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest discard = sim.operator.discard(r0);
    awaitClosed(r0);

    sim.operator.send(
        OperatorRequest.discardReleaseOrSkip(
            discard.action(),
            OperatorRequest.NEW_CASE,
            discard.expectedAddress(),
            r0,
            discard.failedRecord().requester()));

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("no open case");
  }

  @Test
  void onlyADeadCaseNamesItsDeadLetterAsItCloses() {
    given(Ordering.KEY);
    RecordAddress dead = sendDeadLetter("a");
    RecordAddress letter = caseOf(dead).at();
    sim.operator.discard(dead);
    awaitClosed(dead);
    RecordAddress early = sim.send("b", RecordKind.EARLY);
    await(early, RETRYING);
    sim.database.accept(early);
    awaitClosed(early);

    assertThat(events(Event.Type.CLOSED)).extracting(Event::letter).containsExactly(letter, null);
    assertThat(events(Event.Type.REPLAY_FAILED)).isEmpty();
  }

  @Test
  void aGapRaisesAnEventForEachDeadLetterAndKeepsTheFirstFailureTime() {
    given(settings -> settings.chain = SimulationSettings.chain(600_000));
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    await(r1, WAITING);
    long firstFailure = sim.history.retryTopicRecords.get(0).firstFailure();
    sim.runFor(1_000);
    sim.send("k", RecordKind.GOOD);
    sim.operator.runUnwrapped(Simulation.ORDERS);
    long restart = sim.now();
    await(r0, DEAD);
    await(r1, DEAD);

    assertThat(events(Event.Type.DEAD_LETTER))
        .extracting(Event::id)
        .containsExactlyInAnyOrder(r0, r1);
    for (FailedRecord failedRecord : sim.history.deadLetters) {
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
    long former = sim.kafka.validJournal.epochOf(Simulation.ORDERS);
    JournalEntry.Progress old = sim.kafka.validJournal.progress.get(Simulation.ORDERS);
    sim.crash(owner());
    sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> committed() == 1);
    long epoch = sim.kafka.validJournal.epochOf(Simulation.ORDERS);

    sim.kafka.appendToJournal(new JournalEntry.Fence(Simulation.ORDERS, former));
    sim.runFor(1_000);
    assertThat(sim.kafka.journal.lastEntry().getValue())
        .isEqualTo(new JournalEntry.Fence(Simulation.ORDERS, epoch));

    sim.kafka.appendToJournal(new JournalEntry.Checkpoint(Simulation.ORDERS, former, old));
    sim.runFor(1_000);
    assertThat(sim.kafka.journal.lastEntry().getValue())
        .isInstanceOfSatisfying(
            JournalEntry.Checkpoint.class, last -> assertThat(last.progress().offset()).isOne());
  }

  @Test
  void aCommitWaitsForItsCheckpointAndDiffersFromTheLast() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("k", RecordKind.GOOD));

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
    sim.send("k", RecordKind.GOOD);
    SimulatedTask task = owner();
    sim.iterate(task);

    task.delivery.stop();

    assertThat(events(Event.Type.HOLD_BEGAN)).hasSize(1);
  }

  @Test
  void aTaskThatKeepsAPartitionWhichTheJournalGivesToAnotherSaysSo() {
    given(Ordering.KEY);
    sim.kafka.appendToJournal(new JournalEntry.Fence(Simulation.ORDERS, Long.MAX_VALUE));
    sim.runFor(5_000);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().summary()).contains("a later owner");
  }
}
