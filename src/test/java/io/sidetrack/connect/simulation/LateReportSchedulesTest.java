package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.event.Event.Type.DEAD_LETTER;
import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Sinks that tell of a failed record late, only by a rewind, or before they throw. */
class LateReportSchedulesTest extends ScriptedScheduleBase {
  /** Sends a record, and waits until the sink has confirmed it without writing it. */
  private RecordAddress sendUnreported(String key, RecordKind kind) {
    sim.reportAfterMs = 2_000;
    RecordAddress origin = sim.send(key, kind);
    sim.runUntil(() -> sim.history.wasReportedLate(origin));
    sim.reportAfterMs = 0;
    return origin;
  }

  @ParameterizedTest
  @EnumSource(names = {"BAD", "EARLY", "BAD_UNKNOWN", "TOO_SLOW", "HELD_BY_RULE"})
  void aLateReportIsADeadLetterWhateverItsVerdict(RecordKind kind) {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", kind);
    owner().commitSoon();
    sim.runUntil(() -> committed() == 1);

    await(late, DEAD);

    assertThat(awaitEvent(DEAD_LETTER).letter()).isEqualTo(caseOf(late).at());
    assertThat(sim.history.retryTopicRecords).isEmpty();
    assertPromisesKept();
  }

  @Test
  void aDropRuleStillDrops() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.UNWANTED);

    assertThat(awaitEvent(Event.Type.DROPPED).id()).isEqualTo(late);
    assertThat(deadLetters()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"KEY", "STRICT", "LATEST"})
  void aReplayDoesNotOverwriteARecordThatWasDeliveredBeforeTheReport(Ordering ordering) {
    given(ordering);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    RecordAddress newer = sim.send("k", RecordKind.GOOD);
    await(late, DEAD);

    sim.operator.correct(late);
    assertThat(awaitEvent(Event.Type.REFUSED).detail()).contains("--allow-stale");
    assertThat(written()).containsExactly(newer);

    sim.runUntil(() -> caseOf(late).note() == null);
    sim.operator.correctEvenIfStale(late);
    awaitClosed(late);
    assertThat(written()).containsExactly(newer, late);
  }

  @Test
  void theLaterCasesOfItsKeyKeepTheirOrder() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    RecordAddress retrying = sim.send("k", RecordKind.EARLY);
    RecordAddress waiting = sim.send("k", RecordKind.GOOD);
    await(late, DEAD);

    sim.database.accept(retrying);
    awaitDelivered(waiting);

    assertThat(written()).containsExactly(retrying, waiting);
    assertPromisesKept();
  }

  @Test
  void aRetryThatIsReportedLateGetsItsCaseBack() {
    given(Ordering.KEY);
    RecordAddress early = sim.send("k", RecordKind.EARLY);
    await(early, RETRYING);
    sim.reportAfterMs = 2_000;

    awaitClosed(early);
    await(early, DEAD);

    assertThat(caseOf(early).overtaken()).isTrue();
  }

  @Test
  void aRecordThatIsReportedTwiceIsOneDeadLetter() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    owner()
        .sink
        .lateReports
        .schedule(sim.history.sent.get(late), sim.database.writeError(sim.history.sent.get(late)));

    sim.runFor(10_000);

    assertThat(sim.history.deadLetters).hasSize(1);
    assertThat(events(DEAD_LETTER)).hasSize(1);
  }

  @Test
  void aCaseThatTheRecordHasAgainIsLeftAsItIs() {
    given(settings -> settings.chain = SimulationSettings.chain(60_000));
    RecordAddress late = sendUnreported("k", RecordKind.EARLY);
    owner().resetToBeginning(Simulation.ORDERS);
    await(late, RETRYING);
    OpenCase before = caseOf(late);

    assertThat(awaitEvent(DEAD_LETTER).detail()).contains("already has an open case");
    sim.runFor(1_000);

    assertThat(caseOf(late)).isEqualTo(before);
  }

  @Test
  void aRecordAheadOfTheSourcePositionLeavesItsOffsetToTheSource() {
    given(settings -> settings.batchRecords = 1);
    RecordAddress suspect = sim.send("a", RecordKind.HELD_BY_RULE);
    RecordAddress ahead = sim.send("b", RecordKind.BAD);
    awaitHoldAt(suspect);

    owner()
        .sink
        .lateReports
        .schedule(
            sim.history.sent.get(ahead), sim.database.writeError(sim.history.sent.get(ahead)));
    sim.runUntil(() -> !sim.kafka.validJournal.cases.isEmpty());

    assertThat(caseOf(ahead)).as("a case that would make the source skip this offset").isNull();
    assertThat(sim.kafka.validJournal.cases.values())
        .extracting(OpenCase::offset)
        .containsExactly(ahead.offset());
    assertPromisesKept();
  }

  @Test
  void withoutItsBytesAnEventNamesTheRecord() {
    given(Ordering.KEY);
    sim.lateReportsHaveBytes = false;
    RecordAddress late = sendUnreported("k", RecordKind.BAD);

    Event event = awaitEvent(DEAD_LETTER);

    assertThat(event.id()).isEqualTo(late);
    assertThat(event.letter()).isNull();
    assertThat(event.detail()).contains("not in the DLQ");
  }

  @Test
  void aPausedConnectorTakesReports() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    sim.paused = true;

    await(late, DEAD);

    assertThat(deadLetters()).containsExactly(late);
  }

  @Test
  void aReportThatComesInCloseHasItsCaseBeforeTheTaskStops() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);

    sim.stopConnector();

    assertThat(caseOf(late).state()).isEqualTo(DEAD);
  }

  @Test
  void aReportThatKafkaRefusesUntilThePartitionIsRevokedIsWrittenWithoutACase() {
    given(Ordering.KEY);
    SimulatedTask former = owner();
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    former.commitSoon();
    sim.runUntil(() -> committed() == 1);
    sim.kafka.refusing.add(FakeKafka.DLQ);
    sim.runFor(5_000);

    sim.revoke(former, List.of(Simulation.ORDERS));
    sim.startTask().open(Simulation.ORDERS);
    sim.kafka.refusing.clear();

    assertThat(awaitEvent(DEAD_LETTER).letter()).isNotNull();
    assertThat(deadLetters()).containsExactly(late);
    assertThat(caseOf(late)).isNull();
    Event closed = awaitEvent(Event.Type.CLOSED);
    assertThat(closed.outcome()).isEqualTo(Event.Outcome.ARCHIVED);
    assertThat(closed.letter()).isEqualTo(awaitEvent(DEAD_LETTER).letter());
  }

  @Test
  void noCommitPassesAReportThatIsNotDurable() {
    given(Ordering.KEY);
    RecordAddress late = sendUnreported("k", RecordKind.BAD);
    sim.kafka.refusing.add(FakeKafka.JOURNAL);
    owner().commitSoon();
    sim.runFor(100);
    sim.paused = true;
    sim.kafka.refusing.clear();
    sim.kafka.refusing.add(FakeKafka.DLQ);
    owner().sink.lateReports.flush();

    sim.runFor(120_000);
    assertThat(sim.kafka.validJournal.progress.get(Simulation.ORDERS).offset()).isEqualTo(1);
    assertThat(committed()).isZero();

    sim.kafka.refusing.clear();
    sim.runUntil(() -> committed() == 1);
    assertThat(caseOf(late).state()).isEqualTo(DEAD);
  }

  @ParameterizedTest
  @EnumSource(names = {"REWIND_ONLY", "REPORTING_THEN_THROWING"})
  void onlyTheBadRecordIsADeadLetter(SinkKind kind) {
    given(settings -> settings.sink = kind);
    sendMany(3, RecordKind.GOOD);
    RecordAddress bad = sim.send("bad", RecordKind.BAD);
    awaitDelivered(sendMany(3, RecordKind.GOOD));

    await(bad, DEAD);

    assertThat(deadLetters()).containsExactly(bad);
    assertPromisesKept();
  }
}
