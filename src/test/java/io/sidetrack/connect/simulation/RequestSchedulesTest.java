package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.Request;
import org.junit.jupiter.api.Test;

/** The schedules behind "operators ask, the owner decides", and redelivery. */
class RequestSchedulesTest extends Script {
  /** A dead case whose source offset the broker will not yet take. */
  private Address deadAndUncommitted(Nature kind) {
    sim.kafka.refusing.add(FakeKafka.GROUP);
    Address r0 = sim.send("k", kind);
    await(r0, DEAD);
    return r0;
  }

  private void awaitNoted(Address origin) {
    sim.runUntil(() -> caseOf(origin).note() != null);
  }

  @Test
  void aCorrectionWaitsForTheCommitSoTheOriginalNeverComesBack() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          Address r0 = deadAndUncommitted(Nature.EARLY);
          sim.database.accept(r0);
          sim.operator.correct(r0);
          awaitNoted(r0);
          sim.runFor(3_000);
          assertThat(written()).isEmpty();

          arm.run();
          sim.kafka.refusing.clear();
          awaitClosed(r0);
          sim.runFor(500);

          assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
        });
  }

  @Test
  void aNotedCorrectionSurvivesRedelivery() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    sim.operator.correct(r0);
    awaitNoted(r0);

    sim.crash(owner());
    sim.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
    assertThat(sim.history.deadLetters).hasSize(1);
  }

  @Test
  void aNotedReplayIsRefusedOnceOvertaken() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    Request replay = sim.operator.correct(r0);
    awaitNoted(r0);
    Address r1 = sim.send("k", Nature.GOOD);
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
    Address r0 = sendDeadLetter("k");
    sim.runFor(1_000);
    sim.operator.correct(r0);
    owner().readsNothing = true;
    Address r1 = sim.send("k", Nature.GOOD);
    sim.runUntil(() -> !putTimes(r1).isEmpty());
    assertThat(written()).isEmpty();
    owner().readsNothing = false;
    awaitEvent(Event.Type.REFUSED);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void aPlainReplayDoesNotReplaceANotedCorrection() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    sim.operator.correct(r0);
    sim.operator.replay(r0);
    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("earlier replay is still pending");
    sim.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
  }

  @Test
  void theSameReplaySentTwiceDeliversOnce() {
    given(Ordering.KEY);
    Address r0 = sendDeadLetter("k");
    Request replay = sim.operator.correct(r0);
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
    Address r0 = sendDeadLetter("k");
    Request replay = sim.operator.replay(r0);
    sim.runUntil(
        () -> caseOf(r0).state() == DEAD && !caseOf(r0).at().equals(replay.expectedAddress()));
    sim.operator.send(replay);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("moved on");
    assertThat(sim.history.deadLetters).extracting(Letter::replays).containsExactly(0, 1);
    assertThat(sim.kafka.validJournal.cases).hasSize(1);
  }

  @Test
  void aReplayThatGoesBackIntoTheChainSaysSoOnce() {
    given(Ordering.KEY);
    Address r0 = sim.send("k", Nature.EARLY);
    await(r0, DEAD);
    sim.operator.replay(r0);
    await(r0, RETRYING);
    await(r0, DEAD);

    assertThat(events(Event.Type.REPLAY_FAILED)).extracting(Event::id).containsExactly(r0);
  }

  @Test
  void onlyADeadCaseIsReleased() {
    given(Ordering.STRICT);
    Address r0 = sim.send("k", Nature.EARLY);
    await(r0, RETRYING);
    sim.operator.release(r0);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("Only a dead case");
  }

  @Test
  void aRequestOnACaseThatClosesFirstIsAnswered() {
    given(Ordering.LATEST);
    Address r0 = deadAndUncommitted(Nature.BAD);
    sim.operator.correct(r0);
    awaitNoted(r0);
    sim.send("k", Nature.GOOD);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("closed as superseded first");
  }

  @Test
  void anotherToolsDeadLetterNeedsAllowStaleAndIsDeliveredOncePerRequest() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          Address r0 = sendDeadLetter("k");
          sim.operator.discard(r0);
          awaitClosed(r0);
          Letter failedRecord = sim.history.deadLetters.get(0);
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
    Address r0 = sim.send("k", Nature.GOOD);
    Address r1 = sendDeadLetter("k");
    sim.operator.rewind(World.ORDERS, 0);
    sim.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(r0, r0);
    assertThat(sim.history.deadLetters).hasSize(1);
    assertThat(caseOf(r1).overtaken()).isFalse();
  }
}
