package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.event.Event.Type.HOLD_BEGAN;
import static io.sidetrack.connect.letter.event.Event.Type.HOLD_ENDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** A task that cannot get going says so, although no record waits. */
class StartSchedulesTest extends ScriptedScheduleBase {
  private static final long FOR_EVER = Long.MAX_VALUE;
  private static final TopicPartition MISSPELT = new TopicPartition("odrers", 0);

  @Test
  void aFailedStartIsAHoldBeforeTheFirstCheckpointAndEndsWhenTheSinkStarts() {
    givenNoTaskYet();
    sim.firstStartFailsUntil = FOR_EVER;
    sim.runFor(60_000);

    assertThat(sim.kafka.journal.values())
        .<Class<?>>map(Object::getClass)
        .containsExactly(
            JournalEntry.Claim.class,
            JournalEntry.Fence.class,
            JournalEntry.HoldEntry.class,
            JournalEntry.Checkpoint.class);
    assertThat(journalledHold().blamesTarget()).isTrue();
    assertThat(awaitEvent(HOLD_BEGAN).cause().code()).isEqualTo("28P01");
    assertThat(owner().sink.firstStartRetries).isBetween(33, 45);

    sim.firstStartFailsUntil = 0;
    sim.runUntil(() -> journalledHold() == null);
    assertThat(sim.kafka.events).extracting(Event::type).containsExactly(HOLD_BEGAN, HOLD_ENDED);
  }

  @Test
  void aSlowStartWritesNoCheckpointUntilItIsAHold() {
    givenNoTaskYet();
    sim.firstStartHangsUntil = FOR_EVER;
    RecordAddress record = sim.send("k", RecordKind.GOOD);
    sim.runFor(SimulationSettings.CONFIRM_TIMEOUT.toMillis() - 100);
    assertThat(sim.kafka.validJournal.progress).isEmpty();
    assertThat(journalledHold()).isNull();

    sim.runUntil(() -> !sim.kafka.validJournal.progress.isEmpty());
    assertThat(journalledHold().code()).isEqualTo("starting");
    sim.firstStartHangsUntil = 0;
    awaitDelivered(record);
  }

  @Test
  void aFailedStartKeepsTheClockOfTheOutageBeforeTheRestart() {
    given(settings -> settings.outageTimeout = Duration.ofSeconds(30));
    sim.database.setOutage(Outage.CONNECTION);
    sim.firstStartFailsUntil = FOR_EVER;
    sim.send("k", RecordKind.GOOD);
    long since = awaitEvent(HOLD_BEGAN).since();
    sim.runFor(20_000);
    sim.stopConnector();
    sim.runUntil(() -> !sim.history.taskFailures.isEmpty());

    assertThat(sim.now() - since).isBetween(30_000L, 30_300L);
  }

  @Test
  void aPartitionThatCannotBeClaimedIsHeldInTheJournalAndThenCleared() {
    givenNoTaskYet();
    sim.kafka.refusing.add(FakeKafka.GROUP);

    assertThat(awaitEvent(HOLD_BEGAN).cause().code()).isEqualTo(HoldEvents.KAFKA);
    sim.runUntil(() -> journalledHold() != null);
    assertThat(sim.kafka.validJournal.progress).isEmpty();

    sim.kafka.refusing.clear();
    sim.runUntil(() -> journalledHold() == null);
    assertThat(sim.kafka.events).extracting(Event::type).containsExactly(HOLD_BEGAN, HOLD_ENDED);
  }

  @Test
  void whileNothingCanBeWrittenTheCommitShowsTheHoldAndTheEventsComeLater() {
    givenNoTaskYet();
    sim.kafka.refusing.addAll(List.of(FakeKafka.JOURNAL, FakeKafka.EVENTS));
    RecordAddress record = sim.send("k", RecordKind.GOOD);
    sim.runFor(30_000);
    assertThat(sim.kafka.commits.get(Simulation.ORDERS).metadata()).isEqualTo("sidetrack:held:1");
    assertThat(committed()).isZero();

    sim.kafka.refusing.clear();
    awaitDelivered(record);
    awaitEvent(HOLD_ENDED);
    sim.runFor(10_000);
    assertThat(sim.kafka.events).extracting(Event::type).containsExactly(HOLD_BEGAN, HOLD_ENDED);
    assertThat(journalledHold()).isNull();
  }

  @Test
  void aListedTopicThatDoesNotExistIsHeldAndStopsNothingElse() {
    givenAMisspeltTopic();
    sim.runFor(60_000);
    awaitDelivered(sim.send("k", RecordKind.GOOD));
    assertThat(sim.kafka.validJournal.holds).containsOnlyKeys(MISSPELT);
    assertThat(sim.history.taskFailures).isEmpty();

    sim.kafka.missing.clear();
    assertThat(awaitEvent(HOLD_ENDED).topic()).isEqualTo(MISSPELT.topic());
    sim.runUntil(sim.kafka.validJournal.holds::isEmpty);
    assertThat(events(HOLD_BEGAN)).hasSize(1);
  }

  @Test
  void theHoldOfAMissingTopicDoesNotOutliveItsTask() {
    givenAMisspeltTopic();
    sim.stopConnector();

    assertThat(sim.kafka.validJournal.holds).isEmpty();
  }

  @Test
  void theNextOwnerAnnouncesTheEndOfAKilledTasksHold() {
    given(Ordering.KEY);
    sim.database.setOutage(Outage.CONNECTION);
    sim.send("k", RecordKind.GOOD);
    Event began = awaitEvent(HOLD_BEGAN);
    sim.runUntil(() -> journalledHold() != null);
    sim.crash(owner());
    sim.database.setOutage(Outage.NONE);
    sim.runFor(20_000);

    assertThat(events(HOLD_ENDED))
        .singleElement()
        .extracting(Event::task, Event::since, Event::detail)
        .containsExactly(began.task(), began.since(), HoldEvents.TASK_GONE);
  }

  private void givenNoTaskYet() {
    SimulationSettings settings = new SimulationSettings();
    settings.encoded = true;
    sim = new Simulation(settings, new Random(0));
  }

  private void givenAMisspeltTopic() {
    given(
        settings -> {
          settings.listedTopics = List.of("orders", MISSPELT.topic());
          settings.outageTimeout = Duration.ofSeconds(30);
        });
    sim.kafka.missing.add(MISSPELT.topic());
    assertThat(awaitEvent(HOLD_BEGAN).cause().code()).isEqualTo(HoldEvents.MISSING_TOPIC);
    sim.runUntil(() -> sim.kafka.validJournal.holds.containsKey(MISSPELT));
  }
}
