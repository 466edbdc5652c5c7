package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A crash may repeat a dead letter or an event, but an orderly handover of a partition must not.
 */
class HandoverSchedulesTest extends ScriptedScheduleBase {
  enum Handover {
    REBALANCE,
    STOP,
    CONSUMER_GOES_BACK
  }

  private void handOver(Handover how) {
    switch (how) {
      case REBALANCE -> sim.revoke(owner(), owner().partitions());
      case STOP -> sim.stopConnector();
      case CONSUMER_GOES_BACK -> owner().resetToBeginning(Simulation.ORDERS);
    }
  }

  /**
   * Runs until the DLQ has a dead letter for which no event or journal entry has been written yet.
   */
  private void awaitAHalfWrittenDeadLetter() {
    sim.runUntil(() -> !sim.history.deadLetters.isEmpty());
    assertThat(events(Event.Type.DEAD_LETTER)).isEmpty();
  }

  private void assertDeadLetteredOnce(RecordAddress origin) {
    sim.runFor(10_000);
    assertThat(sim.history.deadLetters).map(FailedRecord::origin).containsExactly(origin);
    assertThat(events(Event.Type.DEAD_LETTER)).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void aBadRecordIsDeadLetteredOnce(Handover how) {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.BAD);
    awaitAHalfWrittenDeadLetter();

    handOver(how);

    assertDeadLetteredOnce(r0);
    assertPromisesKept();
  }

  @ParameterizedTest
  @EnumSource
  void theCaseOfARecreatedTopicIsDeadLetteredOnce(Handover how) {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.stopConnector();
    sim.database.accept(r0);
    sim.kafka.topicId = "second";
    awaitAHalfWrittenDeadLetter();

    handOver(how);

    assertDeadLetteredOnce(r0);
    assertThat(events(Event.Type.CLOSED))
        .map(Event::outcome)
        .containsExactly(Event.Outcome.ARCHIVED);
  }

  @Test
  void aGapThatIsHalfSettledKeepsWhatItHasDone() {
    given(settings -> settings.batchRecords = 1);
    List<RecordAddress> all =
        Stream.of("a", "b", "c", "d").map(key -> sim.send(key, RecordKind.EARLY)).toList();
    await(all.get(3), RETRYING);
    sim.stopConnector();
    sim.kafka.topicId = "second";
    awaitAHalfWrittenDeadLetter();

    handOver(Handover.REBALANCE);
    awaitClosed(all.get(3));

    assertThat(sim.history.deadLetters).map(FailedRecord::origin).isEqualTo(all);
  }

  @Test
  void goingBackToARecordPastTheLastCheckpointIsNoGap() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    sim.runUntil(() -> committed() == 1);
    RecordAddress r1 = sim.send("a", RecordKind.GOOD);
    RecordAddress r2 = sim.send("b", RecordKind.GOOD);
    awaitDelivered(r2);
    assertThat(committed()).isEqualTo(1);
    sim.kafka.sources.get(Simulation.ORDERS).headMap(r2.offset()).clear();

    handOver(Handover.CONSUMER_GOES_BACK);
    sim.runUntil(() -> written().size() == 3);

    assertThat(written()).containsExactly(r1, r2, r2);
    assertThat(caseOf(r0).state()).isEqualTo(RETRYING);
  }

  @Test
  void aConsumerThatGoesBackWaitsForAJournalThatRefuses() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.BAD);
    awaitAHalfWrittenDeadLetter();
    sim.kafka.refusing.add(FakeKafka.JOURNAL);

    handOver(Handover.CONSUMER_GOES_BACK);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.runFor(60_000);
    sim.kafka.refusing.clear();
    sim.runFor(60_000);

    assertDeadLetteredOnce(r0);
    assertPromisesKept();
  }
}
