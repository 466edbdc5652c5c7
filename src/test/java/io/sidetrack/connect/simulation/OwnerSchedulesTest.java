package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.DEAD;
import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static io.sidetrack.connect.letter.OpenCase.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The schedules behind former owners, gaps, the limit and the topics' rules. */
class OwnerSchedulesTest extends Script {
  private void restartOnACompactedJournal() {
    world.runFor(1_000);
    world.kafka.compactBelow(Long.MAX_VALUE);
    world.crash(owner());
    world.runFor(10_000);
  }

  @Test
  void aStalledTasksCaseDoesNotBringBackADeliveredRecord() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    owner().stalled = true;
    world.runUntil(() -> !putTimes(r0).isEmpty());
    Task zombie = expelOwner();
    world.database.accept(r0);
    Address r1 = world.send("k", Nature.GOOD);
    awaitDelivered(r1);
    world.runUntil(() -> committed() == 2);

    zombie.stalled = false;
    haunt(zombie);
    restartOnACompactedJournal();

    assertThat(world.history.retryLetters).extracting(Letter::origin).contains(r0);
    assertThat(written()).containsExactly(r0, r1);
  }

  @Test
  void aStalledTasksLateClaimCountsForNothing() {
    given(Ordering.KEY);
    world.stop();
    world.assign();
    Task zombie = expelOwner();
    Address r0 = dead("a");

    zombie.deaf = false;
    haunt(zombie);
    Address r1 = dead("b");

    assertThat(world.kafka.journal.values())
        .filteredOn(JournalEntry.Claim.class::isInstance)
        .hasSize(3);
    assertThat(world.kafka.journal.values())
        .filteredOn(JournalEntry.Fence.class::isInstance)
        .hasSize(2);
    assertThat(deadLetters()).containsExactly(r0, r1);
  }

  @Test
  void aStalledTaskCannotUndoADiscard() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.runUntil(() -> committed() == 1);
    Task zombie = expelOwner();
    zombie.stalled = true;
    world.runUntil(
        () -> {
          world.iterate(zombie);
          return putTimes(r0).size() == 3;
        });
    await(r0, DEAD);
    world.operator.discard(r0);
    awaitClosed(r0);

    zombie.stalled = false;
    haunt(zombie);
    world.crash(zombie);
    world.crash(owner());
    world.database.accept(r0);
    restartOnACompactedJournal();

    assertThat(putTimes(r0)).as("the zombie tried it too").hasSize(4);
    assertThat(written()).isEmpty();
    assertThat(count(DeliveryMetrics.Counter.DISCARDED)).isZero();
  }

  @Test
  void aFormerOwnerThatReadsOfItsSuccessorStops() {
    given(Ordering.KEY);
    Task zombie = expelOwner();
    dead("k");
    zombie.deaf = false;
    haunt(zombie);
    world.send("k", Nature.GOOD);
    haunt(zombie);

    assertThat(written()).isEmpty();
    assertThat(zombie.delivery.paused()).containsExactly(World.ORDERS);
  }

  @Test
  void aClaimThatNeverShowsInTheGroupIsALoudHold() {
    given(Ordering.KEY);
    world.stop();
    world.assign();
    owner().zombie = true;

    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).detail()).contains("bootstrap.servers");
  }

  @Test
  void afterTheSinkRanUnwrappedEveryCaseIsDeadOvertakenAndInTheDlq() {
    withACrashAtEveryStep(
        arm -> {
          given(settings -> settings.chain = Settings.chain(60_000));
          Address dead = dead("a");
          Address retrying = world.send("b", Nature.EARLY);
          Address waiting = world.send("b", Nature.GOOD);
          await(waiting, WAITING);
          world.stop();
          world.send("a", Nature.GOOD);
          world.operator.runUnwrapped(World.ORDERS);

          arm.run();
          world.runUntil(() -> world.kafka.truth.progress.get(World.ORDERS).offset() == 4);

          assertThat(world.kafka.truth.cases.values())
              .hasSize(3)
              .allMatch(open -> open.state() == DEAD && open.overtaken())
              .allMatch(open -> open.at().topic().equals(FakeKafka.DLQ));
          assertThat(deadLetters()).containsExactly(dead, retrying, waiting);
          assertThat(world.kafka.letters.get(caseOf(waiting).at()).failure().code())
              .isEqualTo("gap");
        });
  }

  @Test
  void aCrashBeforeTheFirstCommitIsNoGap() {
    withACrashAtEveryStep(
        arm -> {
          given(Ordering.KEY);
          arm.run();
          Address r0 = world.send("k", Nature.EARLY);
          world.runUntil(() -> committed() == 1);
          world.database.accept(r0);
          awaitClosed(r0);

          assertThat(deadLetters()).isEmpty();
        });
  }

  @Test
  void turningOrderOnIsAGap() {
    given(Ordering.NONE);
    Address r0 = dead("k");
    world.stop();
    world.settings.ordering = Ordering.KEY;

    world.runUntil(() -> caseOf(r0).overtaken());
    assertThat(world.history.deadLetters).hasSize(1);
  }

  @Test
  void casesOfARecreatedTopicGoToTheDlqAndAreArchived() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.stop();
    world.kafka.topicId = "second";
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
          Stream.of("a", "b", "c").forEach(key -> world.send(key, Nature.EARLY));
          Address good = world.send("d", Nature.GOOD);
          world.runUntil(() -> committed() == 4);

          assertThat(written()).containsOnly(good);
        });
  }

  @Test
  void atTheLimitTheOldestDeadCaseIsArchived() {
    given(settings -> settings.caseLimit = 3);
    Address oldest = dead("a");
    Address second = dead("b");
    dead("c");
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
    Address r0 = dead("k");
    Address r1 = world.send("k", Nature.GOOD);
    assertThat(awaitEvent(Event.Type.HOLD_BEGAN).cause().code()).isEqualTo("case-limit");
    world.runFor(10_000);
    assertThat(written()).isEmpty();
    assertThat(owner().delivery.paused()).containsExactly(World.ORDERS);

    world.operator.correct(r0);
    awaitDelivered(r1);
    assertThat(written()).containsExactly(r0, r1);
    awaitEvent(Event.Type.HOLD_ENDED);
  }

  @Test
  void aNotedRequestOutlivesTheLetterThatItAnswers() {
    given(Ordering.KEY);
    world.kafka.refusing.add(FakeKafka.GROUP);
    Address r0 = world.send("k", Nature.BAD);
    await(r0, DEAD);
    world.operator.correct(r0);
    world.runUntil(() -> caseOf(r0).note() != null);
    world.kafka.trim(FakeKafka.DLQ, 1);
    world.elapse(Duration.ofDays(2).toMillis());
    world.kafka.refusing.clear();
    awaitClosed(r0);

    assertThat(outcomesOf(r0)).containsExactly(Event.Outcome.DELIVERED);
  }

  @Test
  void aCaseWhoseBytesAreGoneExpiresAndFreesItsKey() {
    given(Ordering.STRICT);
    Address dead = dead("a");
    Address retrying = world.send("b", Nature.EARLY);
    await(retrying, RETRYING);
    Address behind = world.send("a", Nature.GOOD);
    await(behind, WAITING);
    world.kafka.trim(FakeKafka.DLQ, 1);
    world.kafka.trim(FakeKafka.RETRY_1, 1);
    awaitClosed(behind);

    assertThat(outcomesOf(dead)).containsExactly(Event.Outcome.EXPIRED);
    assertThat(outcomesOf(retrying)).containsExactly(Event.Outcome.EXPIRED);
    assertThat(written()).containsExactly(behind);
  }

  @Test
  void anotherRecordsLetterAtTheAddressIsNotDelivered() {
    given(Ordering.KEY);
    dead("a");
    Address r1 = world.send("b", Nature.EARLY);
    await(r1, RETRYING);
    world.kafka.letters.put(caseOf(r1).at(), world.history.deadLetters.get(0));
    awaitClosed(r1);

    assertThat(outcomesOf(r1)).containsExactly(Event.Outcome.EXPIRED);
  }
}
