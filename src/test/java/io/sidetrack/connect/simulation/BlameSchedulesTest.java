package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.delivery.port.RetryChain;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.verdict.Judgement;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Isolation, verdicts and the retry chain. */
class BlameSchedulesTest extends Script {
  private Address sendWithOneBad(int count, int badAt) {
    IntStream.range(0, count)
        .forEach(i -> world.send("k" + i, i == badAt ? Nature.BAD : Nature.GOOD));
    return new Address(World.ORDERS, badAt);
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
    Address bad = sendWithOneBad(64, 37);
    world.runUntil(() -> committed() == 64);

    assertThat(deadLetters()).containsExactly(bad);
    assertThat(count(DeliveryMetrics.Counter.DELIVERED)).isEqualTo(63);
    assertThat(count(DeliveryMetrics.Counter.DEAD_LETTERED)).isEqualTo(1);
    assertThat(world.puts).hasSizeLessThanOrEqualTo(mostPuts);
    Event event = awaitEvent(Event.Type.DEAD_LETTER);
    assertThat(event.id()).isEqualTo(bad);
    assertThat(event.letter()).isEqualTo(caseOf(bad).at());
  }

  @Test
  void isolatingOnASlowSinkReturnsToTheWorkerAfterEachPut() {
    given(Ordering.KEY);
    world.putMs = 2_000;
    sendWithOneBad(64, 37);
    for (int turn = 1; turn <= 4; turn++) {
      world.iterate(owner());
      assertThat(world.puts).hasSize(turn);
    }
  }

  @Test
  void aWindowIsBoundedByBytes() {
    given(settings -> settings.windowBytes = 18);
    IntStream.range(0, 6).forEach(i -> world.send("kk", Nature.GOOD));
    world.runUntil(() -> written().size() == 6);

    assertThat(world.puts).hasSize(3);
  }

  @Test
  void aRetryIsNeverEarlyNorLateAndPassesEveryTopic() {
    RetryChain.Stage twice = new RetryChain.Stage(Duration.ofSeconds(7), 2);
    RetryChain.Stage once = new RetryChain.Stage(Duration.ofSeconds(90), 1);
    given(settings -> settings.chain = new RetryChain(List.of(twice, once)));
    Address orphan = world.send("k", Nature.EARLY);
    await(orphan, DEAD);

    List<Long> times = putTimes(orphan);
    assertThat(times).hasSize(4);
    assertThat(times.get(1) - times.get(0)).isBetween(7_000L, 7_010L);
    assertThat(times.get(2) - times.get(1)).isBetween(7_000L, 7_010L);
    assertThat(times.get(3) - times.get(2)).isBetween(90_000L, 90_010L);
    assertThat(List.of(world.kafka.end("retry-1"), world.kafka.end("retry-2")))
        .containsExactly(2L, 1L);
    Letter letter = world.history.deadLetters.get(0);
    assertThat(letter.attempts()).isEqualTo(4);
    assertThat(letter.firstFailure() - times.get(0)).isBetween(0L, 5L);
    assertThat(count(DeliveryMetrics.Counter.RETRIED)).isEqualTo(3);
  }

  @Test
  void withNoDelaysARetryVerdictGoesStraightToTheDlq() {
    given(settings -> settings.chain = Settings.chain());
    Address orphan = world.send("k", Nature.EARLY);
    await(orphan, DEAD);

    assertThat(world.history.retryLetters).isEmpty();
  }

  @Test
  void blockingRetriesComeFirstAndKeepTheLineWaiting() {
    given(settings -> settings.blockingRetries = 2);
    Address r0 = world.send("a", Nature.EARLY);
    world.runUntil(() -> !world.puts.isEmpty());
    Address r1 = world.send("b", Nature.GOOD);
    await(r0, RETRYING);

    List<Long> times = putTimes(r0);
    assertThat(times).hasSize(3);
    assertThat(times.get(2) - times.get(0)).isBetween(200L, 210L);
    assertThat(putTimes(r1)).allMatch(time -> time > times.get(2));
  }

  @Test
  void aPausedConnectorDeliversNoRetry() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.paused = true;
    world.database.accept(r0);
    world.runFor(60_000);
    assertThat(written()).isEmpty();

    world.paused = false;
    awaitClosed(r0);
    assertThat(written()).containsExactly(r0);
  }

  @Test
  void aDropRuleSkipsTheRecordAndSaysSo() {
    given(Ordering.STRICT);
    Address unwanted = world.send("k", Nature.UNWANTED);
    awaitDelivered(world.send("k", Nature.GOOD));

    assertThat(awaitEvent(Event.Type.DROPPED).id()).isEqualTo(unwanted);
    assertThat(count(DeliveryMetrics.Counter.DROPPED)).isEqualTo(1);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aFailRuleStopsTheTaskBeforeTheRecordIsCommitted() {
    given(Ordering.KEY);
    Address before = world.send("a", Nature.GOOD);
    Address fatal = world.send("b", Nature.GOOD);
    world.database.forced.put(fatal, Database.judgement(Verdict.FAIL, Judgement.Trait.NONE, "x"));
    world.runUntil(() -> !world.history.taskFailures.isEmpty());

    assertThat(world.history.taskFailures.get(0)).hasMessageContaining(fatal + " failed");
    assertThat(written()).containsExactly(before);
    assertThat(committed()).isLessThanOrEqualTo(fatal.offset());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDuplicateKeyIsMarkedWhenAnEarlierWindowMayHaveWrittenIt(boolean earlierFailure) {
    given(settings -> settings.sink = SinkKind.PARTIAL);
    world.send("a", earlierFailure ? Nature.BAD : Nature.GOOD);
    Address duplicate = world.send("b", Nature.GOOD);
    world.database.forced.put(
        duplicate, Database.judgement(Verdict.DEAD_LETTER, Judgement.Trait.DUPLICATE_KEY, "23505"));
    await(duplicate, DEAD);

    assertThat(world.kafka.letters.get(caseOf(duplicate).at()).maybeDelivered())
        .isEqualTo(earlierFailure);
  }

  @Test
  void aCleanRunWritesNothingButCheckpoints() {
    given(Ordering.KEY);
    long before = world.kafka.end(FakeKafka.JOURNAL);
    IntStream.range(0, 300).forEach(i -> world.send("k" + i, Nature.GOOD));
    world.runFor(300_000);

    assertThat(committed()).isEqualTo(300);
    assertThat(world.puts).hasSize(3);
    assertThat(world.kafka.end(FakeKafka.JOURNAL)).isEqualTo(before + 1);
    assertThat(world.kafka.events).isEmpty();
  }
}
