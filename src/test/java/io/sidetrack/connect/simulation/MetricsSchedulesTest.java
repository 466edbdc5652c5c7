package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The gauges of a task's progress stay true while nothing moves. */
class MetricsSchedulesTest extends ScriptedScheduleBase {
  private static final long TWO_QUERIES_MS = 25_000;

  @BeforeEach
  void deliverOneRecord() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("k", RecordKind.GOOD));
  }

  @ParameterizedTest
  @ValueSource(strings = {"paused", "holding", "blocked"})
  void theLagGrowsWhileTheTaskIsStuck(String how) {
    long deliveredAt = sim.now();
    sim.paused = how.equals("paused");
    sim.database.setOutage(how.equals("holding") ? Outage.CONNECTION : Outage.NONE);
    sim.callMs = how.equals("blocked") ? 100_000 : 0;
    sendMany(3, RecordKind.GOOD);
    sim.runFor(TWO_QUERIES_MS);
    List<RecordAddress> later = sendMany(4, RecordKind.GOOD);
    sim.runFor(TWO_QUERIES_MS);
    assertThat(gauges().lag()).isEqualTo(7);
    assertThat(gauges().deliveredAt()).isBetween(deliveredAt - 300, deliveredAt);

    sim.paused = false;
    sim.database.setOutage(Outage.NONE);
    sim.callMs = 0;
    awaitDelivered(later);
    sim.runFor(500);
    assertThat(gauges().lag()).isZero();
  }

  @Test
  void neitherRecordsThatAreSetAsideNorTransactionMarkersAreLag() {
    sendDeadLetter("bad");
    sim.kafka.trailingMarkers = 1;
    sim.runUntil(() -> gauges().lag() == 1);
    sim.runFor(TWO_QUERIES_MS);
    assertThat(gauges().lag()).isZero();

    sim.kafka.trailingMarkers = 101;
    sim.runFor(4 * TWO_QUERIES_MS);
    assertThat(gauges().lag()).isEqualTo(100);
  }

  @Test
  void aLagQueryThatFailsCausesNoHold() {
    sim.kafka.refusing.add(FakeKafka.SOURCES);
    sim.runFor(TWO_QUERIES_MS);
    awaitDelivered(sim.send("k", RecordKind.GOOD));

    assertThat(gauges().holdingSince()).isZero();
    assertThat(sim.kafka.events).isEmpty();
  }

  @Test
  void theTimeInTheSinkGrowsDuringACallAndNotAfterIt() {
    sim.callMs = 60_000;
    RecordAddress record = sim.send("k", RecordKind.GOOD);
    sim.runFor(30_000);
    assertThat(owner().metrics.sinkTimeMs(sim.now())).isBetween(29_000L, 31_000L);

    awaitDelivered(record);
    sim.runFor(30_000);
    assertThat(owner().metrics.sinkTimeMs(sim.now())).isBetween(60_000L, 60_100L);
  }

  @Test
  void aReplayIsPendingUntilItIsCarriedOutAndIsCountedIfItFails() {
    sim.kafka.refusing.add(FakeKafka.GROUP);
    RecordAddress bad = sim.send("bad", RecordKind.BAD);
    sim.runUntil(() -> caseOf(bad) != null);
    JournalContents.Slot slot = new JournalContents.Slot(Simulation.ORDERS, bad.offset());
    sim.operator.send(sim.operator.request(OperatorRequest.Action.REPLAY, slot, false, false));
    sim.runUntil(() -> gauges().pendingRequests() == 1);
    assertThat(count(DeliveryMetrics.Counter.REPLAYED)).isZero();

    sim.kafka.refusing.clear();
    sim.runUntil(() -> count(DeliveryMetrics.Counter.REPLAY_DEAD_LETTERED) == 1);
    sim.runFor(500);
    assertThat(count(DeliveryMetrics.Counter.REPLAYED)).isEqualTo(1);
    assertThat(gauges().pendingRequests()).isZero();
  }

  private DeliveryMetrics.Snapshot gauges() {
    return owner().metrics.snapshot();
  }
}
