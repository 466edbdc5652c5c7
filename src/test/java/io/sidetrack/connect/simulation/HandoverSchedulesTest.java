package io.sidetrack.connect.simulation;

import static io.sidetrack.connect.letter.OpenCase.State.RETRYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Letter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A crash may repeat a letter or an event. A task that lets go of a partition in order may not. */
class HandoverSchedulesTest extends Script {
  enum Handover {
    REBALANCE,
    STOP,
    CONSUMER_GOES_BACK
  }

  private void handOver(Handover how) {
    switch (how) {
      case REBALANCE -> world.revoke(owner(), owner().partitions());
      case STOP -> world.stop();
      case CONSUMER_GOES_BACK -> owner().goBack(World.ORDERS);
    }
  }

  /** Runs until the DLQ has a letter that neither the events nor the journal know of. */
  private void awaitAHalfWrittenLetter() {
    world.runUntil(() -> !world.history.deadLetters.isEmpty());
    assertThat(events(Event.Type.DEAD_LETTER)).isEmpty();
  }

  private void assertDiedOnce(Address origin) {
    world.runFor(10_000);
    assertThat(world.history.deadLetters).map(Letter::origin).containsExactly(origin);
    assertThat(events(Event.Type.DEAD_LETTER)).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void aBadRecordDiesOnce(Handover how) {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.BAD);
    awaitAHalfWrittenLetter();

    handOver(how);

    assertDiedOnce(r0);
    assertPromisesKept();
  }

  @ParameterizedTest
  @EnumSource
  void theCaseOfARecreatedTopicDiesOnce(Handover how) {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    await(r0, RETRYING);
    world.stop();
    world.database.accept(r0);
    world.kafka.topicId = "second";
    awaitAHalfWrittenLetter();

    handOver(how);

    assertDiedOnce(r0);
    assertThat(events(Event.Type.CLOSED))
        .map(Event::outcome)
        .containsExactly(Event.Outcome.ARCHIVED);
  }

  @Test
  void aGapThatIsHalfSettledKeepsWhatItHasDone() {
    given(settings -> settings.windowRecords = 1);
    List<Address> all =
        Stream.of("a", "b", "c", "d").map(key -> world.send(key, Nature.EARLY)).toList();
    await(all.get(3), RETRYING);
    world.stop();
    world.kafka.topicId = "second";
    awaitAHalfWrittenLetter();

    handOver(Handover.REBALANCE);
    awaitClosed(all.get(3));

    assertThat(world.history.deadLetters).map(Letter::origin).isEqualTo(all);
  }

  @Test
  void goingBackToARecordPastTheLastCheckpointIsNoGap() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.EARLY);
    world.runUntil(() -> committed() == 1);
    Address r1 = world.send("a", Nature.GOOD);
    Address r2 = world.send("b", Nature.GOOD);
    awaitDelivered(r2);
    assertThat(committed()).isEqualTo(1);
    world.kafka.sources.get(World.ORDERS).headMap(r2.offset()).clear();

    handOver(Handover.CONSUMER_GOES_BACK);
    world.runUntil(() -> written().size() == 3);

    assertThat(written()).containsExactly(r1, r2, r2);
    assertThat(caseOf(r0).state()).isEqualTo(RETRYING);
  }

  @Test
  void aConsumerThatGoesBackWaitsForAJournalThatRefuses() {
    given(Ordering.KEY);
    Address r0 = world.send("k", Nature.BAD);
    awaitAHalfWrittenLetter();
    world.kafka.refusing.add(FakeKafka.JOURNAL);

    handOver(Handover.CONSUMER_GOES_BACK);
    awaitEvent(Event.Type.HOLD_BEGAN);
    world.runFor(60_000);
    world.kafka.refusing.clear();
    world.runFor(60_000);

    assertDiedOnce(r0);
    assertPromisesKept();
  }
}
