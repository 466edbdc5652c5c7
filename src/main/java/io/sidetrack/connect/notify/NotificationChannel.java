package io.sidetrack.connect.notify;

import java.time.Duration;

/**
 * A way to reach one receiver: a webhook or an e-mail address. Its {@code toString} names it in the
 * log, so it must contain no secret.
 */
interface NotificationChannel {
  /** Sends the notification, and returns once the receiver has accepted it. */
  void send(Notification notification) throws NotSentException, InterruptedException;

  /**
   * The receiver did not accept a notification. The message is logged, so it contains no secret.
   */
  final class NotSentException extends Exception {
    private static final long serialVersionUID = 1L;

    private final Duration retryAfter;

    NotSentException(String message, Duration retryAfter) {
      super(message);
      this.retryAfter = retryAfter;
    }

    /** Returns how long the receiver asked the sender to wait, or zero if it did not ask. */
    Duration retryAfter() {
      return retryAfter;
    }
  }
}
