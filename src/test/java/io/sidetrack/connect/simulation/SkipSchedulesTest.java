package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import org.junit.jupiter.api.Test;

/** Skip requests, with which an operator sets aside the record that causes a hold. */
class SkipSchedulesTest extends ScriptedScheduleBase {
  private RecordAddress held() {
    RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
    awaitHoldAt(stray);
    return stray;
  }

  @Test
  void aSkipSurvivesACrashAtEveryStep() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress stray = held();
          RecordAddress next = sim.send("k", RecordKind.GOOD);
          arm.run();
          sim.operator.skip(stray);

          awaitDelivered(next);
          sim.runUntil(() -> committed() == 2);
          assertThat(deadLetters()).containsExactly(stray);
          assertThat(awaitEvent(Event.Type.DEAD_LETTER).asker().by()).isEqualTo("operator");
        });
  }

  @Test
  void aSkipThatIsSentToAStoppedConnectorIsCarriedOutWhenItStarts() {
    given(Ordering.KEY);
    RecordAddress stray = held();
    sim.stopConnector();
    sim.operator.skip(stray);

    await(stray, DEAD);
    assertThat(events(Event.Type.REFUSED)).isEmpty();
  }

  @Test
  void aRecordThatLandsFirstIsNotSkipped() {
    given(Ordering.KEY);
    RecordAddress stray = held();
    sim.stopConnector();
    sim.database.expect(stray, RecordKind.GOOD, 0);
    sim.operator.skip(stray);

    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("delivered");
    assertThat(written()).containsExactly(stray);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void onlyTheHeldRecordCanBeSkipped() {
    given(Ordering.KEY);
    held();
    RecordAddress behind = sim.send("k", RecordKind.GOOD);
    sim.operator.skip(behind);

    assertThat(awaitEvent(Event.Type.REFUSED).id()).isEqualTo(behind);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRetryingCaseIsSkippedWithoutATryEvenWhilePaused() {
    given(settings -> settings.chain = SimulationSettings.chain(600_000));
    RecordAddress orphan = sim.send("k", RecordKind.EARLY);
    await(orphan, RETRYING);
    sim.paused = true;
    sim.operator.skip(orphan);

    await(orphan, DEAD);
    assertThat(putTimes(orphan)).hasSize(1);
    assertThat(sim.history.deadLetters.get(0).failure().code()).isEqualTo("orphan");
  }

  @Test
  void aRequestThatWaitsForACommitDoesNotKeepACaseFromBeingSkipped() {
    given(settings -> settings.chain = SimulationSettings.chain(600_000));
    sim.kafka.refusing.add(FakeKafka.GROUP);
    RecordAddress orphan = sim.send("k", RecordKind.EARLY);
    await(orphan, RETRYING);
    sim.operator.correct(orphan);
    sim.operator.skip(orphan);
    await(orphan, DEAD);

    sim.kafka.refusing.clear();
    awaitDelivered(orphan);
    assertThat(lastValueOf(orphan)).isEqualTo(FakeDatabase.CORRECTED);
  }

  @Test
  void aCauseIsSkippedAcrossARestartUntilTheSinkConfirmsARecord() {
    given(Ordering.KEY);
    RecordAddress first = held();
    sim.operator.skipCause(Simulation.ORDERS, journalledHold().fingerprint());
    await(first, DEAD);
    sim.stopConnector();
    RecordAddress second = sim.send("k", RecordKind.STRAY_FIELD);
    sim.send("k", RecordKind.GOOD);
    RecordAddress third = sim.send("k", RecordKind.STRAY_FIELD);

    awaitHoldAt(third);
    sim.stopConnector();
    sim.runFor(30_000);
    assertThat(deadLetters()).containsExactly(first, second);
  }

  @Test
  void aFailedFetchForASkipHoldsNothingOnceItsCaseHasClosed() {
    given(settings -> settings.chain = SimulationSettings.chain(100, 600_000));
    RecordAddress orphan = sim.send("a", RecordKind.EARLY);
    sim.runUntil(() -> sim.kafka.end("retry-2") == 1 && committed() == 1);
    RecordAddress stray = held();
    sim.operator.skipCause(Simulation.ORDERS, journalledHold().fingerprint());
    await(stray, DEAD);
    sim.kafka.refusing.add("retry-2");
    sim.operator.skip(orphan);
    sim.runUntil(() -> journalledHold() != null && journalledHold().code().equals("kafka"));

    sim.operator.discard(orphan);
    awaitClosed(orphan);
    sim.runUntil(() -> journalledHold() == null);
    assertThat(sim.kafka.validJournal.progress.get(Simulation.ORDERS).skips()).hasSize(1);
  }

  @Test
  void aCauseThatNothingFailsWithIsRefused() {
    given(Ordering.KEY);
    held();
    sim.operator.skipCause(Simulation.ORDERS, "0badf00d");

    assertThat(awaitEvent(Event.Type.REFUSED).id()).isNull();
    assertThat(sim.kafka.validJournal.progress.get(Simulation.ORDERS).skips()).isNull();
  }
}
