package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Probing, which tells a real outage from one record that fails with the same error as an outage.
 */
class ProbingSchedulesTest extends ScriptedScheduleBase {
  private static final long GOAL_MS = 15_000;
  private static final long HOUR_MS = Duration.ofHours(1).toMillis();

  private List<RecordAddress> setAside() {
    return sim.history.retryTopicRecords.stream().map(FailedRecord::origin).distinct().toList();
  }

  private void passHours(int hours) {
    for (int i = 0; i < hours; i++) {
      sim.advanceClock(HOUR_MS);
      sim.runFor(2_000);
    }
  }

  @ParameterizedTest
  @EnumSource(names = "OWNS_OFFSETS", mode = EnumSource.Mode.EXCLUDE)
  void aStrayFieldCostsOneRecordAndWakesNobody(SinkKind kind) {
    given(settings -> settings.sink = kind);
    List<RecordAddress> good = new ArrayList<>(sendMany(5, RecordKind.GOOD));
    RecordAddress stray = sim.send("stray", RecordKind.STRAY_FIELD);
    good.addAll(sendMany(5, RecordKind.GOOD));

    await(stray, DEAD);
    awaitDelivered(good);
    assertThat(setAside()).containsExactly(stray);
    assertThat(sim.history.deadLetters.get(0).attempts()).as("the whole chain").isEqualTo(3);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
    assertPromisesKept();
  }

  @ParameterizedTest
  @EnumSource(names = {"STRAY_FIELD", "TOO_SLOW", "FORBIDDEN_SCHEMA"})
  void withDefaultsTheRecordsBehindFlowWithinFifteenSeconds(RecordKind kind) {
    given(SimulationSettings::useProductDefaults);
    sim.putMs = 150;
    sendMany(100, RecordKind.GOOD);
    RecordAddress bad = sim.send("bad", kind);

    assertThat(awaitDelivered(sendMany(399, RecordKind.GOOD))).isLessThan(GOAL_MS);
    await(bad, RETRYING);
    assertThat(setAside()).containsExactly(bad);
  }

  @ParameterizedTest
  @EnumSource(names = {"STRAY_FIELD", "TOO_SLOW"})
  void recordsThatArriveLateInALongHoldAlsoFlowWithinFifteenSeconds(RecordKind kind) {
    given(SimulationSettings::useProductDefaults);
    RecordAddress bad = sim.send("bad", kind);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(120_000);
    assertThat(began.id()).isEqualTo(bad);
    assertThat(began.probes()).startsWith("No later record has arrived");
    assertThat(began.skip()).isEqualTo("sidetrack skip sim orders-0@0");

    assertThat(awaitDelivered(sendMany(50, RecordKind.GOOD))).isLessThan(GOAL_MS);
    assertThat(awaitEvent(Event.Type.HOLD_ENDED).id()).isEqualTo(bad);
  }

  @Test
  void anOutageThatBeginsJustAfterAProbeIsNotProvedToBeTheSuspects() {
    given(SimulationSettings::useProductDefaults);
    sim.putMs = 1_000;
    sim.send("slow", RecordKind.TOO_SLOW);
    awaitEvent(Event.Type.HOLD_BEGAN);
    awaitDelivered(sendMany(1, RecordKind.GOOD));

    sim.database.setOutage(Outage.MISSING_TABLE);
    sendMany(20, RecordKind.GOOD);
    sim.runFor(60_000);

    assertThat(setAside()).isEmpty();
  }

