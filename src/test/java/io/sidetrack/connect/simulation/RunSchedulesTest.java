package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Judgement.Ambiguity;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Long runs of failures, with good records behind them or with none. */
class RunSchedulesTest extends Script {
  private List<Address> parked() {
    return world.history.retryLetters.stream()
        .filter(letter -> letter.attempts() == 0)
        .map(Letter::origin)
        .toList();
  }

  @Test
  void aRunIsParkedUntriedAndEndsInTheDlq() {
    given(Ordering.KEY);
    sendMany(100, Nature.GOOD);
    List<Address> run = sendMany(200, Nature.STRAY_FIELD);
    awaitDelivered(sendMany(100, Nature.GOOD));
    assertThat(deadLetters()).isEmpty();
    world.runUntil(() -> committed() == 400);
    world.stop();

    world.runUntil(() -> deadLetters().size() == run.size());
    assertThat(parked()).isEqualTo(run.subList(1, run.size()));
    assertThat(deadLetters()).containsExactlyInAnyOrderElementsOf(run);
  }

  @ParameterizedTest
  @CsvSource({"BAD_UNKNOWN, 15000", "TOO_SLOW, 15000", "BAD, 30000", "EARLY, 60000"})
  void theRecordsBehindFiveThousandFailuresDoNotWaitForThem(Nature nature, long withinMs) {
    given(
        settings -> {
          settings.useProductDefaults();
          settings.encoded = false;
        });
    world.putMs = 150;
    sendMany(5_000, nature);

    assertThat(awaitDelivered(sendMany(10, Nature.GOOD))).isLessThan(withinMs);
  }

  @Test
  void aPartitionOfBadRecordsDoesNotStarveAnother() {
    TopicPartition second = new TopicPartition("orders", 1);
    given(
        settings -> {
          settings.useProductDefaults();
          settings.partitions = List.of(World.ORDERS, second);
        });
    world.putMs = 150;
    sendMany(2_000, Nature.STRAY_FIELD);
    List<Address> good =
        IntStream.range(0, 1_000)
            .mapToObj(i -> world.send(second, "k" + i, "row", Nature.GOOD, 0))
            .toList();

    assertThat(awaitDelivered(good)).isLessThan(15_000);
  }

  @Test
  void aParkedRecordThatMeetsAnotherErrorIsInDoubtLikeAnyOther() {
    given(Ordering.KEY);
    List<Address> run = sendMany(40, Nature.STRAY_FIELD);
    awaitDelivered(sendMany(5, Nature.GOOD));
    world.database.outage(Outage.UNKNOWN);
    await(run.get(39), RETRYING);
    world.runFor(60_000);

    assertThat(deadLetters()).doesNotContain(run.get(39));
  }

  @Test
  void aLongOutageDoesNotUseUpTheDayOfARunThatFollowsIt() {
    given(Ordering.KEY);
    world.database.outage(Outage.OVERLOAD);
    sendMany(50, Nature.DEAD_SHARD);
    List<Address> good = sendMany(10, Nature.GOOD);
    awaitEvent(Event.Type.HOLD_BEGAN);
    world.elapse(Duration.ofHours(25).toMillis());
    world.database.outage(Outage.NONE);
    awaitDelivered(good);
    world.runFor(60_000);

    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aRecordOfTheSameBatchProvesNothingOfTheRunBeforeIt() {
    given(settings -> settings.sink = SinkKind.REPORTING);
    List<Address> run = sendMany(19, Nature.STRAY_FIELD);
    awaitDelivered(sendMany(1, Nature.GOOD));
    world.runFor(120_000);

    assertThat(deadLetters()).containsExactly(run.get(0));
  }

  @Test
  void byDefaultAFloodGoesOnToTheDlq() {
    given(Ordering.KEY);
    sendMany(400, Nature.BAD);
    world.runUntil(() -> committed() == 400);

    assertThat(deadLetters()).hasSize(400);
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
    assertThat(events(Event.Type.FLOOD)).hasSize(1);
  }

  @Test
  void aHeldFloodCostsAHundredDeadLettersEvenAcrossARestart() {
    given(settings -> settings.flood = FloodAction.HOLD);
    List<Address> records = sendMany(400, Nature.BAD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).id()).isEqualTo(records.get(100));
    world.runFor(10_000);
    world.stop();
    world.runFor(60_000);
    assertThat(deadLetters()).isEqualTo(records.subList(0, 100));

    records.forEach(record -> world.database.expect(record, Nature.GOOD, 0));
    awaitDelivered(records.subList(100, 400));
    assertThat(deadLetters()).hasSize(100);
  }

  @Test
  void aHeldFloodEndsWhenALaterRecordLands() {
    given(settings -> settings.flood = FloodAction.HOLD);
    sendMany(400, Nature.BAD);
    awaitEvent(Event.Type.HOLD_BEGAN);

    awaitDelivered(sendMany(1, Nature.GOOD));
    world.runUntil(() -> deadLetters().size() == 400 && shownHold() == null);
  }

  @Test
  void aFloodOfACodeThatMayBeAnOutageIsHeldWhateverTheSetting() {
    given(Ordering.KEY);
    Judgement http400 =
        new Judgement(
            Verdict.DEAD_LETTER,
            Judgement.Trait.NONE,
            Ambiguity.REPEATABLE,
            Failure.of("400", "Refused"),
            "");
    List<Address> records = sendMany(300, Nature.GOOD);
    records.forEach(record -> world.database.forced.put(record, http400));
    world.runFor(60_000);

    assertThat(deadLetters()).hasSize(100);
    assertThat(shownHold().record()).isEqualTo(records.get(100));
  }

  @Test
  void aFloodThatTheConverterRefusesIsNeverHeld() {
    given(settings -> settings.flood = FloodAction.HOLD);
    sendMany(300, Nature.UNDECODABLE);
    world.runUntil(() -> committed() == 300);

    assertThat(deadLetters()).hasSize(300);
  }
}
