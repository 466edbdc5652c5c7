package io.sidetrack.connect.delivery.cases;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * When a partition's cases are tried.
 *
 * <p>Only cases below the source position are. Above it, an older record of the key may be about to
 * come again, and the case itself would be delivered twice. {@code ProbeCandidates} frees those for
 * which that cannot do harm while a hold keeps the position from moving.
 */
public final class RetryQueue {
  private static final Comparator<Case> SOONEST =
      Comparator.<Case>comparingLong(c -> c.due).thenComparingLong(c -> c.slot());

  private final PriorityQueue<Case> queue = new PriorityQueue<>(SOONEST);
  private final KeyOrderingPolicy order;
  private long position;

  RetryQueue(KeyOrderingPolicy order) {
    this.order = order;
  }

  long position() {
    return position;
  }

  void advance(long sourcePosition) {
    position = sourcePosition;
  }

  public boolean reached(Case c) {
    return c.slot() < position || c.openedByReplay();
  }

  /**
   * Queues the case if its time is all that it waits for. It is offered again when that changes.
   */
  void offer(Case c) {
    if (mayBeQueued(c) && !order.waits(c)) {
      c.scheduled(true);
      queue.add(c);
    }
  }

  /** Takes back a case that was taken and not tried. */
  public void requeue(Case c) {
    c.scheduled(false);
    offer(c);
  }

  /** The same, and it is next due at another time. */
  public void requeue(Case c, long due) {
    c.due = due;
    requeue(c);
  }

  /** Makes the queued cases that match due now. */
  public void bringForward(Predicate<Case> matches, long now) {
    Predicate<Case> moves = c -> c.due > now && !c.ended() && matches.test(c);
    List<Case> moved = queue.stream().filter(moves).toList();
    queue.removeIf(moves);
    moved.forEach(c -> requeue(c, now));
  }

  /** Whether no case waits only for its time. */
  boolean isEmpty() {
    while (!queue.isEmpty() && queue.element().ended()) {
      queue.remove();
    }
    return queue.isEmpty();
  }

  /** When the next case is due, or {@link Long#MAX_VALUE}. */
  public long nextDue() {
    return isEmpty() || !queue.element().isWritten() ? Long.MAX_VALUE : queue.element().due;
  }

  /** Takes the cases that are due, with those that can follow them in one batch, lowest first. */
  public List<Case> takeDue(long now, int limit) {
    List<Case> due = new ArrayList<>();
    while (due.size() < limit && nextDue() <= now) {
      Case c = queue.remove();
      due.add(c);
      // A case that has failed before may well fail again: its followers' bytes would be read in
      // vain.
      for (c = nextOfKeyInSameBatch(c);
          c != null && due.size() < limit;
          c = nextOfKeyInSameBatch(c)) {
        c.scheduled(true);
        due.add(c);
      }
    }
    due.sort(Comparator.comparingLong(c -> c.slot()));
    return due;
  }

  private @Nullable Case nextOfKeyInSameBatch(Case c) {
    Case next = c.due == 0 ? CasesByKey.after(c) : null;
    return next != null && next.due == 0 && next.isWritten() && mayBeQueued(next) ? next : null;
  }

  private boolean mayBeQueued(Case c) {
    return !c.ended() && !c.dead() && !c.scheduled() && (reached(c) || c.freed());
  }
}
