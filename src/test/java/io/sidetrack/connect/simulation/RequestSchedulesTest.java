package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import org.junit.jupiter.api.Test;

/**
 * Operators' requests, which the partition's owner carries out or refuses, and records that the
 * source delivers again.
 */
class RequestSchedulesTest extends ScriptedScheduleBase {
  /** Makes a dead case whose source offset is not committed, because the broker refuses commits. */
  private RecordAddress deadAndUncommitted(RecordKind kind) {
    sim.kafka.refusing.add(FakeKafka.GROUP);
    RecordAddress r0 = sim.send("k", kind);
    await(r0, DEAD);
    return r0;
  }

  private void awaitNoted(RecordAddress origin) {
    sim.runUntil(() -> caseOf(origin).note() != null);
  }

  @Test
  void aCorrectionWaitsForTheCommitSoTheOriginalNeverComesBack() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = deadAndUncommitted(RecordKind.EARLY);
          sim.database.accept(r0);
          sim.operator.correct(r0);
          awaitNoted(r0);
          sim.runFor(3_000);
          assertThat(written()).isEmpty();

          arm.run();
          sim.kafka.refusing.clear();
          awaitClosed(r0);
          sim.runFor(500);

          assertThat(lastValueOf(r0)).isEqualTo(FakeDatabase.CORRECTED);
        });
  }

  @Test
  void aNotedCorrectionSurvivesRedelivery() {
    given(Ordering.KEY);
    RecordAddress r0 = deadAndUncommitted(RecordKind.BAD);
    sim.operator.correct(r0);
    awaitNoted(r0);

    sim.crash(owner());
    sim.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(FakeDatabase.CORRECTED);
    assertThat(sim.history.deadLetters).hasSize(1);
  }

  @Test
  void aNotedReplayIsRefusedOnceOvertaken() {
    given(Ordering.KEY);
    RecordAddress r0 = deadAndUncommitted(RecordKind.BAD);
    OperatorRequest replay = sim.operator.correct(r0);
    awaitNoted(r0);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    awaitDelivered(r1);
    sim.kafka.refusing.clear();

    Event refusal = awaitEvent(Event.Type.REFUSED);
    assertThat(refusal.detail()).contains("--allow-stale");
    assertThat(refusal.asker()).isEqualTo(replay.failedRecord().requester());
    sim.runUntil(() -> caseOf(r0).note() == null);
    assertThat(written()).containsExactly(r1);

    sim.operator.correctEvenIfStale(r0);
    awaitClosed(r0);
    assertThat(written()).containsExactly(r1, r0);
  }

  @Test
  void aReplayWaitsForTheBatchInTheSink() {
    given(settings -> settings.sink = SinkKind.OWNS_OFFSETS);
    RecordAddress r0 = sendDeadLetter("k");
    sim.runFor(1_000);
    sim.operator.correct(r0);
    owner().readsNothing = true;
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    sim.runUntil(() -> !putTimes(r1).isEmpty());
    assertThat(written()).isEmpty();
    owner().readsNothing = false;
    awaitEvent(Event.Type.REFUSED);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void aPlainReplayDoesNotReplaceANotedCorrection() {
    given(Ordering.KEY);
    RecordAddress r0 = deadAndUncommitted(RecordKind.BAD);
    sim.operator.correct(r0);
    sim.operator.replay(r0);
    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("earlier replay is still pending");
    sim.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(FakeDatabase.CORRECTED);
  }

  @Test
  void theSameReplaySentTwiceDeliversOnce() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest replay = sim.operator.correct(r0);
    awaitClosed(r0);
    sim.operator.send(replay);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("no open case");
    assertThat(written()).containsExactly(r0);
    assertThat(events(Event.Type.CLOSED).get(0).asker())
        .isEqualTo(replay.failedRecord().requester());
  }

  @Test
  void aReplayThatFailsAgainIsOneCaseWithANewDeadLetter() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest replay = sim.operator.replay(r0);
    sim.runUntil(
        () -> caseOf(r0).state() == DEAD && !caseOf(r0).at().equals(replay.expectedAddress()));
    sim.operator.send(replay);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("moved on");
    assertThat(sim.history.deadLetters).extracting(FailedRecord::replays).containsExactly(0, 1);
    assertThat(sim.kafka.validJournal.cases).hasSize(1);
  }

  @Test
  void aReplayThatGoesBackIntoTheChainSaysSoOnce() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, DEAD);
    sim.operator.replay(r0);
    await(r0, RETRYING);
    await(r0, DEAD);

    assertThat(events(Event.Type.REPLAY_FAILED)).extracting(Event::id).containsExactly(r0);
  }

  @Test
  void onlyADeadCaseIsReleased() {
    given(Ordering.STRICT);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.operator.release(r0);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("Only a dead case");
  }

  @Test
  void aRequestOnACaseThatClosesFirstIsAnswered() {
    given(Ordering.LATEST);
    RecordAddress r0 = deadAndUncommitted(RecordKind.BAD);
    OperatorRequest replay = sim.operator.correct(r0);
    awaitNoted(r0);
    sim.send("k", RecordKind.GOOD);

    Event closed = awaitEvent(Event.Type.CLOSED);
    assertThat(closed.outcome()).isEqualTo(Event.Outcome.SUPERSEDED);
    assertThat(closed.asker()).isEqualTo(replay.failedRecord().requester());
    assertThat(events(Event.Type.REFUSED)).isEmpty();
  }

  @Test
  void anotherToolsDeadLetterNeedsAllowStaleAndIsDeliveredOncePerRequest() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sendDeadLetter("k");
          sim.operator.discard(r0);
          awaitClosed(r0);
          FailedRecord failedRecord = sim.history.deadLetters.get(0);
          sim.operator.send(sim.operator.replayWithoutCase(failedRecord, true, false));
          assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");

          arm.run();
          sim.operator.send(sim.operator.replayWithoutCase(failedRecord, true, true));
          awaitDelivered(r0);
          sim.runUntil(sim.kafka.validJournal.cases::isEmpty);

          assertThat(written()).containsOnly(r0).hasSizeLessThanOrEqualTo(1 + sim.crashes);
        });
  }

  @Test
  void aRewindSkipsOpenCasesAndHandlesTheRestAfresh() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.GOOD);
    RecordAddress r1 = sendDeadLetter("k");
    sim.operator.rewind(Simulation.ORDERS, 0);
    sim.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(r0, r0);
    assertThat(sim.history.deadLetters).hasSize(1);
    assertThat(caseOf(r1).overtaken()).isFalse();
  }
}
