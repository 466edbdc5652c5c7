package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding the bad record in a batch, what each verdict does with it, and the retry topics. */
class FailedRecordSchedulesTest extends ScriptedScheduleBase {
  private RecordAddress sendWithOneBad(int count, int badAt) {
    IntStream.range(0, count)
        .forEach(i -> sim.send("k" + i, i == badAt ? RecordKind.BAD : RecordKind.GOOD));
    return new RecordAddress(Simulation.ORDERS, badAt);
  }

  @ParameterizedTest
  @CsvSource({
    "ATOMIC, 9",
    "PARTIAL, 9",
    "DEFERRED, 9",
    "POINTING, 4",
    "REPORTING_ORDERED, 2",
    "REPORTING, 1"
  })
  void oneBadRecordIsFoundInFewPuts(SinkKind kind, int mostPuts) {
    given(settings -> settings.sink = kind);
    RecordAddress bad = sendWithOneBad(64, 37);
    sim.runUntil(() -> committed() == 64);

    assertThat(deadLetters()).containsExactly(bad);
    assertThat(count(DeliveryMetrics.Counter.DELIVERED)).isEqualTo(63);
    assertThat(count(DeliveryMetrics.Counter.DEAD_LETTERED)).isEqualTo(1);
    assertThat(sim.puts).hasSizeLessThanOrEqualTo(mostPuts);
    Event event = awaitEvent(Event.Type.DEAD_LETTER);
    assertThat(event.id()).isEqualTo(bad);
    assertThat(event.letter()).isEqualTo(caseOf(bad).at());
  }

  @Test
  void isolatingOnASlowSinkReturnsToTheWorkerAfterEachPut() {
    given(Ordering.KEY);
    sim.putMs = 2_000;
    sendWithOneBad(64, 37);
    for (int turn = 1; turn <= 4; turn++) {
      sim.iterate(owner());
      assertThat(sim.puts).hasSize(turn);
    }
  }

  @Test
  void aBatchIsBoundedByBytes() {
    given(settings -> settings.batchBytes = 18);
    IntStream.range(0, 6).forEach(i -> sim.send("kk", RecordKind.GOOD));
    sim.runUntil(() -> written().size() == 6);

    assertThat(sim.puts).hasSize(3);
  }

  @Test
  void aRetryIsNeverEarlyNorLateAndPassesEveryTopic() {
    RetryChain.Stage twice = new RetryChain.Stage(Duration.ofSeconds(7), 2);
    RetryChain.Stage once = new RetryChain.Stage(Duration.ofSeconds(90), 1);
    given(settings -> settings.chain = new RetryChain(List.of(twice, once)));
    RecordAddress orphan = sim.send("k", RecordKind.EARLY);
    await(orphan, DEAD);

    List<Long> times = putTimes(orphan);
    assertThat(times).hasSize(4);
    assertThat(times.get(1) - times.get(0)).isBetween(7_000L, 7_010L);
    assertThat(times.get(2) - times.get(1)).isBetween(7_000L, 7_010L);
    assertThat(times.get(3) - times.get(2)).isBetween(90_000L, 90_010L);
    assertThat(List.of(sim.kafka.end("retry-1"), sim.kafka.end("retry-2"))).containsExactly(2L, 1L);
    FailedRecord failedRecord = sim.history.deadLetters.get(0);
    assertThat(failedRecord.attempts()).isEqualTo(4);
    assertThat(failedRecord.firstFailure() - times.get(0)).isBetween(0L, 5L);
    assertThat(count(DeliveryMetrics.Counter.RETRIED)).isEqualTo(3);
  }

  @Test
  void withNoDelaysARetryVerdictGoesStraightToTheDlq() {
    given(settings -> settings.chain = SimulationSettings.chain());
    RecordAddress orphan = sim.send("k", RecordKind.EARLY);
    await(orphan, DEAD);

    assertThat(sim.history.retryTopicRecords).isEmpty();
  }

  @Test
  void blockingRetriesComeFirstAndKeepLaterRecordsWaiting() {
    given(settings -> settings.blockingRetries = 2);
    RecordAddress r0 = sim.send("a", RecordKind.EARLY);
    sim.runUntil(() -> !sim.puts.isEmpty());
    RecordAddress r1 = sim.send("b", RecordKind.GOOD);
    await(r0, RETRYING);

    List<Long> times = putTimes(r0);
    assertThat(times).hasSize(3);
    assertThat(times.get(2) - times.get(0)).isBetween(200L, 210L);
    assertThat(putTimes(r1)).allMatch(time -> time > times.get(2));
  }

