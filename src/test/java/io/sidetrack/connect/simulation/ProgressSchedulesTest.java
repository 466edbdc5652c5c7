package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Progress shows in Kafka long before the worker's own commit, which comes once a minute. */
class ProgressSchedulesTest extends ScriptedScheduleBase {
  @Test
  void theFirstMoveAfterAQuietTimeIsCommittedAtOnce() {
    given(Ordering.KEY);
    sendAndAwaitCommit();
    long second = sendAndAwaitCommit();
    sim.runFor(1_000);

    assertThat(second).isBetween(14_000L, 15_100L);
    assertThat(sendAndAwaitCommit()).isLessThan(500);
  }

  @Test
  void aBusyTaskWritesOneCheckpointInEachInterval() {
    given(Ordering.KEY);
    long before = sim.kafka.end(FakeKafka.JOURNAL);
    for (long until = sim.now() + 50_000; sim.now() < until; sim.runFor(500)) {
      sendMany(1, RecordKind.GOOD);
    }

    assertThat(sim.kafka.end(FakeKafka.JOURNAL) - before).isEqualTo(4);
  }

  @Test
  void anIdlePartitionWritesNothing() {
    given(settings -> settings.partitions = List.of(Simulation.ORDERS, Simulation.REFUNDS));
    sendAndAwaitCommit();
    long before = sim.kafka.end(FakeKafka.JOURNAL);
    sim.runFor(200_000);

    assertThat(sim.kafka.end(FakeKafka.JOURNAL)).isEqualTo(before);
    assertThat(sim.kafka.validJournal.progress.get(Simulation.REFUNDS).lastDeliveryAt()).isZero();
  }

  @Test
  void aRetryIsCheckpointedAlthoughThePositionStays() {
    given(Ordering.KEY);
    RecordAddress early = sim.send("a", RecordKind.EARLY);
    await(early, OpenCase.State.RETRYING);
    sim.runUntil(() -> committed() == 1);
    sim.database.accept(early);
    awaitDelivered(early);
    long deliveredAt = sim.now();
    sim.runFor(15_100);

    assertThat(checkpoint().lastDeliveryAt()).isBetween(deliveredAt - 300, deliveredAt);
    assertThat(checkpoint().confirmedAt()).isEqualTo(checkpoint().lastDeliveryAt());
  }

  @Test
  void theTimeOfTheLastDeliveryOutlivesARestart() {
    given(Ordering.KEY);
    sendAndAwaitCommit();
    long deliveredAt = checkpoint().lastDeliveryAt();
    sim.crash(owner());
    sim.runFor(20_000);

    assertThat(checkpoint().lastDeliveryAt()).isPositive().isEqualTo(deliveredAt);
  }

  private JournalEntry.Progress checkpoint() {
    return sim.kafka.validJournal.progress.get(Simulation.ORDERS);
  }

  /** Returns the milliseconds from the sending of a good record until its commit. */
  private long sendAndAwaitCommit() {
    long sentAt = sim.now();
    RecordAddress record = sim.send("key", RecordKind.GOOD);
    sim.runUntil(() -> committed() > record.offset());
    return sim.now() - sentAt;
  }
}
