package io.sidetrack.connect.delivery.cases;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The cases of one partition that wait only for their due time, soonest first.
 *
 * <p>Only cases below the <em>source position</em> are queued. That position is the offset of the
 * first source record that is not yet delivered, set aside or dropped. A case can lie above the
 * position after a crash or a rewind, when the source is about to repeat records. If such a case
 * were delivered now, the repeated older records of its key would overwrite its record, and the
 * source would then deliver that record a second time.
 *
 * <p>There is one exception. While a hold keeps the position from moving, {@code ProbeCandidates}
 * lets a case above the position be queued if no undelivered source record of its key comes before
 * it.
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

  void setSourcePosition(long sourcePosition) {
    position = sourcePosition;
  }

  /** Whether the source position has passed the case. */
  public boolean isPassedBySource(Case c) {
    return c.slot() < position || c.openedByReplay();
  }

  /**
   * Queues the case unless it is dead, blocked or above the source position. {@link CaseIndex}
   * offers the case again when that changes.
   */
  void offer(Case c) {
    if (mayBeQueued(c) && !order.mustWait(c)) {
      c.setScheduled(true);
      queue.add(c);
    }
  }

  /** Puts back a case that {@link #takeDue} returned and that was not tried. */
  public void requeue(Case c) {
    c.setScheduled(false);
    offer(c);
  }

  /** Puts back a case that {@link #takeDue} returned, with a new due time. */
  public void requeue(Case c, long due) {
    c.due = due;
    requeue(c);
  }

  /** Moves the due time of each matching queued case forward to {@code now}. */
  public void makeDueNow(Predicate<Case> matches, long now) {
    Predicate<Case> moves = c -> c.due > now && !c.ended() && matches.test(c);
    List<Case> moved = queue.stream().filter(moves).toList();
    queue.removeIf(moves);
    moved.forEach(c -> requeue(c, now));
  }

  /** Whether no open case is queued. */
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

  /**
   * Removes and returns the cases that are due, lowest slot first. The waiting cases of their keys
   * are included if they can follow in the same batch.
   */
  public List<Case> takeDue(long now, int limit) {
    List<Case> due = new ArrayList<>();
    while (due.size() < limit && nextDue() <= now) {
      Case c = queue.remove();
      due.add(c);
      // Add the key's later cases only if this case has no retry delay, because it is untried or
      // has just been replayed. A case that has been failing is likely to fail again, and the later
      // cases' records would then be fetched in vain.
      for (c = nextOfKeyInSameBatch(c);
          c != null && due.size() < limit;
          c = nextOfKeyInSameBatch(c)) {
        c.setScheduled(true);
        due.add(c);
      }
    }
    due.sort(Comparator.comparingLong(c -> c.slot()));
    return due;
  }

  private @Nullable Case nextOfKeyInSameBatch(Case c) {
    Case next = c.due == 0 ? CasesByKey.nextNewer(c) : null;
    return next != null && next.due == 0 && next.isWritten() && mayBeQueued(next) ? next : null;
  }

  private boolean mayBeQueued(Case c) {
    return !c.ended()
        && !c.dead()
        && !c.scheduled()
        && (isPassedBySource(c) || c.mayRunAheadOfSource());
  }
}
