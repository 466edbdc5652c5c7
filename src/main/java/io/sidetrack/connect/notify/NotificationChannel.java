package io.sidetrack.connect.notify;

import java.time.Duration;

/** A webhook or a mailbox. Its {@code toString} names it in the log, and holds no secret. */
interface NotificationChannel {
  /** Returns once the receiver has accepted the notice. */
  void send(Notification notification) throws NotSentException, InterruptedException;

  /** Why a notice was not accepted. The message holds no secret. */
  final class NotSentException extends Exception {
    private static final long serialVersionUID = 1L;

    private final Duration retryAfter;

    NotSentException(String message, Duration retryAfter) {
      super(message);
      this.retryAfter = retryAfter;
    }

    /** The wait that the receiver asked for, or zero. */
    Duration retryAfter() {
      return retryAfter;
    }
  }
}
