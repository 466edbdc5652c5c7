package io.sidetrack.connect.notify;

import io.sidetrack.connect.text.Quoting;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The events that one channel has not accepted yet. The task's thread adds events, and the
 * channel's {@link NotificationSender} takes notifications from another thread.
 *
 * <p>The start or end of a hold that {@link OutageTracker} has passed on is due at once, as an
 * alert of its own. Every other event goes into a {@link Digest} for its connector and its
 * partition of the events topic. An event stays here until {@link #markSent}, and {@link
 * #firstUnsentOffset} keeps the task from committing past it.
 *
 * <p>Memory use stays small however long the channel is down, because events only add to a digest's
 * counts. The task therefore never has to stop reading, and other channels never wait.
 */
final class PendingNotifications {
  private static final Logger log = LoggerFactory.getLogger(PendingNotifications.class);

  /** When more hold events than this are unsent, the oldest are counted in a digest instead. */
  static final int MAX_UNSENT_HOLD_EVENTS = 20;

  private record DigestKey(TopicPartition partition, String connector) {}

  private record OpenDigest(Digest digest, long dueAt) {}

  private final Duration digestWindow;
  private final Duration digestInterval;
  private final Map<DigestKey, OpenDigest> openDigests = new LinkedHashMap<>();
  private final Map<DigestKey, Long> nextDigestAllowedAt = new HashMap<>();
  private final Deque<NotifiableEvent> holdEvents = new ArrayDeque<>();

  /**
   * The digest that is being sent, if any. It takes no more events, so that every attempt sends the
   * same notification.
   */
  private @Nullable Notification digestToSend;

  /**
   * @param digestWindow how long a digest collects events after its first event
   * @param digestInterval the shortest time between two digests about one connector
   */
  PendingNotifications(Duration digestWindow, Duration digestInterval) {
    this.digestWindow = digestWindow;
    this.digestInterval = digestInterval;
  }

  synchronized void add(NotifiableEvent notifiable, long now) {
    if (notifiable.category().isHold()) {
      addHoldAlert(notifiable, now);
    } else {
      addToDigest(notifiable, now);
    }
  }

  /**
   * Returns the notification to send now, or null if none is due. Hold alerts come before digests.
   * The notification stays pending, unchanged, until {@link #markSent}.
   */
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

  /**
   * Returns the offset of the partition's first unsent event, or {@code Long.MAX_VALUE} if there is
   * none.
   */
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

  /**
   * Drops the events of revoked partitions. They were not committed, so the partitions' next owner
   * reads them again.
   */
  synchronized void dropPartitions(Collection<TopicPartition> partitions) {
    openDigests.keySet().removeIf(key -> partitions.contains(key.partition()));
    holdEvents.removeIf(hold -> partitions.contains(hold.position().topicPartition()));
    if (digestToSend != null && partitions.contains(digestToSend.firstEvent().topicPartition())) {
      digestToSend = null;
    }
  }

  private void addHoldAlert(NotifiableEvent hold, long now) {
    log.debug("Event {} is due at once, as a hold alert", hold.position());
    holdEvents.add(hold);
    if (holdEvents.size() > MAX_UNSENT_HOLD_EVENTS) {
      NotifiableEvent oldest = holdEvents.remove();
      log.debug(
          "Moving event {} to a digest: more than {} hold alerts are unsent",
          oldest.position(),
          MAX_UNSENT_HOLD_EVENTS);
      addToDigest(oldest, now);
    }
  }

  private void addToDigest(NotifiableEvent notifiable, long now) {
    DigestKey key = digestKeyOf(notifiable);
    OpenDigest open = openDigests.get(key);
    if (open == null) {
      long dueAt =
          Math.max(now + digestWindow.toMillis(), nextDigestAllowedAt.getOrDefault(key, now));
      log.debug(
          "Event {} starts a digest about connector {}, due in {} ms because of {}",
          notifiable.position(),
          Quoting.forLog(key.connector()),
          dueAt - now,
          dueAt > now + digestWindow.toMillis()
              ? NotifyConfig.DIGEST_INTERVAL
              : NotifyConfig.DIGEST_WINDOW);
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
        log.debug(
            "Digest {} about connector {} is due, with {} groups of events",
            notification.id(),
            Quoting.forLog(notification.connector()),
            notification.groups().size());
        return notification;
      }
    }
    return null;
  }

  private static DigestKey digestKeyOf(NotifiableEvent notifiable) {
    return new DigestKey(notifiable.position().topicPartition(), notifiable.event().connector());
  }
}
