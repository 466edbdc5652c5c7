package io.sidetrack.connect.notify;

import io.sidetrack.connect.notify.Receiver.NotSentException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a backlog to its receiver. It never gives up on a notice: even a 404 or an unknown mailbox
 * is a mistake that someone can mend, and the notice is still wanted then.
 */
final class Sender {
  private static final Logger log = LoggerFactory.getLogger(Sender.class);
  private static final long FIRST_WAIT_MS = 1_000;
  private static final long LONGEST_WAIT_MS = 60_000;

  private final Backlog backlog;
  private final Receiver receiver;
  private final LongSupplier clock;
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong failures = new AtomicLong();
  private long notBefore;

  Sender(Backlog backlog, Receiver receiver, LongSupplier clock) {
    this.backlog = backlog;
    this.receiver = receiver;
    this.clock = clock;
    notBefore = clock.getAsLong();
  }

  /** Sends all that is due, unless the receiver is being left alone. One thread at a time. */
  void makeRound() {
    while (clock.getAsLong() >= notBefore && !Thread.currentThread().isInterrupted()) {
      Notice notice = backlog.next(clock.getAsLong());
      if (notice == null) {
        return;
      }
      send(notice);
    }
  }

  private void send(Notice notice) {
    try {
      receiver.send(notice);
      backlog.sent(notice);
      sent.incrementAndGet();
      failures.set(0);
      log.info("Sent {} to {}", notice.id(), receiver);
    } catch (NotSentException e) {
      backOff(notice, String.valueOf(e.getMessage()), e.retryAfter());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (RuntimeException | LinkageError e) {
      // Left to the executor, this would end the rounds without a word.
      log.error("Sending to {} failed unexpectedly", receiver, e);
      backOff(notice, e.getClass().getName(), Duration.ZERO);
    }
  }

  private void backOff(Notice notice, String why, Duration asked) {
    long doubled = FIRST_WAIT_MS << Math.min(failures.getAndIncrement(), 10);
    long wait = Math.max(asked.toMillis(), Math.min(doubled, LONGEST_WAIT_MS));
    notBefore = clock.getAsLong() + wait;
    log.warn(
        "Could not send {} to {}: {}. Nothing is lost, and the next try is in {} s.",
        notice.id(),
        receiver,
        why,
        wait / 1000);
  }

  Backlog backlog() {
    return backlog;
  }

  long sent() {
    return sent.get();
  }

  boolean isFailing() {
    return failures.get() > 0;
  }
}
