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
  private Address deadAndUncommitted(Nature nature) {
    world.kafka.refusing.add(FakeKafka.GROUP);
    Address r0 = world.send("k", nature);
    await(r0, DEAD);
    return r0;
  }

  private void awaitNoted(Address origin) {
    world.runUntil(() -> caseOf(origin).note() != null);
  }

  @Test
  void aCorrectionWaitsForTheCommitSoTheOriginalNeverComesBack() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          Address r0 = deadAndUncommitted(Nature.EARLY);
          world.database.accept(r0);
          world.operator.correct(r0);
          awaitNoted(r0);
          world.runFor(3_000);
          assertThat(written()).isEmpty();

          arm.run();
          world.kafka.refusing.clear();
          awaitClosed(r0);
          world.runFor(500);

          assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
        });
  }

  @Test
  void aNotedCorrectionSurvivesRedelivery() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    world.operator.correct(r0);
    awaitNoted(r0);

    world.crash(owner());
    world.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
    assertThat(world.history.deadLetters).hasSize(1);
  }

  @Test
  void aNotedReplayIsRefusedOnceOvertaken() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    Request replay = world.operator.correct(r0);
    awaitNoted(r0);
    Address r1 = world.send("k", Nature.GOOD);
    awaitDelivered(r1);
    world.kafka.refusing.clear();

    Event refusal = awaitEvent(Event.Type.REFUSED);
    assertThat(refusal.detail()).contains("--allow-stale");
    assertThat(refusal.asker()).isEqualTo(replay.letter().asker());
    world.runUntil(() -> caseOf(r0).note() == null);
    assertThat(written()).containsExactly(r1);

    world.operator.correctEvenIfStale(r0);
    awaitClosed(r0);
    assertThat(written()).containsExactly(r1, r0);
  }

  @Test
  void aReplayWaitsForTheWindowInTheSink() {
    given(settings -> settings.sink = SinkKind.OWNS_OFFSETS);
    Address r0 = dead("k");
    world.runFor(1_000);
    world.operator.correct(r0);
    owner().deaf = true;
    Address r1 = world.send("k", Nature.GOOD);
    world.runUntil(() -> !putTimes(r1).isEmpty());
    assertThat(written()).isEmpty();
    owner().deaf = false;
    awaitEvent(Event.Type.REFUSED);

    assertThat(written()).containsExactly(r1);
  }

  @Test
  void aPlainReplayDoesNotReplaceANotedCorrection() {
    given(Ordering.KEY);
    Address r0 = deadAndUncommitted(Nature.BAD);
    world.operator.correct(r0);
    world.operator.replay(r0);
    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("earlier replay is still pending");
    world.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(lastValueOf(r0)).isEqualTo(Database.CORRECTED);
  }

  @Test
  void theSameReplaySentTwiceDeliversOnce() {
    given(Ordering.KEY);
    Address r0 = dead("k");
    Request replay = world.operator.correct(r0);
    awaitClosed(r0);
    world.operator.send(replay);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("no open case");
    assertThat(written()).containsExactly(r0);
    assertThat(events(Event.Type.CLOSED).get(0).asker()).isEqualTo(replay.letter().asker());
  }

  @Test
  void aReplayThatFailsAgainIsOneCaseWithANewLetter() {
    given(Ordering.KEY);
    Address r0 = dead("k");
    Request replay = world.operator.replay(r0);
    world.runUntil(() -> caseOf(r0).state() == DEAD && !caseOf(r0).at().equals(replay.answers()));
    world.operator.send(replay);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("moved on");
    assertThat(world.history.deadLetters).extracting(Letter::replays).containsExactly(0, 1);
    assertThat(world.kafka.truth.cases).hasSize(1);
  }

  @Test
  void aReplayThatGoesBackIntoTheChainSaysSoOnce() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, DEAD);
    world.operator.replay(r0);
    await(r0, RETRYING);
    await(r0, DEAD);

    assertThat(events(Event.Type.REPLAY_FAILED)).extracting(Event::id).containsExactly(r0);
  }

  @Test
  void onlyADeadCaseIsReleased() {
    given(Ordering.STRICT);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.operator.release(r0);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("Only a dead case");
  }

  @Test
  void aRequestOnACaseThatClosesFirstIsAnswered() {
    given(Ordering.LATEST);
    Address r0 = deadAndUncommitted(Nature.BAD);
    world.operator.correct(r0);
    awaitNoted(r0);
    world.send("k", Nature.GOOD);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("closed as superseded first");
  }

  @Test
  void aForeignLetterNeedsAllowStaleAndIsDeliveredOncePerRequest() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          Address r0 = dead("k");
          world.operator.discard(r0);
          awaitClosed(r0);
          Letter letter = world.history.deadLetters.get(0);
          world.operator.send(world.operator.adoption(letter, true, false));
          assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");

          arm.run();
          world.operator.send(world.operator.adoption(letter, true, true));
          awaitDelivered(r0);
          world.runUntil(world.kafka.truth.cases::isEmpty);

          assertThat(written()).containsOnly(r0).hasSizeLessThanOrEqualTo(1 + world.crashes);
        });
  }

  @Test
  void aRewindSkipsOpenCasesAndHandlesTheRestAfresh() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.GOOD);
    Address r1 = dead("k");
    world.operator.rewind(World.ORDERS, 0);
    world.runUntil(() -> committed() == 2);

    assertThat(written()).containsExactly(r0, r0);
    assertThat(world.history.deadLetters).hasSize(1);
    assertThat(caseOf(r1).overtaken()).isFalse();
  }
}
