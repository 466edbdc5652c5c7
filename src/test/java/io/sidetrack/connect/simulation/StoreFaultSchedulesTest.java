package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes that Kafka refuses in part, and topics that are deleted under open cases. */
class StoreFaultSchedulesTest extends ScriptedScheduleBase {
  private void runFor(Duration time) {
    long end = sim.now() + time.toMillis();
    sim.runUntil(() -> sim.now() >= end);
  }

  @Test
  void aRefusedDeadLetterCausesNoCopiesOfItsNeighbours() {
    given(Ordering.KEY);
    List<RecordAddress> bad = sendMany(3, RecordKind.BAD);
    sim.kafka.tooLarge =
        record ->
            record instanceof StateStore.OutgoingRecord outgoing
                && outgoing.failedRecord().origin().equals(bad.get(2));
    runFor(Duration.ofMinutes(1));

    assertThat(sim.history.deadLetters).map(FailedRecord::origin).isEqualTo(bad.subList(0, 2));
    assertThat(committed()).isLessThanOrEqualTo(bad.get(2).offset());

    sim.kafka.tooLarge = record -> false;
    await(bad.get(2), DEAD);

    assertThat(sim.history.deadLetters).map(FailedRecord::origin).isEqualTo(bad);
    assertThat(bad).map(id -> sim.kafka.failedRecords.get(caseOf(id).at()).origin()).isEqualTo(bad);
    assertPromisesKept();
  }

  @Test
  void aRefusedEventCausesNoCopiesOfEarlierEvents() {
    given(Ordering.KEY);
    List<RecordAddress> bad = sendMany(3, RecordKind.BAD);
    sim.kafka.tooLarge = record -> record instanceof Event event && bad.get(2).equals(event.id());
    runFor(Duration.ofMinutes(1));
    sim.kafka.tooLarge = record -> false;
    await(bad.get(2), DEAD);

    assertThat(events(Event.Type.DEAD_LETTER)).map(Event::id).isEqualTo(bad);
  }

  @Test
  void aRefusedJournalEntryCausesNoCopiesOfEarlierEntries() {
    given(Ordering.KEY);
    List<RecordAddress> bad = sendMany(3, RecordKind.BAD);
    sim.kafka.tooLarge =
        record -> record instanceof JournalEntry.CaseEntry c && c.slot() == bad.get(2).offset();
    runFor(Duration.ofMinutes(1));
    sim.kafka.tooLarge = record -> false;
    await(bad.get(2), DEAD);

    assertThat(sim.kafka.journal.values())
        .filteredOn(JournalEntry.CaseEntry.class::isInstance)
        .hasSize(3);
  }

  @ParameterizedTest
  @CsvSource({"0, false", "3, false", "0, true", "3, true"})
  void theCasesOfARecreatedDlqExpireAndLaterOnesStay(int later, boolean newOwner) {
    given(Ordering.KEY);
    List<RecordAddress> old = List.of(sendDeadLetter("a"), sendDeadLetter("b"));
    runFor(Duration.ofMinutes(1));
    sim.kafka.recreate(FakeKafka.DLQ);
    List<RecordAddress> fresh = sendMany(later, RecordKind.BAD);
    fresh.forEach(id -> await(id, DEAD));
    if (newOwner) {
      sim.crashAfter(1);
    }
    old.forEach(this::awaitClosed);
    runFor(Duration.ofMinutes(2));

    assertThat(old).map(this::outcomesOf).containsOnly(List.of(Event.Outcome.EXPIRED));
    assertThat(fresh).map(this::caseOf).doesNotContainNull();
  }

  @Test
  void aRecordThatWaitsInARecreatedRetryTopicExpires() {
    given(Ordering.STRICT);
    RecordAddress dead = sendDeadLetter("a");
    RecordAddress behind = sim.send("a", RecordKind.GOOD);
    await(behind, OpenCase.State.WAITING);
    sim.kafka.recreate(FakeKafka.RETRY_1);
    awaitClosed(behind);

    assertThat(outcomesOf(behind)).containsExactly(Event.Outcome.EXPIRED);
    assertThat(caseOf(dead)).isNotNull();
  }
}
