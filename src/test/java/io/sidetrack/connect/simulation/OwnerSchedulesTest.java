package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Former owners of a partition, gaps in its offsets, the case limit, and topics that are re-created
 * or trimmed.
 */
class OwnerSchedulesTest extends ScriptedScheduleBase {
  private void restartOnACompactedJournal() {
    sim.runFor(1_000);
    sim.kafka.compactBelow(Long.MAX_VALUE);
    sim.crash(owner());
    sim.runFor(10_000);
  }

  @Test
  void aStalledTasksCaseDoesNotBringBackADeliveredRecord() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    owner().writesStalled = true;
    sim.runUntil(() -> !putTimes(r0).isEmpty());
    SimulatedTask zombie = expelOwner();
    sim.database.accept(r0);
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    awaitDelivered(r1);
    sim.runUntil(() -> committed() == 2);

    zombie.writesStalled = false;
    runZombie(zombie);
    restartOnACompactedJournal();

    assertThat(sim.history.retryTopicRecords).extracting(FailedRecord::origin).contains(r0);
    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aStalledTasksLateClaimCountsForNothing() {
    given(Ordering.KEY);
    sim.stopConnector();
    sim.assignPartitions();
    SimulatedTask zombie = expelOwner();
    RecordAddress r0 = sendDeadLetter("a");

    zombie.readsNothing = false;
    runZombie(zombie);
    RecordAddress r1 = sendDeadLetter("b");

    assertThat(sim.kafka.journal.values())
        .filteredOn(JournalEntry.Claim.class::isInstance)
        .hasSize(3);
    assertThat(sim.kafka.journal.values())
        .filteredOn(JournalEntry.Fence.class::isInstance)
        .hasSize(2);
    assertThat(deadLetters()).containsExactly(r0, r1);
  }

  @Test
  void aStalledTaskCannotUndoADiscard() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.runUntil(() -> committed() == 1);
    SimulatedTask zombie = expelOwner();
    zombie.writesStalled = true;
    sim.runUntil(
        () -> {
          sim.iterate(zombie);
          return putTimes(r0).size() == 3;
        });
    await(r0, DEAD);
    sim.operator.discard(r0);
    awaitClosed(r0);

    zombie.writesStalled = false;
    runZombie(zombie);
    sim.crash(zombie);
    sim.crash(owner());
    sim.database.accept(r0);
    restartOnACompactedJournal();

