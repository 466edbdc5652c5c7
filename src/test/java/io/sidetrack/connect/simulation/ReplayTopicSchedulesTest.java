package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.simulation.BufferedTarget.Flaw;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Retries and replays in buffered mode, where one task owns the case and another delivers it. */
class ReplayTopicSchedulesTest extends BufferedScheduleBase {
  @ParameterizedTest
  @EnumSource
  void aTrailingDeadLetterIsReplayedWithNoMoreRecordsAndStaysOnceAfterARestart(
      BufferedSinkKind kind) {
    start(kind);
    RecordAddress bad = trailingDeadLetter();

    OperatorRequest replay = sim.operator.correct(bad);
    awaitNoCases();
    cluster.stopConnector();
    sendFiles(1);
    cluster.runUntil(() -> cluster.isCaughtUp() && journal.attempts.isEmpty());

    assertEachRecordOnce();
    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
    assertThat(deadLetters()).containsExactly(bad);
    assertThat(journal.permits).isEmpty();
    assertThat(events(Event.Type.CLOSED))
        .singleElement()
        .satisfies(
            event -> {
              assertThat(event.outcome()).isEqualTo(Event.Outcome.DELIVERED);
              assertThat(event.asker()).isEqualTo(replay.failedRecord().requester());
            });
  }

  @ParameterizedTest
  @EnumSource(names = {"ICEBERG", "S3", "SNOWFLAKE", "CLICKHOUSE"})
  void aReplayLandsOnceWhicheverStepIsTheLastBeforeACrash(BufferedSinkKind kind) {
    for (int steps = 1; ; steps++) {
      start(kind);
      RecordAddress bad = trailingDeadLetter();
      sim.operator.correct(bad);
      sim.crashAfter(steps);
      awaitNoCases();
      boolean crashed = cluster.tasks.size() < 2;
      cluster.runFor(40_000);

      assertEachRecordOnce();
      assertThat(cluster.rowsOf(bad)).as("the rows after a crash at step %d", steps).isEqualTo(1);
      if (!crashed) {
        assertThat(steps).isGreaterThan(10);
        return;
      }
    }
  }

  @Test
  void aReplayThatFailsAgainKeepsItsIdAndItsCase() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();

    sim.operator.replay(bad);
    cluster.runUntil(() -> deadLetters().size() == 2);
    cluster.runFor(10_000);

    assertThat(deadLetters()).containsExactly(bad, bad);
    assertThat(sim.history.deadLetters.get(1).replays()).isEqualTo(1);
    assertThat(journal.cases).containsOnlyKeys(new JournalContents.Slot(ORDERS, bad.offset()));
    assertThat(journal.attempts).isEmpty();
  }

  @Test
  void aReplayWaitsUntilTheSinkHasCommittedTheRecordsBeforeIt() {
    start(BufferedSinkKind.S3);
    send(Flaw.NONE);
    RecordAddress bad = send(Flaw.UNDECODABLE);
    cluster.runUntil(() -> journal.caseOf(bad) != null);
    sim.operator.correct(bad);
    cluster.runFor(120_000);
    assertThat(cluster.rowsOf(bad)).isZero();

    sendFiles(1);
    awaitNoCases();
    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
  }

  @Test
  void aWithdrawalIsRefusedOnceTheCopyIsInTheReplayTopic() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();
    OperatorRequest replay = sim.operator.correct(bad);
    cluster.runUntil(() -> journal.caseOf(bad).inReplayTopic() != null);

    OperatorRequest withdrawal = sim.operator.endRequest(OperatorRequest.Action.WITHDRAW, replay);
    awaitNoCases();

    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
    assertThat(events(Event.Type.REFUSED))
        .extracting(Event::asker)
        .containsExactly(withdrawal.failedRecord().requester());
  }

  @Test
  void aCopyThatKafkaDeletesIsSentAgain() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();
    BufferedWorkerTask replayTask = cluster.tasks.remove(1);
    sim.operator.correct(bad);
    BufferedWorkerTask owner = cluster.tasks.get(0);
    while (journal.permits.isEmpty()) {
      cluster.iterate(owner);
      owner.store.completeAllCalls();
    }

    sim.kafka.sources.get(BufferedCluster.REPLAY).clear();
    cluster.tasks.add(replayTask);
    awaitNoCases();

    assertThat(sim.kafka.end(FakeKafka.REPLAY)).isEqualTo(2);
    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCopyThatKafkaDeletesAfterTheSinkHasLostItIsSentAgain(boolean laterCopyFollows) {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress first = trailingDeadLetter();
    RecordAddress second = trailingDeadLetter();
    cluster.stopConnector();
    sim.operator.correct(first);
    cluster.runUntil(() -> !journal.attempts.isEmpty());
    cluster.stopConnector();

    sim.kafka.sources.get(BufferedCluster.REPLAY).clear();
    if (laterCopyFollows) {
      sim.operator.correct(second);
    }
    cluster.runUntil(() -> journal.caseOf(first) == null);

    assertThat(cluster.rowsOf(first)).isEqualTo(1);
  }

  @Test
  void copiesWithNoPermitAndRecordsOfOtherWritersNeverReachTheSink() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();
    RecordAddress delivered = new RecordAddress(ORDERS, 0);
    sim.kafka.writeFailedRecord(
        FakeKafka.REPLAY, FailedRecord.of(cluster.sent.get(delivered), "sim", 0));
    RecordAddress stray =
        sim.kafka.writeFailedRecord(
            FakeKafka.REPLAY, FailedRecord.of(cluster.sent.get(delivered), "sim", 0));
    sim.kafka
        .sources
        .get(BufferedCluster.REPLAY)
        .compute(
            stray.offset(), (offset, copy) -> copy.withBytes(cluster.sent.get(delivered).bytes()));

    sim.operator.correct(bad);
    awaitNoCases();

    assertEachRecordOnce();
    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
  }

  @Test
  void aPausedConnectorSendsNoReplay() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();
    sim.paused = true;
    sim.operator.correct(bad);
    cluster.runFor(60_000);
    assertThat(sim.kafka.end(FakeKafka.REPLAY)).isZero();

    sim.paused = false;
    awaitNoCases();
    assertThat(cluster.rowsOf(bad)).isEqualTo(1);
  }
}
