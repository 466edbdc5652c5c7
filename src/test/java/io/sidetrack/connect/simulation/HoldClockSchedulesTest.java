package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.Address;
import java.time.Duration;
import java.util.Iterator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code sidetrack.outage.timeout} counts from when records stopped moving, whatever happens since.
 */
class HoldClockSchedulesTest extends Script {
  private static final long TIMEOUT_MS = 30_000;

  private long start;

  @BeforeEach
  void startWithATimeout() {
    given(settings -> settings.outageTimeout = Duration.ofMillis(TIMEOUT_MS));
    start = world.now();
  }

  private boolean hasFailed() {
    return !world.history.taskFailures.isEmpty();
  }

  private void assertTimesOutDespite(Runnable disturbance) {
    while (!hasFailed() && world.now() - start < 2 * TIMEOUT_MS) {
      long next = world.now() + 4_000;
      world.runUntil(() -> hasFailed() || world.now() >= next);
      if (!hasFailed()) {
        disturbance.run();
      }
    }
    assertThat(world.history.taskFailures).hasSize(1);
    assertThat(world.now() - start).isBetween(TIMEOUT_MS, TIMEOUT_MS + 1_000);
  }

  private void rebalanceEagerly() {
    world.revoke(owner(), owner().partitions());
  }

  @Test
  void theClockGoesOnWhenTheScopeChanges() {
    world.database.outage(Outage.CONNECTION);
    sendMany(5, Nature.GOOD);
    Iterator<Outage> outages =
        Stream.iterate(
                Outage.MISSING_TABLE,
                last -> last == Outage.CONNECTION ? Outage.MISSING_TABLE : Outage.CONNECTION)
            .iterator();

    assertTimesOutDespite(() -> world.database.outage(outages.next()));
  }

  @ParameterizedTest
  @EnumSource(names = {"CONNECTION", "MISSING_TABLE"})
  void andAtAnEagerRebalance(Outage outage) {
    world.database.outage(outage);
    sendMany(5, Nature.GOOD);

    assertTimesOutDespite(this::rebalanceEagerly);
  }

  @Test
  void andWhenThePartitionMovesToAnotherTask() {
    world.database.outage(Outage.CONNECTION);
    sendMany(5, Nature.GOOD);

    assertTimesOutDespite(world::stop);
  }

  @ParameterizedTest
  @ValueSource(strings = {FakeKafka.DLQ, FakeKafka.JOURNAL})
  void andWhileKafkaRefusesAWrite(String topic) {
    world.kafka.refusing.add(topic);
    world.send("bad", Nature.BAD);
    sendMany(5, Nature.GOOD);

    assertTimesOutDespite(this::rebalanceEagerly);
  }

  @Test
  void aTaskThatIsRestartedAfterTheTimeoutGetsAllOfItAgain() {
    world.database.outage(Outage.CONNECTION);
    sendMany(5, Nature.GOOD);
    world.runUntil(this::hasFailed);
    world.history.taskFailures.clear();
    start = world.now();

    assertTimesOutDespite(() -> {});
  }

  @Test
  void aNewOutageAfterADeliveryHasANewClock() {
    world.database.outage(Outage.CONNECTION);
    Address first = world.send("k", Nature.GOOD);
    world.runFor(TIMEOUT_MS - 5_000);
    rebalanceEagerly();
    world.database.outage(Outage.NONE);
    awaitDelivered(first);
    world.database.outage(Outage.CONNECTION);
    world.send("k", Nature.GOOD);
    start = world.now();

    assertTimesOutDespite(() -> {});
  }
}
