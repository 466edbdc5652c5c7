package io.sidetrack.connect.notify;

import static io.sidetrack.connect.letter.event.HoldEvents.ENDED_BY_FAILURE;
import static io.sidetrack.connect.letter.event.HoldEvents.HANDED_OVER;
import static io.sidetrack.connect.letter.event.HoldEvents.SCOPE_CHANGED;
import static io.sidetrack.connect.letter.event.HoldEvents.TASK_FAILED;
import static io.sidetrack.connect.letter.event.HoldEvents.TASK_GONE;
import static io.sidetrack.connect.notify.NotifySamples.NOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.event.HoldEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The notices that a route gets for the events of several tasks, on a clock that a test moves. */
class OutageTrackerTest {
  private static final TopicPartition EVENTS = new TopicPartition("events", 0);
  private static final String RECOVERED = "the sink answers again";
  private static final String BEGAN = "task 0 is holding";

  /** One task's hold. It is of the whole sink if it has no topic. */
  private record Hold(int task, String topic, String code, RecordAddress record, long since) {}

  private final NotificationFormatter formatter =
      new NotificationFormatter(new CommandHints("", ""));
  private final List<NotifiableEvent> topic = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();
  private Predicate<Event> routed = event -> true;
  private OutageTracker tracker = newTracker();
  private long now = NOON;

  @Test
  void threeTasksWithDifferentErrorsAndScopesMakeTwoNotices() {
    Hold first = begin(0, null, "57P01");
    pass(3);
    Hold second = begin(1, null, "08001");
    Hold third = beginAt(2, "orders", "57014", 7);
    pass(60);
    assertThat(notices).containsExactly(BEGAN);

    end(first, RECOVERED);
    pass(25);
    end(third, RECOVERED);
    pass(25);
    assertThat(notices).hasSize(1);
    end(second, RECOVERED);
    pass(600);
    assertThat(notices).containsExactly(BEGAN, "task 1 is no longer holding, after 1m53s");
  }

  @Test
  void aChangeOfScopeAndABlockedCallAreNoNews() {
    Hold narrow = begin(0, "orders", "57014");
    pass(90);
    end(narrow, SCOPE_CHANGED);
    Hold whole = begin(new Hold(0, null, "08001", null, narrow.since()));
    pass(20);
    Hold blocked = begin(0, null, HoldEvents.BLOCKED);
    pass(20);
    end(blocked, "the sink's call has returned");
    pass(20);
    end(whole, RECOVERED);
    pass(600);

    assertThat(notices)
        .containsExactly(
            "task 0 is holding orders", "task 0 is no longer holding orders, after 2m30s");
  }

  @Test
  void aRestartInALongOutageIsNoNews() {
    Hold before = begin(0, null, "08001");
    pass(3600);
    end(before, HANDED_OVER);
    pass(100);
    Hold after = begin(new Hold(1, null, "28P01", null, before.since()));
    pass(600);
    assertThat(notices).containsExactly(BEGAN);

    end(after, RECOVERED);
    pass(10);
    assertThat(notices).hasSize(2);
  }

  @Test
  void anOutageThatNobodyTakesOverEndsLater() {
    end(begin(0, null, "08001"), HANDED_OVER);
    pass(119);
    assertThat(notices).hasSize(1);
    pass(1);
    assertThat(notices).hasSize(2);
  }

  @Test
  void theNextOwnerEndsEveryHoldOfAKilledTask() {
    Hold survivor = begin(0, null, "08001");
    Hold killed = begin(1, null, "08001");
    begin(1, "orders", "08001");
    pass(45);
    end(killed, TASK_GONE);
    end(survivor, RECOVERED);
    pass(600);

    assertThat(notices).containsExactly(BEGAN, "task 0 is no longer holding, after 45s");
  }

  @Test
  void aKilledTasksSuccessorKeepsItsHoldWhenTheEndComesLate() {
    Hold hold = begin(0, null, "08001");
    pass(45);
    long assignedAt = now;
    pass(1);
    begin(hold);
    add(event(Event.Type.HOLD_ENDED, hold, assignedAt).detail(TASK_GONE));
    pass(600);

    assertThat(notices).containsExactly(BEGAN);
  }