    assertThat(putTimes(r0)).as("the zombie tried it too").hasSize(4);
    assertThat(written()).isEmpty();
    assertThat(count(DeliveryMetrics.Counter.DISCARDED)).isZero();
  }

  @Test
  void aFormerOwnerThatReadsOfItsSuccessorStops() {
    given(Ordering.KEY);
    SimulatedTask zombie = expelOwner();
    sendDeadLetter("k");
    zombie.readsNothing = false;
    runZombie(zombie);
    sim.send("k", RecordKind.GOOD);
    runZombie(zombie);

    assertThat(written()).isEmpty();
    assertThat(zombie.delivery.partitionsToPause()).containsExactly(Simulation.ORDERS);
  }

  @Test
  void aClaimThatNeverShowsInTheGroupIsALoudHold() {
    given(Ordering.KEY);
    sim.stopConnector();
    sim.assignPartitions();
    owner().zombie = true;

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).detail()).contains("bootstrap.servers");
  }

  @Test
  void afterTheSinkRanUnwrappedEveryCaseIsDeadOvertakenAndInTheDlq() {
    withACrashAtEveryStep(
        arm -> {
          given(settings -> settings.chain = SimulationSettings.chain(60_000));
          RecordAddress dead = sendDeadLetter("a");
          RecordAddress retrying = sim.send("b", RecordKind.EARLY);
          RecordAddress waiting = sim.send("b", RecordKind.GOOD);
          await(waiting, WAITING);
          sim.stopConnector();
          sim.send("a", RecordKind.GOOD);
          sim.operator.runUnwrapped(Simulation.ORDERS);

          arm.run();
          sim.runUntil(() -> sim.kafka.validJournal.progress.get(Simulation.ORDERS).offset() == 4);

          assertThat(sim.kafka.validJournal.cases.values())
              .hasSize(3)
              .allMatch(open -> open.state() == DEAD && open.overtaken())
              .allMatch(open -> open.at().topic().equals(FakeKafka.DLQ));
          assertThat(deadLetters()).containsExactly(dead, retrying, waiting);
          assertThat(sim.kafka.failedRecords.get(caseOf(waiting).at()).failure().code())
              .isEqualTo("gap");
        });
  }

  @Test
  void aCrashBeforeTheFirstCommitIsNoGap() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          arm.run();
          RecordAddress r0 = sim.send("k", RecordKind.EARLY);
          sim.runUntil(() -> committed() == 1);
          sim.database.accept(r0);
          awaitClosed(r0);

          assertThat(deadLetters()).isEmpty();
        });
  }

  @Test
  void turningOrderOnIsAGap() {
    given(Ordering.NONE);
    RecordAddress r0 = sendDeadLetter("k");
    sim.stopConnector();
    sim.settings.ordering = Ordering.KEY;

    sim.runUntil(() -> caseOf(r0).overtaken());
    assertThat(sim.history.deadLetters).hasSize(1);
  }

  @Test
  void casesOfARecreatedTopicGoToTheDlqAndAreArchived() {
    given(Ordering.KEY);
    RecordAddress r0 = sim.send("k", RecordKind.EARLY);
    await(r0, RETRYING);
    sim.stopConnector();
    sim.kafka.topicId = "second";
    awaitClosed(r0);

    assertThat(deadLetters()).containsExactly(r0);
    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.ARCHIVED);
  }

  @Test
  void aCrashAtTheLimitDoesNotHoldForEver() {
    withACrashAtEveryStep(
        arm -> {
          given(settings -> settings.caseLimit = 2);
          arm.run();
          Stream.of("a", "b", "c").forEach(key -> sim.send(key, RecordKind.EARLY));
          RecordAddress good = sim.send("d", RecordKind.GOOD);
          sim.runUntil(() -> committed() == 4);

          assertThat(written()).containsOnly(good);
        });
  }

  @Test
  void atTheLimitTheOldestDeadCaseIsArchived() {
    given(settings -> settings.caseLimit = 3);
    RecordAddress oldest = sendDeadLetter("a");
    RecordAddress second = sendDeadLetter("b");
    sendDeadLetter("c");
    awaitClosed(oldest);

    assertThat(outcomesOf(oldest)).containsExactly(Event.Outcome.ARCHIVED);
    assertThat(caseOf(second)).isNotNull();
    assertThat(events(Event.Type.HOLD_BEGAN)).isEmpty();
  }

  @Test
  void aCaseThatBlocksIsNeverArchivedAndRequestsGoOn() {
    given(
        settings -> {
          settings.ordering = Ordering.STRICT;
          settings.caseLimit = 1;
        });
    RecordAddress r0 = sendDeadLetter("k");
    RecordAddress r1 = sim.send("k", RecordKind.GOOD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("case-limit");
    sim.runFor(10_000);
    assertThat(written()).isEmpty();
    assertThat(owner().delivery.partitionsToPause()).containsExactly(Simulation.ORDERS);

    sim.operator.correct(r0);
    awaitDelivered(r1);
    assertThat(written()).containsExactly(r0, r1);
    awaitEvent(Event.Type.HOLD_ENDED);
  }

  @Test
  void aNotedRequestOutlivesTheDeadLetterThatItAnswers() {
    given(Ordering.KEY);
    sim.kafka.refusing.add(FakeKafka.GROUP);
    RecordAddress r0 = sim.send("k", RecordKind.BAD);
    await(r0, DEAD);
    sim.operator.correct(r0);
    sim.runUntil(() -> caseOf(r0).note() != null);
    sim.kafka.trim(FakeKafka.DLQ, 1);
    sim.advanceClock(Duration.ofDays(2).toMillis());
    sim.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.DELIVERED);
  }

  @Test
  void aCaseWhoseBytesAreGoneExpiresAndFreesItsKey() {
    given(Ordering.STRICT);
    RecordAddress dead = sendDeadLetter("a");
    RecordAddress retrying = sim.send("b", RecordKind.EARLY);
    await(retrying, RETRYING);
    RecordAddress behind = sim.send("a", RecordKind.GOOD);
    await(behind, WAITING);
    sim.kafka.trim(FakeKafka.DLQ, 1);
    sim.kafka.trim(FakeKafka.RETRY_1, 1);
    awaitClosed(behind);

    assertThat(outcomesOf(dead)).containsExactly(Event.Outcome.EXPIRED);
    assertThat(outcomesOf(retrying)).containsExactly(Event.Outcome.EXPIRED);
    assertThat(written()).containsExactly(behind);
  }

  @Test
  void anotherRecordAtACasesPositionIsNotDelivered() {
    given(Ordering.KEY);
    sendDeadLetter("a");
    RecordAddress r1 = sim.send("b", RecordKind.EARLY);
    await(r1, RETRYING);
    sim.kafka.failedRecords.put(caseOf(r1).at(), sim.history.deadLetters.get(0));
    awaitClosed(r1);

    assertThat(outcomesOf(r1)).containsExactly(Event.Outcome.EXPIRED);
  }
}
