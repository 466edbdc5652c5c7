package io.sidetrack.connect.notify;

import static io.sidetrack.connect.notify.NotifySamples.CHECK;
import static io.sidetrack.connect.notify.NotifySamples.at;
import static io.sidetrack.connect.notify.NotifySamples.dead;
import static io.sidetrack.connect.notify.NotifySamples.holdBegan;
import static io.sidetrack.connect.notify.NotifySamples.holdEnded;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.event.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Pending notifications and their sender, on a clock that the test moves. */
class PendingNotificationsTest {
  private static final TopicPartition EVENTS = new TopicPartition("events", 0);
  private static final long ALL_SENT = Long.MAX_VALUE;

  private final PendingNotifications pending =
      new PendingNotifications(Duration.ofSeconds(60), Duration.ofSeconds(900));
  private final List<Notification> accepted = new ArrayList<>();
  private final List<Long> refusedAt = new ArrayList<>();
  private long second;
  private long offset;
  private Duration refusal;
  private final NotificationSender sender =
      new NotificationSender(pending, this::receive, () -> second * 1000);

  @Test
  void aDigestWaitsForItsWindowAndTheNextForTheInterval() {
    add(dead("orders", 0, CHECK));
    runUntil(59);
    assertThat(accepted).isEmpty();
    assertThat(pending.firstUnsentOffset(EVENTS)).isZero();

    runUntil(60);
    assertThat(accepted).hasSize(1);
    assertThat(pending.firstUnsentOffset(EVENTS)).isEqualTo(ALL_SENT);

    add(dead("orders", 1, CHECK));
    runUntil(959);
    assertThat(accepted).hasSize(1);
    runUntil(960);
    assertThat(accepted).hasSize(2);
  }

  @Test
  void aHoldGoesAtOnceAndTheCommitStaysBehindTheDigest() {
    add(dead("orders", 0, CHECK), holdBegan(1), holdEnded(1));
    sender.sendDue();

    assertThat(accepted)
        .map(notification -> notification.groups().get(0).category())
        .containsExactly(EventCategory.HOLD_BEGAN, EventCategory.HOLD_ENDED);
    assertThat(pending.firstUnsentOffset(EVENTS)).isZero();
  }

  @Test
  void backsOffUpToAMinute() {
    refusal = Duration.ZERO;
    add(holdBegan(1));
    runUntil(200);

    assertThat(refusedAt).containsExactly(0L, 1L, 3L, 7L, 15L, 31L, 63L, 123L, 183L);
    assertThat(sender.isFailing()).isTrue();
    assertThat(pending.firstUnsentOffset(EVENTS)).isZero();
  }

  @Test
  void waitsAsLongAsTheReceiverAsks() {
    refusal = Duration.ofSeconds(300);
    add(holdBegan(1));
    runUntil(0);
    refusal = null;
    add(holdEnded(1));

    runUntil(299);
    assertThat(accepted).isEmpty();
    runUntil(300);
    assertThat(accepted).hasSize(2);
    assertThat(sender.isFailing()).isFalse();
  }

  @Test
  void aLongOutageOfTheReceiverLosesNoCount() {
    refusal = Duration.ZERO;
    for (int i = 0; i < 100; i++) {
      add(dead("orders", i, CHECK), holdBegan(i), holdEnded(i));
      runUntil(second + 30);
    }
    assertThat(pending.firstUnsentOffset(EVENTS)).isZero();
    refusal = null;
    runUntil(second + 2000);

    assertThat(accepted)
        .filteredOn(Notification::isHoldAlert)
        .hasSize(PendingNotifications.MAX_UNSENT_HOLD_EVENTS);
    assertThat(
            List.of(EventCategory.DEAD_LETTER, EventCategory.HOLD_BEGAN, EventCategory.HOLD_ENDED))
        .allSatisfy(category -> assertThat(told(category)).isEqualTo(100));
    assertThat(pending.firstUnsentOffset(EVENTS)).isEqualTo(ALL_SENT);
  }

  @Test
  void aRevokedPartitionIsLeftToItsNextOwner() {
    add(dead("orders", 0, CHECK), holdBegan(1));
    pending.dropPartitions(List.of(EVENTS));
    runUntil(100);
    assertThat(accepted).isEmpty();

    add(holdBegan(1));
    runUntil(101);
    assertThat(accepted).hasSize(1);
  }

  private long told(EventCategory category) {
    return accepted.stream()
        .flatMap(notification -> notification.groups().stream())
        .filter(item -> item.category() == category)
        .mapToLong(Notification.EventGroup::count)
        .sum();
  }

  private void add(Event... events) {
    for (Event event : events) {
      pending.add(at(offset++, event), second * 1000);
    }
  }

  private void runUntil(long last) {
    sender.sendDue();
    while (second < last) {
      second++;
      sender.sendDue();
    }
  }

  private void receive(Notification notification) throws NotificationChannel.NotSentException {
    if (refusal != null) {
      refusedAt.add(second);
      throw new NotificationChannel.NotSentException("it is down", refusal);
    }
    accepted.add(notification);
  }
}