  @Test
  void aSuspectAndItsProbesSurviveACrashAtEveryStep() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          arm.run();
          RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
          sendMany(3, RecordKind.STRAY_FIELD);
          RecordAddress sameKey = sim.send("k", RecordKind.GOOD);
          List<RecordAddress> others = sendMany(4, RecordKind.GOOD);
          awaitDelivered(others);
          await(stray, DEAD);
          awaitDelivered(sameKey);
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"MISSING_TABLE", "OVERLOAD"})
  void whenEveryRecordFailsNothingLeavesTheSource(Outage outage) {
    given(SimulationSettings::useProductDefaults);
    sim.database.setOutage(outage);
    List<RecordAddress> records = sendMany(300, RecordKind.GOOD);
    Event began = awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(90_000);
    sim.puts.clear();
    sim.runFor(100_000);

    assertThat(began.id()).isEqualTo(records.get(0));
    assertThat(began.probes()).contains("each failed too");
    assertThat(sim.puts)
        .as("the suspect and four probes after each back-off")
        .hasSizeBetween(50, 70);
    assertThat(committed()).isZero();
    sim.database.setOutage(Outage.NONE);
    awaitEvent(Event.Type.HOLD_ENDED);
    awaitDelivered(records);
    assertThat(written()).isEqualTo(records);
    assertThat(setAside()).isEmpty();
    assertThat(sim.kafka.events).hasSize(2);
  }

  @Test
  void theFirstProbesDoubleTheirDistanceAndEndOnTheLastRecord() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.MISSING_TABLE);
    sendMany(41, RecordKind.GOOD);
    awaitEvent(Event.Type.HOLD_BEGAN);

    assertThat(sim.puts.stream().skip(1).map(put -> put.records().get(0).offset()))
        .startsWith(0L, 0L, 1L, 2L, 4L, 8L, 16L, 32L, 40L);
  }

  @Test
  void aFewGoodRecordsInTheMiddleOfALongRunAreFoundInTheEnd() {
    given(Ordering.KEY);
    sendMany(70, RecordKind.STRAY_FIELD);
    List<RecordAddress> good = sendMany(1, RecordKind.GOOD);
    sendMany(50, RecordKind.STRAY_FIELD);

    awaitDelivered(good);
    assertThat(written()).isEqualTo(good);
  }

  @ParameterizedTest
  @CsvSource({"0, STRAY_FIELD", "3, STRAY_FIELD", "99, FILTERED"})
  void aGoodRecordAmongLateArrivalsIsFoundAtTheNextSweep(int before, RecordKind others) {
    given(SimulationSettings::useProductDefaults);
    sim.send("k", RecordKind.STRAY_FIELD);
    sim.runFor(60_000);
    sendMany(before, others);
    List<RecordAddress> good = sendMany(1, RecordKind.GOOD);
    sendMany(200, others);

    assertThat(awaitDelivered(good)).isLessThan(GOAL_MS);
  }

  @Test
  void aGoodRecordAtTheHeadOfAnotherPartitionIsFoundAtTheNextSweep() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(
        settings -> {
          settings.useProductDefaults();
          settings.partitions = List.of(Simulation.ORDERS, second);
        });
    sendMany(300, RecordKind.STRAY_FIELD);
    RecordAddress good = sim.send(second, "good", "row", RecordKind.GOOD, 0);
    IntStream.range(0, 300)
        .forEach(i -> sim.send(second, "k" + i, "row", RecordKind.STRAY_FIELD, 0));

    assertThat(awaitDelivered(List.of(good))).isLessThan(GOAL_MS);
  }

  @Test
  void oneTargetsRecordsDoNotKeepAnotherTargetsProofAlive() {
    given(Ordering.KEY);
    RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(3, RecordKind.GOOD));
    for (int i = 0; i < 40; i++) {
      sim.targets.put(sim.send("routed-" + i, RecordKind.GOOD), "routed");
      if (i >= 10) {
        sim.send("stray-" + i, RecordKind.STRAY_FIELD);
      }
      sim.runFor(10_000);
    }

    assertThat(setAside()).hasSizeGreaterThan(20);
    assertThat(deadLetters()).containsExactly(stray);
  }

  @Test
  void aCaseThatTimesOutOnASlowTopicIsProvenAndNeverFailsTheTask() {
    given(settings -> settings.outageTimeout = Duration.ofSeconds(45));
    RecordAddress slow = sim.send("k", RecordKind.EARLY);
    await(slow, RETRYING);
    sim.database.expect(slow, RecordKind.TOO_SLOW, 0);
    for (int i = 0; i < 5; i++) {
      sim.runFor(30_000);
      sendMany(1, RecordKind.GOOD);
    }

    assertThat(caseOf(slow).probed().mayBeLoad()).isTrue();
    assertThat(sim.history.taskFailures).isEmpty();
  }

  @Test
  void manyPartitionsShareOneLookAhead() {
    List<TopicPartition> partitions =
        IntStream.range(0, 50).mapToObj(i -> new TopicPartition("orders", i)).toList();
    given(
        settings -> {
          settings.partitions = partitions;
          settings.probeLimits = new ProbeLimits(10, 100, 20_000, 10_000);
        });
    sim.database.setOutage(Outage.OVERLOAD);
    awaitHoldAt(sim.send("k", RecordKind.GOOD));
    int polled = 0;
    for (TopicPartition partition : partitions) {
      if (!owner().delivery.partitionsToPause().contains(partition)) {
        sim.send(partition, "big", "x".repeat(1_000), RecordKind.GOOD, 0);
        sim.iterate(owner());
        polled++;
      }
    }

    assertThat(polled).isEqualTo(10);
  }

  @Test
  void aProbeObeysKeyOrderAndADeleteProvesNothing() {
    given(Ordering.KEY);
    RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
    sim.send("k", RecordKind.GOOD);
    sim.send(Simulation.ORDERS, "deleted", null, RecordKind.GOOD, 0);
    sim.send("deleted", RecordKind.GOOD);
    sim.send("dropped", RecordKind.FILTERED);
    sim.runFor(60_000);

    assertThat(awaitHoldAt(stray).probes()).startsWith("No later record can be tried");
    assertThat(written()).isEmpty();
    assertThat(setAside()).isEmpty();
  }

  @Test
  void failingCasesThatFillAPartitionsWritesDoNotKeepItsRecordsFromBeingProbes() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(
        settings -> {
          settings.partitions = List.of(Simulation.ORDERS, second);
          settings.chain = SimulationSettings.chain(300);
          settings.batchRecords = 1;
        });
    sim.putMs = 30;
    sendMany(30, RecordKind.TOO_SLOW);
    awaitDelivered(sendMany(10, RecordKind.GOOD));
    awaitHoldAt(sim.send(second, "stray", "row", RecordKind.STRAY_FIELD, 0));

    assertThat(awaitDelivered(sendMany(5, RecordKind.GOOD))).isLessThan(GOAL_MS);
  }

  @Test
  void aProbeMayComeFromAnotherPartition() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, second));
    RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
    RecordAddress sameKey = sim.send("k", RecordKind.GOOD);
    awaitHoldAt(stray);
    sim.send(second, "k", "row", RecordKind.GOOD, 0);

    awaitDelivered(sameKey);
    assertThat(deadLetters()).containsExactly(stray);
  }

  @Test
  void aTimeoutInOneTopicDoesNotHoldAnother() {
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, Simulation.REFUNDS));
    RecordAddress slow = sim.send("k", RecordKind.TOO_SLOW);
    awaitHoldAt(slow);

    awaitDelivered(sim.send(Simulation.REFUNDS, "k", "row", RecordKind.GOOD, 0));
    assertThat(setAside()).as("another topic's record proves nothing").isEmpty();
  }

  @Test
  void aHoldByTheUsersRuleIsNotProbed() {
    given(Ordering.KEY);
    RecordAddress held = sim.send("k", RecordKind.HELD_BY_RULE);
    sendMany(5, RecordKind.GOOD);
    sim.runFor(60_000);

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).id()).isEqualTo(held);
    assertThat(written()).isEmpty();
  }

  @Test
  void anErrorThatMayBeLoadNeedsThreeRoundsAndIsDeadOnlyAfterADay() {
    given(Ordering.KEY);
    RecordAddress slow = sim.send("k", RecordKind.TOO_SLOW);
    awaitDelivered(sendMany(2, RecordKind.GOOD));
    sim.runFor(30_000);
    assertThat(setAside()).isEmpty();

    sendMany(1, RecordKind.GOOD);
    await(slow, RETRYING);
    passHours(23);
    assertThat(deadLetters()).isEmpty();
    passHours(2);
    assertThat(deadLetters()).containsExactly(slow);
  }

  @ParameterizedTest
  @EnumSource(names = {"STRAY_FIELD", "FORBIDDEN_SCHEMA"})
  void aProbeThatWentAnotherWayShowsOnlyThatOthersCanFlow(RecordKind kind) {
    given(Ordering.KEY);
    RecordAddress bad = sim.send("k", kind);
    sim.targets.put(bad, "routed");
    awaitDelivered(sendMany(5, RecordKind.GOOD));
    await(bad, RETRYING);
    sim.stopConnector();
    passHours(2);

    assertThat(caseOf(bad).probed().mayBeLoad()).isTrue();
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aProvenCauseCostsNoSecondHoldUntilTheSinkStopsConfirming() {
    given(Ordering.KEY);
    sim.send("first", RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(3, RecordKind.GOOD));
    RecordAddress second = sim.send("second", RecordKind.STRAY_FIELD);
    await(second, RETRYING);
    assertThat(putTimes(second)).hasSize(1);

    sim.runFor(120_000);
    assertThat(caseOf(second).state())
        .as("with nothing confirmed since it failed")
        .isEqualTo(RETRYING);
    awaitHoldAt(sim.send("third", RecordKind.STRAY_FIELD));
  }

  @Test
  void anOutageRightAfterAProofCostsNineRetriesAndNoDeadLetter() {
    given(Ordering.KEY);
    RecordAddress stray = sim.send("k", RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(3, RecordKind.GOOD));
    await(stray, DEAD);
    sim.database.setOutage(Outage.MISSING_TABLE);
    List<RecordAddress> good = sendMany(100, RecordKind.GOOD);
    sim.runFor(10_000);
    passHours(30);

    assertThat(setAside()).hasSize(1 + 9);
    sim.database.setOutage(Outage.NONE);
    awaitDelivered(good);
    assertThat(deadLetters()).containsExactly(stray);
  }

  @Test
  void aDeadShardsRecordsAreDueAtOnceWhenOneOfThemLands() {
    given(SimulationSettings::useProductDefaults);
    List<RecordAddress> shard = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      shard.add(sim.send("shard-" + i, RecordKind.DEAD_SHARD));
      awaitDelivered(sendMany(4, RecordKind.GOOD));
      sim.runFor(20_000);
    }
    sim.runFor(100_000);
    shard.forEach(sim.database::accept);

    awaitDelivered(shard.get(0));
    assertThat(awaitDelivered(shard)).isLessThan(1_000);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aTargetThatFailsAtRandomCostsFewRecordsARetryAndNoneTheDlq() {
    given(settings -> settings.encoded = false);
    sim.database.setOutage(Outage.FLAKY);
    List<RecordAddress> records = sendMany(3_000, RecordKind.GOOD);
    awaitDelivered(records);

    assertThat(setAside()).hasSizeBetween(1, records.size() / 59);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aFailingCaseStopsNeitherTheSourceNorOtherCases() {
    given(Ordering.KEY);
    RecordAddress held = sim.send("a", RecordKind.EARLY);
    RecordAddress other = sim.send("b", RecordKind.EARLY);
    await(other, RETRYING);
    sim.database.expect(held, RecordKind.HELD_BY_RULE, 0);
    sim.database.accept(other);
    awaitHoldAt(held);

    awaitDelivered(other);
    awaitDelivered(sendMany(5, RecordKind.GOOD));
    sim.runFor(60_000);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).id()).isEqualTo(held);
    assertThat(sim.history.retryTopicRecords).as("a hold spends no attempts").hasSize(2);
  }

  @Test
  void aCaseWithANewErrorGoesOnOnceOtherRecordsLand() {
    given(Ordering.KEY);
    RecordAddress orphan = sim.send("a", RecordKind.EARLY);
    await(orphan, RETRYING);
    sim.database.expect(orphan, RecordKind.STRAY_FIELD, 0);
    awaitHoldAt(orphan);
    sim.runFor(60_000);
    assertThat(deadLetters()).isEmpty();

    sendMany(1, RecordKind.GOOD);
    await(orphan, DEAD);
    sim.runUntil(() -> journalledHold() == null);
  }

  @Test
  void aCaseAboveTheSuspectIsStillTried() {
    given(Ordering.KEY);
    RecordAddress orphan = sim.send("k", RecordKind.EARLY);
    await(orphan, RETRYING);
    RecordAddress stray = sim.send("stray", RecordKind.STRAY_FIELD);
    RecordAddress waiting = sim.send("k", RecordKind.GOOD);
    await(waiting, WAITING);
    sim.database.accept(orphan);

    awaitDelivered(waiting);
    awaitHoldAt(stray);
  }

  @Test
  void aHoldLooksNoFurtherAheadThanItsLimit() {
    given(settings -> settings.probeLimits = new ProbeLimits(10, 100, 1_000, 16L << 20));
    RecordAddress first = sendMany(1_600, RecordKind.STRAY_FIELD).get(0);
    sendMany(10, RecordKind.GOOD);
    sim.runFor(60_000);

    assertThat(owner().delivery.partitionsToPause()).containsExactly(Simulation.ORDERS);
    assertThat(
            sim.puts.stream()
                .flatMap(put -> put.records().stream())
                .mapToLong(RecordAddress::offset)
                .max())
        .hasValue(999);
    assertThat(journalledHold().record()).isEqualTo(first);
  }

  @Test
  void aHoldLooksNoFurtherAheadThanItsLimitInBytes() {
    given(settings -> settings.probeLimits = new ProbeLimits(10, 100, 20_000, 1_000));
    sendMany(1_600, RecordKind.STRAY_FIELD);
    sim.runFor(60_000);

    assertThat(sim.puts.stream().flatMap(put -> put.records().stream()))
        .as("the first poll, and no more")
        .allMatch(record -> record.offset() < 500);
  }
}