  @Test
  void aHoldThatNeverEndsSilencesNoLaterOutage() {
    begin(0, null, "08001");
    pass(30);
    end(begin(0, null, "08001"), RECOVERED);
    pass(10);
    assertThat(notices).hasSize(3);

    begin(0, null, "08001");
    pass(301);
    end(begin(1, null, "08001"), RECOVERED);
    pass(10);
    assertThat(notices).hasSize(6);

    Hold recovering = begin(0, null, "08001");
    begin(1, null, "08001");
    end(recovering, RECOVERED);
    pass(30);
    end(begin(0, null, "08001"), RECOVERED);
    pass(10);
    assertThat(notices).hasSize(9);
  }

  @Test
  void aTaskThatHoldsOnAfterTheOthersIsNews() {
    Hold first = begin(0, null, "08001");
    begin(1, null, "08001");
    end(first, RECOVERED);
    pass(600);

    assertThat(notices).containsExactly(BEGAN, "task 1 is holding");
  }

  @Test
  void aTopicThatStaysHeldAfterTheOutageIsNewsEvenAcrossARestart() {
    Hold whole = begin(0, null, "08001");
    beginAt(1, "orders", "42P01", 7);
    assertThat(tracker.firstUnsentOffset(EVENTS)).isEqualTo(1);
    end(whole, RECOVERED);
    pass(60);

    assertThat(notices)
        .containsExactly(
            BEGAN,
            "task 0 is no longer holding, after 0s",
            "task 1 is holding orders at orders-1@7");
  }

  @Test
  void anotherTopicAnotherKindAndLaterTheWholeSinkAreNews() {
    begin(0, "orders", "42P01");
    begin(0, "refunds", "42P01");
    begin(0, null, HoldEvents.KAFKA);
    pass(61);
    begin(1, null, "08001");

    assertThat(notices).hasSize(4);
  }

  @Test
  void aRecordIsNamedOnceForEachErrorAndAgainAfterASkip() {
    Hold unnamed = begin(0, "orders", "42703");
    Hold named =
        begin(new Hold(0, "orders", "42703", new RecordAddress("orders", 0, 5), unnamed.since()));
    begin(named);
    beginAt(1, "orders", "42703", 9);
    beginAt(2, "orders", "57014", 3);
    pass(100);
    end(named, "the record is set aside");
    Hold next = beginAt(0, "orders", "42703", 6);
    begin(new Hold(0, "orders", "42703", new RecordAddress("orders", 0, 8), next.since()));

    assertThat(notices)
        .containsExactly(
            "task 0 is holding orders",
            "task 0 is holding orders at orders-0@5",
            "task 2 is holding orders at orders-2@3",
            "task 0 is holding orders at orders-0@6",
            "task 0 is holding orders at orders-0@8");
  }

  @Test
  void aRouteForOneTopicHearsOfItsHoldAndOfTheTrueEnd() {
    routed = event -> "orders".equals(event.topic());
    end(begin(1, null, "08001"), RECOVERED);
    begin(1, "refunds", "42P01");
    Hold narrow = begin(0, "orders", "57014");
    end(narrow, SCOPE_CHANGED);
    Hold whole = begin(new Hold(0, null, "08001", null, narrow.since()));
    pass(600);
    restartNotifier();
    pass(600);
    assertThat(notices).containsExactly("task 0 is holding orders");

    end(whole, RECOVERED);
    pass(10);
    assertThat(notices).endsWith("task 0 is no longer holding orders, after 20m").hasSize(2);
  }

