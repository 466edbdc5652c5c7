package io.sidetrack.connect.notify;

import io.sidetrack.connect.notify.NotificationChannel.NotSentException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one channel's pending notifications, with exponential back-off after a failure.
 *
 * <p>It never gives up on a notification. Even a 404 or an unknown mailbox is a mistake that
 * someone can fix, and the notification is still wanted then.
 */
final class NotificationSender {
  private static final Logger log = LoggerFactory.getLogger(NotificationSender.class);
  private static final long INITIAL_BACKOFF_MS = 1_000;
  private static final long MAX_BACKOFF_MS = 60_000;

  private final PendingNotifications pending;
  private final NotificationChannel channel;
  private final LongSupplier clock;
  private final AtomicLong sentCount = new AtomicLong();
  private final AtomicLong consecutiveFailures = new AtomicLong();
  private long nextAttemptAt;

  NotificationSender(
      PendingNotifications pending, NotificationChannel channel, LongSupplier clock) {
    this.pending = pending;
    this.channel = channel;
    this.clock = clock;
    nextAttemptAt = clock.getAsLong();
  }

  /**
   * Sends every notification that is due, unless the back-off after a failure is still running.
   * Only one thread at a time may call this method.
   */
  void sendDue() {
    while (clock.getAsLong() >= nextAttemptAt && !Thread.currentThread().isInterrupted()) {
      Notification notification = pending.nextDue(clock.getAsLong());
      if (notification == null) {
        return;
      }
      send(notification);
    }
  }

  private void send(Notification notification) {
    try {
      channel.send(notification);
      pending.markSent(notification);
      sentCount.incrementAndGet();
      consecutiveFailures.set(0);
      log.info("Sent notification {} to {}", notification.id(), channel);
    } catch (NotSentException e) {
      backOff(notification, String.valueOf(e.getMessage()), e.retryAfter());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException | LinkageError e) {
      // The exception is caught here because the executor would react to it by silently cancelling
      // all further sends to the channel.
      log.error("Sending to {} failed unexpectedly", channel, e);
      backOff(notification, e.getClass().getName(), Duration.ZERO);
    }
  }

  private void backOff(Notification notification, String reason, Duration retryAfter) {
    long backoffMs = INITIAL_BACKOFF_MS << Math.min(consecutiveFailures.getAndIncrement(), 10);
    long waitMs = Math.max(retryAfter.toMillis(), Math.min(backoffMs, MAX_BACKOFF_MS));
    nextAttemptAt = clock.getAsLong() + waitMs;
    log.warn(
        "Could not send notification {} to {}: {}. Nothing is lost, and the next try is in {} s.",
        notification.id(),
        channel,
        reason,
        waitMs / 1000);
  }

  PendingNotifications pending() {
    return pending;
  }

  long sentCount() {
    return sentCount.get();
  }

  boolean isFailing() {
    return consecutiveFailures.get() > 0;
  }
}
