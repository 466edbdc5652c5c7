package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.simulation.Simulation.ORDERS;
import static io.sidetrack.connect.simulation.Simulation.REFUNDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task with eight subtasks must do. {@link FakeSink} checks that no key changes subtask. */
class ConcurrencySchedulesTest extends ScriptedScheduleBase {
  private static final int SUBTASKS = 8;
  private static final int WINDOW = 1_000;
  private static final long AN_HOUR_MS = 3_600_000;

  private void givenSubtasks(Consumer<SimulationSettings> changes) {
    given(
        settings -> {
          settings.concurrency = SUBTASKS;
          settings.batchRecords = WINDOW;
          changes.accept(settings);
        });
  }

  private void givenSubtasks() {
    givenSubtasks(settings -> {});
  }

  private List<RecordAddress> taking(long msEach, List<RecordAddress> records) {
    records.forEach(record -> sim.rowMs.put(record, msEach));
    return records;
  }

  private RecordAddress sendAndAwaitPut(String key, long putMs) {
    RecordAddress record = sim.send(key, RecordKind.GOOD);
    sim.rowMs.put(record, putMs);
    sim.runUntil(() -> !putTimes(record).isEmpty());
    return record;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void onePartitionKeepsEverySubtaskBusy(boolean hasKeys) {
    givenSubtasks();
    List<RecordAddress> records =
        IntStream.range(0, 4_000)
            .mapToObj(i -> sim.send(hasKeys ? "key-" + i : null, RecordKind.GOOD))
            .toList();

    long oneSubtaskMs = 5L * records.size();
    assertThat(awaitDelivered(taking(5, records))).isLessThan(oneSubtaskMs / 6);
    assertThat(written()).containsExactlyInAnyOrderElementsOf(records);
  }

  @Test
  void aStuckSubtaskKeepsTheCommitBackAndTheOthersStopAfterOneWindow() {
    givenSubtasks();
    awaitDelivered(sendMany(10, RecordKind.GOOD));
    RecordAddress stuck = sendAndAwaitPut("stuck", AN_HOUR_MS);
    List<RecordAddress> later = sendMany(5 * WINDOW, RecordKind.GOOD);
    sim.runFor(70_000);

    assertThat(committed()).isEqualTo(stuck.offset());
    int onePoll = 500;
    assertThat(written().size()).isBetween(WINDOW / 2, WINDOW + onePoll);
    assertThat(owner().delivery.partitionsToPause()).containsExactly(ORDERS);
    assertThat(journalledHold().code()).isEqualTo("blocked");

    owner().sink.unblock();
    awaitDelivered(later);
    sim.runUntil(() -> committed() == sim.end(ORDERS));
    assertThat(written()).doesNotHaveDuplicates();
  }

  @Test
  void theSearchForABadRecordStopsNoOtherSubtask() {
    givenSubtasks();
    RecordAddress bad = sim.send("bad", RecordKind.BAD);
    sim.rowMs.put(bad, 2_000L);
    List<RecordAddress> good = sendMany(400, RecordKind.GOOD);
    sim.runFor(1_000);

    assertThat(written().size()).isBetween(300, 399);
    await(bad, DEAD);
    awaitDelivered(good);
    assertThat(deadLetters()).containsExactly(bad);
    assertThat(written()).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource(names = {"CONNECTION", "MISSING_TABLE", "OVERLOAD"})
  void anOutageIsOneHoldThatOneSubtaskTriesAtATime(Outage outage) {
    givenSubtasks();
    sim.database.setOutage(outage);
    List<RecordAddress> records = sendMany(200, RecordKind.GOOD);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(1_000);
    int putsBefore = sim.puts.size();
    for (long until = sim.now() + 20_000; sim.now() < until; sim.tick()) {
      assertThat(owner().sink.callsUnderWay()).isLessThan(2);
    }

    assertThat(sim.puts.subList(putsBefore, sim.puts.size()))
        .isNotEmpty()
        .allMatch(put -> put.records().size() == 1);
    sim.database.setOutage(Outage.NONE);
    awaitDelivered(records);
    awaitEvent(Event.Type.HOLD_ENDED);
    assertThat(sim.kafka.events).hasSize(2);
    assertThat(sim.history.retryTopicRecords).isEmpty();
  }

  @Test
  void aBatchThatWasWrittenJustBeforeAnOutageIsNoProbe() {
    givenSubtasks();
    sim.writesAsCallBegins = true;
    sendAndAwaitPut("slow", 1_000);
    sim.database.setOutage(Outage.MISSING_TABLE);
    RecordAddress held = sim.send("other", RecordKind.GOOD);
    awaitHoldAt(held);
    sim.runFor(30_000);

    assertThat(sim.history.retryTopicRecords).isEmpty();
    assertThat(events(Event.Type.HOLD_ENDED)).isEmpty();
  }

  @Test
  void aBatchThatWasWrittenJustBeforeAnUnknownOutageDoesNotRuleItOut() {
    givenSubtasks();
    sim.writesAsCallBegins = true;
    sendAndAwaitPut("slow", 1_000);
    sim.database.setOutage(Outage.UNKNOWN);
    RecordAddress good = sim.send("other", RecordKind.GOOD);
    sim.runFor(60_000);

    assertThat(caseOf(good).state()).isEqualTo(RETRYING);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRetryThatFailedJustBeforeAnUnknownOutageEndedIsNotBlamed() {
    givenSubtasks();
    sim.writesAsCallBegins = true;
    sim.database.setOutage(Outage.UNKNOWN);
    RecordAddress good = sim.send("slow", RecordKind.GOOD);
    sim.runUntil(() -> putTimes(good).size() == 3);
    sim.rowMs.put(good, 1_000L);
    sim.runUntil(() -> putTimes(good).size() == 4);
    sim.database.setOutage(Outage.NONE);
    awaitDelivered(sim.send("other", RecordKind.GOOD));
    sim.runFor(100);
    assertThat(owner().sink.callsUnderWay()).as("the failing retry").isEqualTo(1);
    sim.runFor(10_000);

    assertThat(deadLetters()).isEmpty();
    assertThat(written()).contains(good);
  }

  @Test
  void aHeldTopicLeavesEverySubtaskToTheOtherTopics() {
    givenSubtasks(settings -> settings.partitions = List.of(ORDERS, REFUNDS));
    sim.database.setOutage(Outage.MISSING_TABLE);
    taking(20, sendMany(200, RecordKind.GOOD));
    awaitEvent(Event.Type.HOLD_BEGAN);
    List<RecordAddress> refunds =
        IntStream.range(0, 2_000)
            .mapToObj(i -> sim.send(REFUNDS, "key-" + i, "row", RecordKind.GOOD, 0))
            .toList();

    assertThat(awaitDelivered(taking(5, refunds))).isLessThan(5L * refunds.size() / 4);
    assertThat(sim.kafka.validJournal.holds).containsOnlyKeys(ORDERS);
  }

  @Test
  void aTruncateWaitsForEverySubtaskAndNothingPassesIt() {
    givenSubtasks();
    List<RecordAddress> before = new ArrayList<>(sendMany(50, RecordKind.GOOD));
    sim.rowMs.put(before.get(7), 3_000L);
    RecordAddress truncate = sim.send(null, RecordKind.TRUNCATE);
    sim.rowMs.put(truncate, 3_000L);
    List<RecordAddress> after = sendMany(50, RecordKind.GOOD);
    awaitDelivered(after);

    assertThat(written().subList(0, 50)).containsExactlyInAnyOrderElementsOf(before);
    assertThat(written().get(50)).isEqualTo(truncate);
    assertThat(written()).hasSize(101);
  }

  @Test
  void aTruncateGetsItsTurnWhileAnotherTopicKeepsEverySubtaskBusy() {
    givenSubtasks(settings -> settings.partitions = List.of(ORDERS, REFUNDS));
    taking(5, sendMany(10_000, RecordKind.GOOD));
    sim.runFor(500);
    RecordAddress truncate = sim.send(REFUNDS, null, "row", RecordKind.TRUNCATE, 0);

    assertThat(awaitDelivered(List.of(truncate))).isLessThan(1_000);
  }

  @Test
  void aReplayIsCarriedOutWhileEverySubtaskIsBusy() {
    givenSubtasks();
    RecordAddress dead = sendDeadLetter("bad");
    taking(5, sendMany(10_000, RecordKind.GOOD));
    sim.runFor(500);
    sim.operator.correct(dead);

    assertThat(awaitDelivered(List.of(dead))).isLessThan(2_000);
  }

  @Test
  void aBusyPartitionDoesNotStarveAnother() {
    givenSubtasks(settings -> settings.partitions = List.of(ORDERS, Simulation.MORE_ORDERS));
    taking(5, sendMany(10_000, RecordKind.GOOD));
    sim.runFor(500);
    RecordAddress other = sim.send(Simulation.MORE_ORDERS, "k", "row", RecordKind.GOOD, 0);

    assertThat(awaitDelivered(List.of(other))).isLessThan(2_000);
  }

  @Test
  void aPausedTaskCarriesOutRequestsAlthoughABatchWaitsForAStart() {
    givenSubtasks();
    RecordAddress dead = sendDeadLetter("bad");
    sim.startMs = 400;
    RecordAddress waiting = sim.send("k", RecordKind.GOOD);
    sim.runFor(100);
    sim.paused = true;
    sim.operator.discard(dead);

    awaitClosed(dead);
    assertThat(putTimes(waiting)).isEmpty();
    sim.paused = false;
    awaitDelivered(waiting);
  }

  @Test
  void aPausedTaskTakesTheResultsOfItsCallsAndCarriesOutRequests() {
    givenSubtasks();
    RecordAddress dead = sendDeadLetter("bad");
    taking(5, sendMany(2_000, RecordKind.GOOD));
    sim.runUntil(() -> owner().sink.callsUnderWay() == SUBTASKS);
    sim.paused = true;
    int puts = sim.puts.size();
    sim.operator.discard(dead);

    awaitClosed(dead);
    assertThat(sim.puts).hasSize(puts);
  }

  @Test
  void aRebalanceRepeatsAtMostAWindowAndAPoll() {
    givenSubtasks();
    List<RecordAddress> records = taking(5, sendMany(5 * WINDOW, RecordKind.GOOD));
    sim.runFor(1_000);
    sim.revoke(owner(), List.of(ORDERS));
    sim.runUntil(() -> committed() == sim.end(ORDERS));

    assertThat(written().size() - records.size()).isBetween(1, WINDOW + 500);
    assertPromisesKept();
  }

  @Test
  void aCrashAmongConcurrentBatchesLosesNothing() {
    withACrashAtEveryStep(
        countSteps -> {
          givenSubtasks();
          for (int i = 0; i < 12; i++) {
            sim.send("key-" + i % 4, i == 5 ? RecordKind.BAD : RecordKind.GOOD);
          }
          countSteps.run();
          sim.runFor(1_000);
        });
  }
}
