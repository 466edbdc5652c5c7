package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.journal.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.journal.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.journal.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When the dead letter of a duplicate key says that the record may already be in the target. */
class MaybeDeliveredSchedulesTest extends ScriptedScheduleBase {
  private boolean isMarked(RecordAddress duplicate) {
    await(duplicate, DEAD);
    return sim.kafka.failedRecords.get(caseOf(duplicate).at()).maybeDelivered();
  }

  private void refuseAsDuplicate(RecordAddress origin) {
    sim.database.expect(origin, RecordKind.DUPLICATE, 0);
  }

  @Test
  void notOnTheFirstPut() {
    given(Ordering.KEY);

    assertThat(isMarked(sim.send("k", RecordKind.DUPLICATE))).isFalse();
  }

  @Test
  void notWhenTheSinkNamesItInItsFirstBatch() {
    given(settings -> settings.sink = SinkKind.REPORTING_ORDERED);
    List<RecordAddress> duplicates = sendMany(3, RecordKind.DUPLICATE);

    assertThat(duplicates).noneMatch(this::isMarked);
  }

  @Test
  void notAfterAFailedStart() {
    given(Ordering.KEY);
    sim.startMs = 60_000;
    RecordAddress duplicate = sim.send("k", RecordKind.DUPLICATE);
    awaitEvent(Event.Type.HOLD_BEGAN);
    sim.stopConnector();
    sim.runFor(5_000);
    sim.startMs = 0;

    assertThat(isMarked(duplicate)).isFalse();
  }

  @Test
  void notForARecordThatArrivedWhileTheConnectorWasStopped() {
    given(Ordering.KEY);
    awaitDelivered(sim.send("a", RecordKind.GOOD));
    sim.stopConnector();

    assertThat(isMarked(sim.send("k", RecordKind.DUPLICATE))).isFalse();
  }

  @Test
  void afterABatchThatFailedOnAnotherDuplicate() {
    given(settings -> settings.sink = SinkKind.PARTIAL);
    List<RecordAddress> duplicates = sendMany(2, RecordKind.DUPLICATE);

    assertThat(duplicates).allMatch(this::isMarked);
  }

  @Test
  void afterACrashButOnlyUpToTheEndOfThePartition() {
    given(Ordering.KEY);
    RecordAddress repeated = sim.send("a", RecordKind.GOOD);
    awaitDelivered(repeated);
    refuseAsDuplicate(repeated);
    sim.crash(owner());

    assertThat(isMarked(repeated)).isTrue();
    assertThat(isMarked(sim.send("b", RecordKind.DUPLICATE))).isFalse();
  }

  @Test
  void afterARebalanceThatAbandonedItsBatch() {
    given(settings -> settings.batchRecords = 1);
    sim.confirmMs = 900;
    RecordAddress abandoned = sim.send("a", RecordKind.DUPLICATE);
    RecordAddress notPut = sim.send("b", RecordKind.DUPLICATE);
    sim.runUntil(() -> !sim.puts.isEmpty());
    sim.revoke(owner(), List.of(Simulation.ORDERS));

    assertThat(isMarked(abandoned)).isTrue();
    assertThat(isMarked(notPut)).isFalse();
  }

  @Test
  void afterARewind() {
    given(Ordering.KEY);
    RecordAddress repeated = sim.send("a", RecordKind.GOOD);
    awaitDelivered(repeated);
    refuseAsDuplicate(repeated);
    sim.operator.rewind(Simulation.ORDERS, 0);

    assertThat(isMarked(repeated)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterAWaitOnlyIfItWasPutBeforeTheWait(boolean sameBatch) {
    given(settings -> settings.sink = SinkKind.PARTIAL);
    RecordAddress early = sim.send("k", RecordKind.EARLY);
    if (!sameBatch) {
      await(early, RETRYING);
    }
    RecordAddress waiting = sim.send("k", RecordKind.GOOD);
    await(waiting, WAITING);
    sim.stopConnector();
    refuseAsDuplicate(waiting);
    sim.operator.discard(early);

    assertThat(isMarked(waiting)).isEqualTo(sameBatch);
  }

  @Test
  void afterHopsThroughTheRetryTopics() {
    given(Ordering.KEY);
    RecordAddress early = sim.send("k", RecordKind.EARLY);
    sim.runUntil(() -> sim.history.retryTopicRecords.size() == 2);
    sim.database.expect(early, RecordKind.DUPLICATE, 0);

    assertThat(isMarked(early)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aReplayRemembersWhetherItsLetterWasPut(boolean inAFailedBatch) {
    given(settings -> settings.sink = SinkKind.PARTIAL);
    RecordAddress bad = sendMany(inAFailedBatch ? 2 : 1, RecordKind.BAD).get(0);
    assertThat(isMarked(bad)).as("a letter with another error").isFalse();

    sim.database.expect(bad, RecordKind.DUPLICATE, 0);
    sim.operator.replay(bad);
    sim.runUntil(() -> sim.kafka.failedRecords.get(caseOf(bad).at()).replays() == 1);

    assertThat(isMarked(bad)).isEqualTo(inAFailedBatch);
  }

  @Test
  void aReplayThatWasRequestedBeforeTheLastPutStillCountsThatPut() {
    given(Ordering.KEY);
    RecordAddress early = sim.send("k", RecordKind.EARLY);
    await(early, RETRYING);
    RecordAddress waiting = sim.send("k", RecordKind.EARLY);
    // The replay is noted, and cannot be carried out while the group takes no commit.
    sim.kafka.refusing.add(FakeKafka.GROUP);
    await(waiting, WAITING);
    sim.operator.replay(waiting);
    await(waiting, DEAD);

    refuseAsDuplicate(waiting);
    sim.kafka.refusing.clear();
    sim.runUntil(() -> sim.kafka.failedRecords.get(caseOf(waiting).at()).replays() == 1);

    assertThat(isMarked(waiting)).isTrue();
  }

  @Test
  void aCrashAtAnyStepLeavesNoRepeatUnmarked() {
    withACrashAtEveryStep(
        countSteps -> {
          given(Ordering.KEY);
          sim.stopConnector();
          RecordAddress record = sim.send("k", RecordKind.GOOD);
          countSteps.run();
          awaitDelivered(record);
          refuseAsDuplicate(record);
          sim.runUntil(() -> committed() == 1);
        });
  }
}
