package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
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
class HoldClockSchedulesTest extends ScriptedScheduleBase {
  private static final long TIMEOUT_MS = 30_000;

  private long start;

  @BeforeEach
  void startWithATimeout() {
    given(settings -> settings.outageTimeout = Duration.ofMillis(TIMEOUT_MS));
    start = sim.now();
  }

  private boolean hasFailed() {
    return !sim.history.taskFailures.isEmpty();
  }

  private void assertTimesOutDespite(Runnable disturbance) {
    while (!hasFailed() && sim.now() - start < 2 * TIMEOUT_MS) {
      long next = sim.now() + 4_000;
      sim.runUntil(() -> hasFailed() || sim.now() >= next);
      if (!hasFailed()) {
        disturbance.run();
      }
    }
    assertThat(sim.history.taskFailures).hasSize(1);
    assertThat(sim.now() - start).isBetween(TIMEOUT_MS, TIMEOUT_MS + 1_000);
  }

  private void rebalanceEagerly() {
    sim.revoke(owner(), owner().partitions());
  }

  @Test
  void theClockGoesOnWhenTheScopeChanges() {
    sim.database.setOutage(Outage.CONNECTION);
    sendMany(5, RecordKind.GOOD);
    Iterator<Outage> outages =
        Stream.iterate(
                Outage.MISSING_TABLE,
                last -> last == Outage.CONNECTION ? Outage.MISSING_TABLE : Outage.CONNECTION)
            .iterator();

    assertTimesOutDespite(() -> sim.database.setOutage(outages.next()));
  }

  @ParameterizedTest
  @EnumSource(names = {"CONNECTION", "MISSING_TABLE"})
  void theClockGoesOnAtAnEagerRebalance(Outage outage) {
    sim.database.setOutage(outage);
    sendMany(5, RecordKind.GOOD);

    assertTimesOutDespite(this::rebalanceEagerly);
  }

  @Test
  void theClockGoesOnWhenThePartitionMovesToAnotherTask() {
    sim.database.setOutage(Outage.CONNECTION);
    sendMany(5, RecordKind.GOOD);

    assertTimesOutDespite(sim::stopConnector);
  }

  @ParameterizedTest
  @ValueSource(strings = {FakeKafka.DLQ, FakeKafka.JOURNAL})
  void theClockGoesOnWhileKafkaRefusesAWrite(String topic) {
    sim.kafka.refusing.add(topic);
    sim.send("bad", RecordKind.BAD);
    sendMany(5, RecordKind.GOOD);

    assertTimesOutDespite(this::rebalanceEagerly);
  }

  @Test
  void aTaskThatIsRestartedAfterTheTimeoutGetsAllOfItAgain() {
    sim.database.setOutage(Outage.CONNECTION);
    sendMany(5, RecordKind.GOOD);
    sim.runUntil(this::hasFailed);
    sim.history.taskFailures.clear();
    start = sim.now();

    assertTimesOutDespite(() -> {});
  }

  @Test
  void aNewOutageAfterADeliveryHasANewClock() {
    sim.database.setOutage(Outage.CONNECTION);
    RecordAddress first = sim.send("k", RecordKind.GOOD);
    sim.runFor(TIMEOUT_MS - 5_000);
    rebalanceEagerly();
    sim.database.setOutage(Outage.NONE);
    awaitDelivered(first);
    sim.database.setOutage(Outage.CONNECTION);
    sim.send("k", RecordKind.GOOD);
    start = sim.now();

    assertTimesOutDespite(() -> {});
  }
}
