package io.sidetrack.connect.notify;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What one receiver has yet to accept. The task's thread adds to it and a sender's takes from it.
 *
 * <p>It stays small however long the receiver is down, since events only add to a digest's counts.
 * So the task never has to stop reading, and the other receivers never wait.
 */
final class PendingNotifications {
  /** Beyond this, the oldest unsent starts and ends of holds are counted in a digest instead. */
  static final int MAX_UNSENT_HOLD_EVENTS = 20;

  private record DigestKey(TopicPartition partition, String connector) {}

  private record OpenDigest(Digest digest, long dueAt) {}

  private record HoldScope(DigestKey key, int task, @Nullable String topic) {}

  private record HoldChange(
      EventCategory category,
      long since,
      Event.@Nullable Cause cause,
      @Nullable RecordAddress record) {}

  private final Duration digestWindow;
  private final Duration digestInterval;
  private final Map<DigestKey, OpenDigest> openDigests = new LinkedHashMap<>();
  private final Map<DigestKey, Long> nextDigestAllowedAt = new HashMap<>();
  private final Deque<NotifiableEvent> holdEvents = new ArrayDeque<>();
  private final Map<HoldScope, HoldChange> lastHoldChanges = new HashMap<>();
  private @Nullable Notification digestToSend;

  /**
   * @param window how long a digest gathers after its first event
   * @param interval the least time between two digests about one connector
   */
  PendingNotifications(Duration digestWindow, Duration digestInterval) {
    this.digestWindow = digestWindow;
    this.digestInterval = digestInterval;
  }

  synchronized void add(NotifiableEvent notifiable, long now) {
    if (!notifiable.category().isHold()) {
      addToDigest(notifiable, now);
    } else if (rememberHoldChange(notifiable)) {
      holdEvents.add(notifiable);
      if (holdEvents.size() > MAX_UNSENT_HOLD_EVENTS) {
        addToDigest(holdEvents.remove(), now);
      }
    }
  }

  /** The notice to send now, if any. It stays here, unchanged, until it is {@link #markSent}. */
  synchronized @Nullable Notification nextDue(long now) {
    NotifiableEvent hold = holdEvents.peek();
    if (hold != null) {
      return new Digest(hold).toNotification(true);
    }
    if (digestToSend == null) {
      digestToSend = closeFirstDueDigest(now);
    }
    return digestToSend;
  }

  synchronized void markSent(Notification notification) {
    if (notification.isHoldAlert()) {
      holdEvents.removeIf(hold -> hold.position().equals(notification.firstEvent()));
    } else if (notification.equals(digestToSend)) {
      digestToSend = null;
    }
  }

  /** The offset of the partition's first event that is still here, or {@code Long.MAX_VALUE}. */
  synchronized long firstUnsentOffset(TopicPartition partition) {
    long first = Long.MAX_VALUE;
    if (digestToSend != null && digestToSend.firstEvent().topicPartition().equals(partition)) {
      first = digestToSend.firstEvent().offset();
    }
    for (NotifiableEvent hold : holdEvents) {
      if (hold.position().topicPartition().equals(partition)) {
        first = Math.min(first, hold.position().offset());
      }
    }
    for (Map.Entry<DigestKey, OpenDigest> entry : openDigests.entrySet()) {
      if (entry.getKey().partition().equals(partition)) {
        first = Math.min(first, entry.getValue().digest().firstOffset());
      }
    }
    return first;
  }

  /** Drops what came from these partitions. It was not committed, so their next owner reads it. */
  synchronized void dropPartitions(Collection<TopicPartition> partitions) {
    openDigests.keySet().removeIf(key -> partitions.contains(key.partition()));
    holdEvents.removeIf(hold -> partitions.contains(hold.position().topicPartition()));
    lastHoldChanges.keySet().removeIf(scope -> partitions.contains(scope.key().partition()));
    if (digestToSend != null && partitions.contains(digestToSend.firstEvent().topicPartition())) {
      digestToSend = null;
    }
  }

  private void addToDigest(NotifiableEvent notifiable, long now) {
    DigestKey key = digestKeyOf(notifiable);
    OpenDigest open = openDigests.get(key);
    if (open == null) {
      long dueAt =
          Math.max(now + digestWindow.toMillis(), nextDigestAllowedAt.getOrDefault(key, now));
      openDigests.put(key, new OpenDigest(new Digest(notifiable), dueAt));
    } else {
      open.digest().add(notifiable);
    }
  }

  private @Nullable Notification closeFirstDueDigest(long now) {
    for (Map.Entry<DigestKey, OpenDigest> entry : openDigests.entrySet()) {
      if (entry.getValue().dueAt() <= now) {
        Notification notification = entry.getValue().digest().toNotification(false);
        nextDigestAllowedAt.put(entry.getKey(), now + digestInterval.toMillis());
        openDigests.remove(entry.getKey());
        return notification;
      }
    }
    return null;
  }

  /** False for the repeat, after a crash, of a hold's start or end. */
  private boolean rememberHoldChange(NotifiableEvent hold) {
    Event event = hold.event();
    HoldChange change =
        new HoldChange(
            hold.category(),
            requireNonNullElse(event.since(), event.time()),
            event.cause(),
            event.id());
    return !change.equals(
        lastHoldChanges.put(new HoldScope(digestKeyOf(hold), event.task(), event.topic()), change));
  }

  private static DigestKey digestKeyOf(NotifiableEvent notifiable) {
    return new DigestKey(notifiable.position().topicPartition(), notifiable.event().connector());
  }
}