  @Test
  void aNotifierThatRestartsLosesNoEnd() {
    Hold first = begin(0, null, "08001");
    Hold second = begin(1, null, "08001");
    restartNotifier();
    end(first, RECOVERED);
    end(second, RECOVERED);
    pass(5);
    restartNotifier();
    pass(10);

    assertThat(notices).containsExactly(BEGAN, "task 1 is no longer holding, after 0s");
    assertThat(tracker.firstUnsentOffset(EVENTS)).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void aNotifierThatCatchesUpTellsOutagesApart() {
    for (int i = 0; i < 3; i++) {
      end(begin(0, null, "08001"), RECOVERED);
      pass(20);
    }
    List<String> live = List.copyOf(notices);
    notices.clear();

    tracker = newTracker();
    topic.forEach(event -> tracker.add(event, now));
    pass(10);
    assertThat(notices).hasSize(6).isEqualTo(live);
  }

  @Test
  void tasksThatFailTogetherMakeOneNoticeAndTheirHoldsNoEnd() {
    List<Hold> holds = List.of(begin(0, null, "08001"), begin(1, null, "08001"));
    List<Hold> failures = new ArrayList<>();
    for (Hold hold : holds) {
      pass(20);
      end(hold, ENDED_BY_FAILURE);
      failures.add(begin(hold.task(), null, TASK_FAILED));
    }
    pass(580);
    failures.forEach(failure -> end(failure, "it has been restarted"));
    pass(10);

    assertThat(notices)
        .containsExactly(BEGAN, "task 0 has FAILED", "task 1 is no longer FAILED, after 10m");
  }

  @Test
  void aHoldThatIsAnnouncedAfterTheFirstTaskHasFailedIsNoNewOutage() {
    Hold first = begin(0, null, "28P01");
    pass(3);
    end(first, ENDED_BY_FAILURE);
    assertThat(tracker.firstUnsentOffset(EVENTS)).isEqualTo(Long.MAX_VALUE);
    end(begin(new Hold(1, null, "28P01", null, first.since())), ENDED_BY_FAILURE);
    begin(0, null, TASK_FAILED);
    begin(1, null, TASK_FAILED);
    pass(600);

    assertThat(notices).containsExactly(BEGAN, "task 0 has FAILED");
  }

  @Test
  void aFailedTaskThatIsRestartedAndHoldsAgainIsNews() {
    Hold hold = begin(0, null, "28P01");
    end(hold, ENDED_BY_FAILURE);
    end(begin(0, null, TASK_FAILED), "it has been restarted");
    pass(1);
    begin(hold);

    assertThat(notices).containsExactly(BEGAN, "task 0 has FAILED", BEGAN);
  }

  @Test
  void aLaterFailureAndAFailureAfterARestartAreNews() {
    begin(0, null, TASK_FAILED);
    pass(61);
    end(begin(1, null, TASK_FAILED), "it has been restarted");
    pass(1);
    begin(1, null, TASK_FAILED);
    pass(1);
    begin(1, null, TASK_FAILED);

    assertThat(notices).filteredOn(notice -> notice.endsWith("has FAILED")).hasSize(4);
  }

  private OutageTracker newTracker() {
    return new OutageTracker(
        event -> routed.test(event),
        notice ->
            notices.add(
                formatter.title(new Digest(notice).toNotification(true)).replace("shop: ", "")));
  }

  private void restartNotifier() {
    long committed = Math.min(topic.size(), tracker.firstUnsentOffset(EVENTS));
    tracker = newTracker();
    topic.subList((int) committed, topic.size()).forEach(event -> tracker.add(event, now));
  }

  private Hold begin(int task, String heldTopic, String code) {
    return begin(new Hold(task, heldTopic, code, null, now));
  }

  private Hold beginAt(int task, String heldTopic, String code, long offset) {
    return begin(new Hold(task, heldTopic, code, new RecordAddress(heldTopic, task, offset), now));
  }

  private Hold begin(Hold hold) {
    add(event(Event.Type.HOLD_BEGAN, hold, now));
    return hold;
  }

  private void end(Hold hold, String why) {
    add(event(Event.Type.HOLD_ENDED, hold, now).detail(why));
  }

  private static Event.Builder event(Event.Type type, Hold hold, long time) {
    Event.Builder event = Event.builder(type, time, "shop", hold.task());
    if (hold.record() != null) {
      event.about(hold.record());
    }
    return event
        .topic(hold.topic())
        .cause(NotifySamples.failure(hold.code(), "the summary"))
        .since(hold.since());
  }

  private void add(Event.Builder event) {
    NotifiableEvent notifiable = NotifySamples.at(topic.size(), event.build());
    topic.add(notifiable);
    tracker.add(notifiable, now);
  }

  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      now += 1000;
      tracker.closeQuietOutages(now);
    }
  }
}