  @Test
  void aPausedConnectorDeliversNoRetry() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.paused = true;
    sim.database.accept(r0);
    sim.runFor(60_000);
    assertThat(written()).isEmpty();

    sim.paused = false;
    awaitClosed(r0);
    assertThat(written()).containsExactly(r0);
  }

  @Test
  void aDropRuleSkipsTheRecordAndSaysSo() {
    given(Ordering.STRICT);
    RecordAddress unwanted = sim.send("k", RecordKind.UNWANTED);
    awaitDelivered(sim.send("k", RecordKind.GOOD));

    assertThat(awaitEvent(Event.Type.DROPPED).id()).isEqualTo(unwanted);
    assertThat(count(DeliveryMetrics.Counter.DROPPED)).isEqualTo(1);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aFailRuleStopsTheTaskBeforeTheRecordIsCommitted() {
    given(Ordering.KEY);
    RecordAddress before = sim.send("a", RecordKind.GOOD);
    RecordAddress fatal = sim.send("b", RecordKind.GOOD);
    sim.database.forcedErrors.put(
        fatal, FakeDatabase.classifiedError(Verdict.FAIL, ClassifiedError.Trait.NONE, "x"));
    sim.runUntil(() -> !sim.history.taskFailures.isEmpty());

    assertThat(sim.history.taskFailures.get(0)).hasMessageContaining(fatal + " failed");
    assertThat(written()).containsExactly(before);
    assertThat(committed()).isLessThanOrEqualTo(fatal.offset());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDuplicateKeyIsMarkedWhenAnEarlierBatchMayHaveWrittenIt(boolean earlierFailure) {
    given(settings -> settings.sink = SinkKind.PARTIAL);
    if (earlierFailure) {
      sim.send("a", RecordKind.BAD);
    }
    RecordAddress duplicate = sim.send("b", RecordKind.GOOD);
    sim.database.forcedErrors.put(
        duplicate,
        FakeDatabase.classifiedError(
            Verdict.DEAD_LETTER, ClassifiedError.Trait.DUPLICATE_KEY, "23505"));
    await(duplicate, DEAD);

    assertThat(sim.kafka.failedRecords.get(caseOf(duplicate).at()).maybeDelivered())
        .isEqualTo(earlierFailure);
  }

  @Test
  void aCleanRunWritesNothingButCheckpoints() {
    given(Ordering.KEY);
    long before = sim.kafka.end(FakeKafka.JOURNAL);
    IntStream.range(0, 300).forEach(i -> sim.send("k" + i, RecordKind.GOOD));
    sim.runFor(300_000);

    assertThat(committed()).isEqualTo(300);
    assertThat(sim.puts).hasSize(3);
    assertThat(sim.kafka.end(FakeKafka.JOURNAL)).isEqualTo(before + 1);
    assertThat(sim.kafka.events).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "2, 60", "2, 120", "3, 1", "3, 60", "3, 120", "4, 60"})
  void everyPartitionsDueCasesAreFetchedWhileOlderCasesKeepFailing(int count, long batchBytes) {
    List<TopicPartition> partitions =
        IntStream.range(0, count).mapToObj(i -> new TopicPartition("orders", i)).toList();
    given(
        settings -> {
          settings.partitions = partitions;
          settings.batchBytes = batchBytes;
          settings.chain = SimulationSettings.chain(30_000);
          settings.holdBackoffMax = settings.holdBackoff;
        });
    List<RecordAddress> failing = new ArrayList<>();
    List<RecordAddress> recovering = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      for (int i = 0; i <= 12; i++) {
        (i < 12 ? failing : recovering)
            .add(sim.send(partition, "key-" + i, "row", RecordKind.EARLY, Long.MAX_VALUE));
      }
    }
    recovering.forEach(origin -> await(origin, RETRYING));

    failing.forEach(origin -> sim.database.expect(origin, RecordKind.HELD_BY_RULE, 0));
    recovering.forEach(sim.database::accept);

    assertThat(awaitDelivered(recovering)).isLessThan(60_000);
    assertThat(deadLetters()).isEmpty();
  }
}
