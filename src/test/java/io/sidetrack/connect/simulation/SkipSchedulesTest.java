package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import org.junit.jupiter.api.Test;

/** The operator's way past a hold. */
class SkipSchedulesTest extends Script {
  private Address held() {
    Address stray = world.send("k", Nature.STRAY_FIELD);
    awaitHoldAt(stray);
    return stray;
  }

  @Test
  void aSkipSurvivesACrashAtEveryStep() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          Address stray = held();
          Address next = world.send("k", Nature.GOOD);
          arm.run();
          world.operator.skip(stray);

          awaitDelivered(next);
          world.runUntil(() -> committed() == 2);
          assertThat(deadLetters()).containsExactly(stray);
          assertThat(awaitEvent(Event.Type.DEAD_LETTER).asker().by()).isEqualTo("operator");
        });
  }

  @Test
  void aSkipThatIsSentToAStoppedConnectorIsCarriedOutWhenItStarts() {
    given(Ordering.KEY);
    Address stray = held();
    world.stop();
    world.operator.skip(stray);

    await(stray, DEAD);
    assertThat(events(Event.Type.REFUSED)).isEmpty();
  }

  @Test
  void aRecordThatLandsFirstIsNotSkipped() {
    given(Ordering.KEY);
    Address stray = held();
    world.stop();
    world.database.expect(stray, Nature.GOOD, 0);
    world.operator.skip(stray);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("delivered");
    assertThat(written()).containsExactly(stray);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void onlyTheHeldRecordCanBeSkipped() {
    given(Ordering.KEY);
    held();
    Address behind = world.send("k", Nature.GOOD);
    world.operator.skip(behind);

    assertThat(awaitEvent(Event.Type.REFUSED).id()).isEqualTo(behind);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRetryingCaseIsSkippedWithoutATryEvenWhilePaused() {
    given(settings -> settings.chain = Settings.chain(600_000));
    Address orphan = world.send("k", Nature.EARLY);
    await(orphan, RETRYING);
    world.paused = true;
    world.operator.skip(orphan);

    await(orphan, DEAD);
    assertThat(putTimes(orphan)).hasSize(1);
    assertThat(world.history.deadLetters.get(0).failure().code()).isEqualTo("orphan");
  }

  @Test
  void aRequestThatWaitsForACommitDoesNotKeepACaseFromBeingSkipped() {
    given(settings -> settings.chain = Settings.chain(600_000));
    world.kafka.refusing.add(FakeKafka.GROUP);
    Address orphan = world.send("k", Nature.EARLY);
    await(orphan, RETRYING);
    world.operator.correct(orphan);
    world.operator.skip(orphan);
    await(orphan, DEAD);

    world.kafka.refusing.clear();
    awaitDelivered(orphan);
    assertThat(lastValueOf(orphan)).isEqualTo(Database.CORRECTED);
  }

  @Test
  void aCauseIsSkippedAcrossARestartUntilTheSinkConfirmsARecord() {
    given(Ordering.KEY);
    Address first = held();
    world.operator.skipCause(World.ORDERS, shownHold().fingerprint());
    await(first, DEAD);
    world.stop();
    Address second = world.send("k", Nature.STRAY_FIELD);
    world.send("k", Nature.GOOD);
    Address third = world.send("k", Nature.STRAY_FIELD);

    awaitHoldAt(third);
    world.stop();
    world.runFor(30_000);
    assertThat(deadLetters()).containsExactly(first, second);
  }

  @Test
  void aFailedFetchForASkipHoldsNothingOnceItsCaseHasClosed() {
    given(settings -> settings.chain = Settings.chain(100, 600_000));
    Address orphan = world.send("a", Nature.EARLY);
    world.runUntil(() -> world.kafka.end("retry-2") == 1 && committed() == 1);
    Address stray = held();
    world.operator.skipCause(World.ORDERS, shownHold().fingerprint());
    await(stray, DEAD);
    world.kafka.refusing.add("retry-2");
    world.operator.skip(orphan);
    world.runUntil(() -> shownHold() != null && shownHold().code().equals("kafka"));

    world.operator.discard(orphan);
    awaitClosed(orphan);
    world.runUntil(() -> shownHold() == null);
    assertThat(world.kafka.truth.progress.get(World.ORDERS).skips()).hasSize(1);
  }

  @Test
  void aCauseThatNothingFailsWithIsRefused() {
    given(Ordering.KEY);
    held();
    world.operator.skipCause(World.ORDERS, "0badf00d");

    assertThat(awaitEvent(Event.Type.REFUSED).id()).isNull();
    assertThat(world.kafka.truth.progress.get(World.ORDERS).skips()).isNull();
  }
}
