package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Long runs of failures, with good records behind them or with none. */
class FailureRunSchedulesTest extends ScriptedScheduleBase {
  private List<RecordAddress> parked() {
    return sim.history.retryTopicRecords.stream()
        .filter(failedRecord -> failedRecord.attempts() == 0)
        .map(FailedRecord::origin)
        .toList();
  }

  @Test
  void aRunIsParkedUntriedAndEndsInTheDlq() {
    given(Ordering.KEY);
    sendMany(100, RecordKind.GOOD);
    List<RecordAddress> run = sendMany(200, RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(100, RecordKind.GOOD));
    assertThat(deadLetters()).isEmpty();
    sim.runUntil(() -> committed() == 400);
    sim.stopConnector();

    sim.runUntil(() -> deadLetters().size() == run.size());
    assertThat(parked()).isEqualTo(run.subList(1, run.size()));
    assertThat(deadLetters()).containsExactlyInAnyOrderElementsOf(run);
  }

  @ParameterizedTest
  @CsvSource({"BAD_UNKNOWN, 15000", "TOO_SLOW, 15000", "BAD, 30000", "EARLY, 60000"})
  void theRecordsBehindFiveThousandFailuresDoNotWaitForThem(RecordKind kind, long withinMs) {
    given(
        settings -> {
          settings.useProductDefaults();
          settings.encoded = false;
        });
    sim.putMs = 150;
    sendMany(5_000, kind);

    assertThat(awaitDelivered(sendMany(10, RecordKind.GOOD))).isLessThan(withinMs);
  }

  @Test
  void aPartitionOfBadRecordsDoesNotStarveAnother() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(
        settings -> {
          settings.useProductDefaults();
          settings.partitions = List.of(Simulation.ORDERS, second);
        });
    sim.putMs = 150;
    sendMany(2_000, RecordKind.STRAY_FIELD);
    List<RecordAddress> good =
        IntStream.range(0, 1_000)
            .mapToObj(i -> sim.send(second, "k" + i, "row", RecordKind.GOOD, 0))
            .toList();

    assertThat(awaitDelivered(good)).isLessThan(15_000);
  }

  @Test
  void aParkedRecordThatMeetsAnotherErrorIsInDoubtLikeAnyOther() {
    given(Ordering.KEY);
    List<RecordAddress> run = sendMany(40, RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(5, RecordKind.GOOD));
    sim.database.setOutage(Outage.UNKNOWN);
    await(run.get(39), RETRYING);
    sim.runFor(60_000);

    assertThat(deadLetters()).doesNotContain(run.get(39));
  }

  @Test
  void aLongOutageDoesNotUseUpTheDayOfARunThatFollowsIt() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.OVERLOAD);
    sendMany(50, RecordKind.DEAD_SHARD);
    List<RecordAddress> good = sendMany(10, RecordKind.GOOD);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.advanceClock(Duration.ofHours(25).toMillis());
    sim.database.setOutage(Outage.NONE);
    awaitDelivered(good);
    sim.runFor(60_000);

    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRecordOfTheSameBatchProvesNothingOfTheRunBeforeIt() {
    given(settings -> settings.sink = SinkKind.REPORTING);
    List<RecordAddress> run = sendMany(19, RecordKind.STRAY_FIELD);
    awaitDelivered(sendMany(1, RecordKind.GOOD));
    sim.runFor(120_000);

    assertThat(deadLetters()).containsExactly(run.get(0));
  }

  @Test
  void byDefaultAFloodGoesOnToTheDlq() {
    given(Ordering.KEY);
    sendMany(400, RecordKind.BAD);
    sim.runUntil(() -> committed() == 400);

    assertThat(deadLetters()).hasSize(400);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
    assertThat(events(Event.Type.FLOOD)).hasSize(1);
  }

  @Test
  void aHeldFloodCostsAHundredDeadLettersEvenAcrossARestart() {
    given(settings -> settings.flood = FloodAction.HOLD);
    List<RecordAddress> records = sendMany(400, RecordKind.BAD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).id()).isEqualTo(records.get(100));
    sim.runFor(10_000);
    sim.stopConnector();
    sim.runFor(60_000);
    assertThat(deadLetters()).isEqualTo(records.subList(0, 100));

    records.forEach(record -> sim.database.expect(record, RecordKind.GOOD, 0));
    awaitDelivered(records.subList(100, 400));
    assertThat(deadLetters()).hasSize(100);
  }

  @Test
  void aHeldFloodEndsWhenALaterRecordLands() {
    given(settings -> settings.flood = FloodAction.HOLD);
    sendMany(400, RecordKind.BAD);
    awaitEvent(Event.Type.HOLD_BEGAN);

    awaitDelivered(sendMany(1, RecordKind.GOOD));
    sim.runUntil(() -> deadLetters().size() == 400 && journalledHold() == null);
  }

  @Test
  void aFloodOfACodeThatMayBeAnOutageIsHeldWhateverTheSetting() {
    given(Ordering.KEY);
    ClassifiedError http400 =
        new ClassifiedError(
            Verdict.DEAD_LETTER,
            ClassifiedError.Trait.NONE,
            Ambiguity.REPEATABLE,
            Failure.of("400", "Refused"),
            "");
    List<RecordAddress> records = sendMany(300, RecordKind.GOOD);
    records.forEach(record -> sim.database.forcedErrors.put(record, http400));
    sim.runFor(60_000);

    assertThat(deadLetters()).hasSize(100);
    assertThat(journalledHold().record()).isEqualTo(records.get(100));
  }

  @Test
  void aFloodThatTheConverterRefusesIsNeverHeld() {
    given(settings -> settings.flood = FloodAction.HOLD);
    sendMany(300, RecordKind.UNDECODABLE);
    sim.runUntil(() -> committed() == 300);

    assertThat(deadLetters()).hasSize(300);
  }
}
