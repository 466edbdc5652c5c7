package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.OperatorRequest.Action;
import io.sidetrack.connect.letter.record.Requester;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A request from its sending to its one outcome, while other requests meet it on the way. */
class WithdrawalSchedulesTest extends ScriptedScheduleBase {

  private static Requester askerOf(OperatorRequest request) {
    return request.failedRecord().requester();
  }

  private List<Event> answersTo(OperatorRequest request) {
    return sim.kafka.events.stream()
        .filter(
            event ->
                askerOf(request).equals(event.asker())
                    || askerOf(request).equals(event.withdrawnBy()))
        .toList();
  }

  private Event awaitAnswer(OperatorRequest request) {
    sim.runUntil(() -> !answersTo(request).isEmpty());
    return answersTo(request).get(0);
  }

  private OperatorRequest correctWhilePaused(RecordAddress origin) {
    sim.paused = true;
    OperatorRequest replay = sim.operator.correct(origin);
    sim.runUntil(() -> caseOf(origin).replay() != null);
    return replay;
  }

  @Test
  void aSecondRequestOnAPausedConnectorIsRefusedWithWhoAskedFirst() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest first = correctWhilePaused(r0);
    sim.runUntil(() -> sim.kafka.validJournal.progress.get(Simulation.ORDERS).paused());

    assertThat(awaitAnswer(sim.operator.discard(r0)).detail())
        .contains("earlier replay is still pending, which operator asked for");
    sim.paused = false;

