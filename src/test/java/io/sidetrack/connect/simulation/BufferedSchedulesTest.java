package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.simulation.BufferedTarget.Downtime;
import io.sidetrack.connect.simulation.BufferedTarget.Flaw;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Source records in buffered mode: progress, outages, holds and the sink's offsets. */
class BufferedSchedulesTest extends BufferedScheduleBase {
  /**
   * For half a minute, one record in five breaks the sink's task, which is thirty in each of
   * Iceberg's commits.
   */
  private List<RecordAddress> sendBadRecordsFasterThanCommits() {
    List<RecordAddress> bad = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      sendFiles(1);
      bad.add(send(Flaw.NULL_IN_REQUIRED));
      cluster.runFor(100);
    }
    return bad;
  }

  @ParameterizedTest
  @CsvSource({"ICEBERG, 2", "ICEBERG_WITHOUT_SCOUT, 3", "S3, 4", "SNOWFLAKE, 4", "CLICKHOUSE, 1"})
  void commitsAndConvertsEachRecordABoundedNumberOfTimesWhenBadRecordsOutrunCommits(
      BufferedSinkKind kind, int bound) {
    start(kind);
    List<RecordAddress> bad = sendBadRecordsFasterThanCommits();
    assertThat(cluster.target.allRows()).as("the rows that were committed meanwhile").isNotEmpty();

    cluster.runUntil(cluster::isCaughtUp);

    assertEachRecordOnce();
    assertThat(deadLetters()).isEqualTo(bad);
    assertThat(Collections.max(cluster.target.reads.values())).isLessThanOrEqualTo(bound);
    assertThat(cluster.target.stateResets).isZero();
  }

  @Test
  void aScoutKeepsUpWithBadRecordsAndIsRetiredWhenTheyStop() {
    start(BufferedSinkKind.ICEBERG);
    sendBadRecordsFasterThanCommits();
    cluster.runFor(2 * IcebergModel.COMMIT_INTERVAL_MS);

    assertThat(cluster.isCaughtUp()).isTrue();
    assertThat(Collections.max(cluster.polls.values())).isEqualTo(2);
    assertThat(cluster.sinkStarts)
        .as("one start of each task, and one after the first bad record")
        .isEqualTo(3);

    cluster.runFor(Duration.ofMinutes(11).toMillis());
    trailingDeadLetter();
    assertThat(cluster.sinkStarts).isEqualTo(4);
  }

  @Test
  void theScoutSeesThatATableNowAcceptsARecord() {
    start(BufferedSinkKind.ICEBERG);
    trailingDeadLetter();
    RecordAddress refusedByScout = trailingDeadLetter();

    cluster.target.flaws.put(refusedByScout, Flaw.NONE);
    sim.operator.replay(refusedByScout);

    cluster.runUntil(() -> cluster.rowsOf(refusedByScout) == 1);
  }

  @Test
  void twoDoubtfulRecordsOfOneBatchDoNotTakeTurnsAsTheSuspect() {
    start(BufferedSinkKind.ICEBERG);
    List<RecordAddress> bad = List.of(send(Flaw.UNKNOWN_ERROR), send(Flaw.TRANSFORM_BUG));
    sendFiles(1);

    cluster.runUntil(() -> deadLetters().containsAll(bad));
    assertEachRecordOnce();
  }

  @Test
  void anOutagesHoldOutlastsARebalanceAndEndsOnATaskThatIsLeftWithNoPartition() {
    start(BufferedSinkKind.ICEBERG);
    BufferedWorkerTask task = cluster.tasks.get(0);
    cluster.runUntil(cluster::isCaughtUp);
    send(Flaw.NONE);
    cluster.setDowntime(Downtime.KNOWN);
    cluster.runUntil(() -> journal.holds.containsKey(ORDERS));

    cluster.revoke(task, List.of(ORDERS));
    cluster.assign(task, List.of(ORDERS));
    cluster.runFor(30_000);
    assertThat(events(Event.Type.HOLD_ENDED)).isEmpty();

    cluster.revoke(task, List.of(ORDERS));
    cluster.assign(cluster.tasks.get(1), List.of(ORDERS));
    cluster.runUntil(() -> task.metrics.snapshot().holdingSince() == 0);
  }

  @Test
  void aRecordThatCannotBeConvertedWhenItIsReadAgainIsTriedWithABackOff() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress good = send(Flaw.NONE);
    send(Flaw.NULL_IN_REQUIRED);
    cluster.runUntil(() -> cluster.target.reads.containsKey(good));

    cluster.target.registryIsDown = true;
    cluster.runFor(20_000);
    assertThat(journal.holds.get(ORDERS).record()).isEqualTo(good);
    assertThat(cluster.target.reads.get(good)).isBetween(3, 30);

    cluster.target.registryIsDown = false;
    cluster.runUntil(() -> cluster.isCaughtUp() && journal.holds.isEmpty());
    assertEachRecordOnce();
  }

  @Test
  void aHarmlessErrorCostsNoRestart() {
    start(BufferedSinkKind.ICEBERG);
    sendFiles(1);
    RecordAddress bad = send(Flaw.TEXT_IN_NUMBER);
    sendFiles(1);
    cluster.runUntil(cluster::isCaughtUp);

    assertEachRecordOnce();
    assertThat(deadLetters()).containsExactly(bad);
    assertThat(cluster.polls.values()).containsOnly(1);
  }

  @ParameterizedTest
  @CsvSource({
    "ICEBERG, TEXT_IN_NUMBER",
    "ICEBERG, NULL_IN_REQUIRED",
    "ICEBERG, UNDECODABLE",
    "S3, TEXT_IN_NUMBER",
    "SNOWFLAKE, UNDECODABLE",
    "CLICKHOUSE, TEXT_IN_NUMBER"
  })
  void nothingPassesABadRecordWhileTheDlqRefusesIt(BufferedSinkKind kind, Flaw flaw) {
    start(kind);
    sim.kafka.refusing.add(FakeKafka.DLQ);
    RecordAddress bad = send(flaw);
    sendFiles(2);
    cluster.runFor(60_000);

    assertThat(sim.kafka.committed(ORDERS)).isEqualTo(bad.offset());
    assertThat(cluster.target.allRows()).isEmpty();
    assertThat(journal.holds.get(ORDERS).code()).isEqualTo(HoldEvents.KAFKA);

    sim.kafka.refusing.clear();
    cluster.runUntil(cluster::isCaughtUp);
    assertEachRecordOnce();
  }

  static Stream<Arguments> outages() {
    return Stream.of(BufferedSinkKind.values())
        .flatMap(
            kind ->
                Stream.of(Downtime.KNOWN, Downtime.UNKNOWN, Downtime.AMBIGUOUS)
                    .map(downtime -> Arguments.of(kind, downtime)));
  }

  @ParameterizedTest
  @MethodSource("outages")
  void anOutageIsLoudAndCausesNoDeadLetter(BufferedSinkKind kind, Downtime downtime) {
    settings.useProductDefaults();
    start(kind);
    sendFiles(1);
    cluster.runUntil(cluster::isCaughtUp);

    cluster.setDowntime(downtime);
    sendFiles(100);
    cluster.runFor(Duration.ofMinutes(12).toMillis());
    assertThat(journal.holds).containsKey(ORDERS);
    assertThat(events(Event.Type.HOLD_BEGAN)).isNotEmpty();

    cluster.setDowntime(Downtime.NONE);
    cluster.runUntil(() -> journal.holds.isEmpty());
    // The records that were set aside leave S3's last file short.
    for (int i = 0; i < S3Model.FLUSH_SIZE && !cluster.isCaughtUp(); i++) {
      cluster.runFor(30_000);
      if (!cluster.isCaughtUp()) {
        send(Flaw.NONE);
      }
    }
    cluster.runUntil(cluster::isCaughtUp);
    awaitNoCases();
    assertEachRecordOnce();
    assertThat(deadLetters()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "ICEBERG, UNKNOWN_ERROR",
    "ICEBERG, OF_MISSING_TABLE",
    "ICEBERG, NULL_IN_REQUIRED",
    "S3, UNKNOWN_ERROR",
    "SNOWFLAKE, OF_MISSING_TABLE",
    "CLICKHOUSE, UNKNOWN_ERROR"
  })
  void aLongRunOfBadRecordsHoldsAndIsPassedWithNoOperator(BufferedSinkKind kind, Flaw flaw) {
    settings.flood = FloodAction.HOLD;
    settings.probeLimits = new ProbeLimits(10, 20, 0, 0);
    start(kind);
    List<RecordAddress> bad = Stream.generate(() -> send(flaw)).limit(30).toList();
    sendFiles(1);

    cluster.runUntil(() -> journal.holds.containsKey(ORDERS));
    cluster.runUntil(cluster::isCaughtUp);
    cluster.runUntil(() -> deadLetters().size() == bad.size() && journal.holds.isEmpty());

    assertEachRecordOnce();
    assertThat(deadLetters()).containsExactlyInAnyOrderElementsOf(bad);
  }

  @Test
  void aSkipByCauseSetsALongRunAsideAtOnce() {
    settings.useProductDefaults();
    start(BufferedSinkKind.ICEBERG);
    List<RecordAddress> bad =
        Stream.generate(() -> send(Flaw.OF_MISSING_TABLE)).limit(200).toList();
    sendFiles(1);
    cluster.runUntil(() -> journal.holds.containsKey(ORDERS));

    sim.operator.skipCause(ORDERS, journal.holds.get(ORDERS).fingerprint());
    cluster.runFor(30_000);

    assertThat(cluster.isCaughtUp()).isTrue();
    assertThat(journal.cases).hasSameSizeAs(bad);
    assertEachRecordOnce();
  }

  @Test
  void aSkipByCauseSparesARecordWhosePutFailedOnAnEarlierOne() {
    settings.useProductDefaults();
    start(BufferedSinkKind.S3);
    List<RecordAddress> bad =
        new ArrayList<>(Stream.generate(() -> send(Flaw.OF_MISSING_TABLE)).limit(30).toList());
    cluster.runUntil(() -> journal.holds.containsKey(ORDERS));
    sim.operator.skipCause(ORDERS, journal.holds.get(ORDERS).fingerprint());
    cluster.runUntil(() -> journal.cases.size() == bad.size());

    // The sink refuses the second record before it writes the first. It comes to the first only in
    // the next put, which has just the good record.
    bad.add(send(Flaw.OF_MISSING_TABLE));
    bad.add(send(Flaw.TEXT_IN_NUMBER));
    RecordAddress good = send(Flaw.NONE);
    cluster.runUntil(() -> deadLetters().containsAll(bad));

    assertThat(deadLetters()).doesNotContain(good);
    sendFiles(1);
    cluster.runUntil(() -> cluster.rowsOf(good) == 1);
  }

  @Test
  void aDoubtfulRecordThatACrashedTaskMayHaveWrittenStaysUntilItIsSkipped() {
    start(BufferedSinkKind.CLICKHOUSE);
    sendFiles(1);
    cluster.runUntil(() -> sim.kafka.committed(ORDERS) == S3Model.FLUSH_SIZE);
    cluster.end(cluster.tasks.get(0));
    RecordAddress doubtful = send(Flaw.UNKNOWN_ERROR);
    RecordAddress good = send(Flaw.NONE);

    cluster.runFor(120_000);
    assertThat(journal.holds.get(ORDERS).record()).isEqualTo(doubtful);
    assertThat(cluster.rowsOf(good)).isZero();

    sim.operator.skip(doubtful);
    cluster.runUntil(() -> cluster.isCaughtUp() && journal.holds.isEmpty());
    assertThat(deadLetters()).containsExactly(doubtful);
    assertEachRecordOnce();
  }

  @Test
  void aRepeatThatTheSinkPassesOverDoesNotRuleOutAnOutage() {
    TopicPartition other = new TopicPartition(ORDERS.topic(), 1);
    settings.partitions = List.of(ORDERS, other);
    start(BufferedSinkKind.CLICKHOUSE);
    cluster.runUntil(cluster::isCaughtUp);
    // The sink inserts offset 0 again, and passes over every later record that it has written.
    RecordAddress written = send(Flaw.NONE);
    send(Flaw.NONE);
    cluster.send(other, Flaw.FILTERED);
    RecordAddress repeat = cluster.send(other, Flaw.NONE);
    cluster.runUntil(() -> cluster.rowsOf(repeat) == 1);
    cluster.end(cluster.tasks.get(0));
    cluster.setDowntime(Downtime.UNKNOWN);

    cluster.runFor(60_000);
    assertThat(journal.holds.get(ORDERS).record()).isEqualTo(written);

    cluster.setDowntime(Downtime.NONE);
    cluster.runUntil(() -> cluster.isCaughtUp() && journal.cases.isEmpty());
    assertEachRecordOnce();
  }

  @Test
  void aSinkThatTakesRecordsAndNeverCommitsShowsAHold() {
    start(BufferedSinkKind.SNOWFLAKE);
    sendFiles(1);
    cluster.runUntil(cluster::isCaughtUp);
    send(Flaw.NONE);
    cluster.runUntil(() -> cluster.polls.size() == S3Model.FLUSH_SIZE + 1);
    cluster.setDowntime(Downtime.KNOWN);

    cluster.runUntil(() -> journal.holds.containsKey(ORDERS));
    assertThat(journal.holds.get(ORDERS).code()).isEqualTo("uncommitted");

    cluster.setDowntime(Downtime.NONE);
    cluster.runUntil(() -> cluster.isCaughtUp() && journal.holds.isEmpty());
    assertEachRecordOnce();
  }

  @ParameterizedTest
  @EnumSource
  void anIdleTaskWakesOnlyAFewTimesASecond(BufferedSinkKind kind) {
    start(kind);
    sim.operator.correct(trailingDeadLetter());
    awaitNoCases();
    send(Flaw.NONE);
    cluster.runFor(20_000);

    int ticks = 0;
    for (long until = sim.now() + 60_000; sim.now() < until; ticks++) {
      cluster.tick();
    }

    assertThat(ticks).isLessThan(60 * 15);
  }

  @Test
  void aFileThatWaitsForMoreRecordsIsNoHoldAndIsNotCommitted() {
    start(BufferedSinkKind.S3);
    send(Flaw.NONE);
    cluster.runFor(600_000);

    assertThat(journal.holds).isEmpty();
    assertThat(sim.kafka.committed(ORDERS)).isZero();
    assertThat(journal.progress.get(ORDERS).buffered().readBelow()).isEqualTo(1);
  }

  @Test
  void theLastCommitOfAFailedTaskDoesNotPassAReportedRecord() {
    start(BufferedSinkKind.S3);
    RecordAddress fatal = send(Flaw.FATAL_BY_RULE);
    sendFiles(1);
    assertThatThrownBy(() -> cluster.runFor(5_000)).isInstanceOf(TaskFailureException.class);

    cluster.stopConnector();

    assertThat(cluster.target.allRows()).hasSize(S3Model.FLUSH_SIZE);
    assertThat(sim.kafka.committed(ORDERS)).isEqualTo(fatal.offset());
  }

  @Test
  void aFrozenTaskWhoseUploadMayReplaceTheNextOwnersFileSaysSo() {
    start(BufferedSinkKind.S3);
    cluster.runUntil(cluster::isCaughtUp);
    BufferedWorkerTask frozen = cluster.tasks.get(0);
    send(Flaw.NONE);
    RecordAddress disputed = send(Flaw.NONE);
    cluster.iterate(frozen);
    sendFiles(1);
    // The next owner meets an error in a record that this task has in its file already.
    cluster.target.flaws.put(disputed, Flaw.REPORTED);
    sim.afterSteps(1, () -> cluster.freezeCallingTask(10_000));
    cluster.iterate(frozen);

    cluster.revoke(frozen, frozen.partitions());
    frozen.engine.stop();

    assertThat(cluster.target.inLateUploads).isNotEmpty();
    assertThat(events(Event.Type.LATE_WRITE))
        .extracting(Event::id)
        .containsExactly(new RecordAddress(ORDERS, 0));
  }

  @Test
  void anOperatorWhoMovesTheOffsetBackGetsTheRecordsAgain() {
    start(BufferedSinkKind.ICEBERG);
    RecordAddress bad = trailingDeadLetter();
    cluster.stopConnector();
    cluster.commit(ORDERS, new StateStore.Commit(0, ""));

    cluster.runUntil(() -> sim.kafka.committed(ORDERS) == bad.offset());

    assertThat(cluster.rowsOf(new RecordAddress(ORDERS, 0))).isEqualTo(2);
    assertThat(deadLetters()).containsExactly(bad);
  }
}