    assertThat(awaitAnswer(first).outcome()).isEqualTo(Event.Outcome.DELIVERED);
    sim.runUntil(() -> !sim.kafka.validJournal.progress.get(Simulation.ORDERS).paused());
    assertThat(answersTo(first)).hasSize(1);
  }

  @Test
  void aWithdrawalPutsTheCaseBackAsItWas() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sendDeadLetter("k");
          OpenCase before = caseOf(r0);
          OperatorRequest replay = correctWhilePaused(r0);

          arm.run();
          OperatorRequest withdrawal = sim.operator.endRequest(Action.WITHDRAW, replay);
          sim.runUntil(() -> caseOf(r0).equals(before));
          sim.paused = false;
          sim.runFor(2_000);

          assertThat(awaitAnswer(replay).withdrawnBy()).isEqualTo(askerOf(withdrawal));
          assertThat(written()).isEmpty();
        });
  }

  @Test
  void aReplayThatWasWithdrawnWhileStoppedIsNeverPut() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sendDeadLetter("k");
          sim.stopConnector();
          OperatorRequest replay = sim.operator.correct(r0);
          sim.operator.endRequest(Action.WITHDRAW, replay);
          sim.kafka.requestsReadableBelow = sim.kafka.requests.lastKey();

          sim.runUntil(() -> caseOf(r0).note() != null);
          sim.runFor(2_000);
          arm.run();
          sim.kafka.requestsReadableBelow = Long.MAX_VALUE;

          assertThat(awaitAnswer(replay).withdrawnBy()).isNotNull();
          sim.runUntil(() -> caseOf(r0).requests().equals(CaseRequests.NONE));
          assertThat(putTimes(r0)).noneMatch(time -> time > caseOf(r0).since());
          assertThat(written()).isEmpty();
        });
  }

  @Test
  void anUntriedReplayWaitsForTheNextOwnerToReadItsWithdrawal() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest replay = correctWhilePaused(r0);
    sim.stopConnector();
    sim.paused = false;
    sim.operator.endRequest(Action.WITHDRAW, replay);
    sim.kafka.requestsReadableBelow = sim.kafka.requests.lastKey();
    RecordAddress other = sim.send("other", RecordKind.GOOD);

    awaitDelivered(other);
    sim.runFor(2_000);
    sim.kafka.requestsReadableBelow = Long.MAX_VALUE;

    await(r0, DEAD);
    assertThat(written()).containsExactly(other);
  }

  @Test
  void aDiscardThatWasSentWhileStoppedComesBeforeTheRetryThatIsDue() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.stopConnector();
    sim.database.accept(r0);
    sim.advanceClock(3_600_000);
    OperatorRequest discard = sim.operator.discard(r0);
    sim.kafka.requestsReadableBelow = sim.kafka.requests.lastKey();

    sim.runFor(2_000);
    sim.kafka.requestsReadableBelow = Long.MAX_VALUE;

    assertThat(awaitAnswer(discard).outcome()).isEqualTo(Event.Outcome.DISCARDED);
    assertThat(written()).isEmpty();
  }

  @Test
  void aRequestThatWasRefusedIsNotAcceptedAfterAWithdrawalAndACrash() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          sim.kafka.refusing.add(FakeKafka.GROUP);
          RecordAddress r0 = sim.send("k", RecordKind.BAD);
          await(r0, DEAD);
          OperatorRequest replay = sim.operator.correct(r0);
          sim.runUntil(() -> caseOf(r0).note() != null);
          sim.runFor(500);

          sim.operator.discard(r0);
          sim.operator.endRequest(Action.WITHDRAW, replay);
          sim.kafka.refusing.clear();
          arm.run();
          sim.runFor(5_000);

          assertThat(outcomesOf(r0)).doesNotContain(Event.Outcome.DISCARDED);
        });
  }

  @Test
  void aReplacementAnswersTheFirstRequestToo() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          RecordAddress r0 = sendDeadLetter("k");
          OperatorRequest replay = correctWhilePaused(r0);

          arm.run();
          OperatorRequest discard = sim.operator.endRequest(Action.DISCARD, replay);
          awaitClosed(r0);

          assertThat(awaitAnswer(replay).replacedBy()).isEqualTo(askerOf(discard));
          assertThat(awaitAnswer(discard).outcome()).isEqualTo(Event.Outcome.DISCARDED);
          assertThat(written()).isEmpty();
        });
  }

  @Test
  void aReplayThatWasNeverPutIsWithdrawnWithNoWarningEvenAfterAnEarlierCrash() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    sim.crash(owner());
    OperatorRequest replay = correctWhilePaused(r0);

    sim.operator.endRequest(Action.WITHDRAW, replay);

    assertThat(awaitAnswer(replay).detail()).isEqualTo("operator withdrew the replay");
  }

  @Test
  void aWithdrawalDuringAnOutageSaysThatTheRecordWasPut() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    sim.database.setOutage(Outage.CONNECTION);
    OperatorRequest replay = sim.operator.correct(r0);
    sim.runUntil(() -> journalledHold() != null);

    sim.operator.endRequest(Action.WITHDRAW, replay);

    assertThat(awaitAnswer(replay).detail())
        .contains("operator withdrew the replay", "may have written the record");
    sim.database.setOutage(Outage.NONE);
    sim.runUntil(() -> journalledHold() == null);
    assertThat(caseOf(r0).state()).isEqualTo(DEAD);
    assertThat(written()).isEmpty();
  }

  @Test
  void aWithdrawalThatComesWhileTheSinkHasTheRecordIsToldThatItIsLate() {
    given(settings -> settings.sink = SinkKind.OWNS_OFFSETS);
    RecordAddress r0 = sendDeadLetter("k");
    sim.callMs = 3_000;
    OperatorRequest replay = sim.operator.correct(r0);
    int puts = putTimes(r0).size();
    sim.runUntil(() -> putTimes(r0).size() > puts);

    OperatorRequest withdrawal = sim.operator.endRequest(Action.WITHDRAW, replay);

    assertThat(awaitAnswer(withdrawal).detail()).contains("before it could be withdrawn");
    assertThat(awaitAnswer(replay).outcome()).isEqualTo(Event.Outcome.DELIVERED);
    assertThat(answersTo(replay)).hasSize(1);
  }

  @Test
  void aSkipAnswersTheReplayThatItEnds() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    OperatorRequest replay = correctWhilePaused(r0);
    assertThat(caseOf(r0).state()).isEqualTo(RETRYING);

    sim.operator.skip(r0);

    assertThat(awaitAnswer(replay).detail()).contains("skipped first, by operator");
  }

  @Test
  void withdrawingTheReplayOfAForeignDeadLetterRemovesItsCase() {
    given(Ordering.KEY);
    RecordAddress r0 = sendDeadLetter("k");
    sim.operator.discard(r0);
    awaitClosed(r0);
    sim.stopConnector();
    OperatorRequest replay =
        sim.operator.replayWithoutCase(sim.history.deadLetters.get(0), true, true);
    sim.operator.send(replay);

    sim.operator.endRequest(Action.WITHDRAW, replay);

    assertThat(awaitAnswer(replay).withdrawnBy()).isNotNull();
    sim.runFor(2_000);
    assertThat(sim.kafka.validJournal.cases).isEmpty();
    assertThat(written()).isEmpty();
  }
}
