package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RawRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lets one window at a time into the sink, and stays with it until there is an outcome. Any call to
 * the sink may write, so it looks for a stall before and after each.
 */
final class Barrier<R> {
  private final Context context;
  private final Sink<R> sink;
  private final Stalls stalls;
  private @Nullable Pending<R> pending;
  private long askAt;

  private record Pending<R>(List<Item<R>> window, Consumer<Outcome> settle, long since) {}

  Barrier(Context context, Sink<R> sink, Stalls stalls) {
    this.context = context;
    this.sink = sink;
    this.stalls = stalls;
  }

  Sink.Prepared<R> prepare(RawRecord record) {
    return sink.prepare(record);
  }

  /** Whether a window is in the sink. While one is, no case may change whom it blocks. */
  boolean busy() {
    return pending != null;
  }

  /** Does nothing if the task has stalled while it made the window, which is then made again. */
  void deliver(List<Item<R>> window, Consumer<Outcome> settle) {
    if (!stalls.allClear()) {
      return;
    }
    List<R> records = new ArrayList<>(window.size());
    for (Item<R> item : window) {
      records.add(requireNonNull(item.prepared));
    }
    Outcome outcome = sink.deliver(records);
    conclude(new Pending<>(window, settle, context.now()), outcome);
  }

  void askAgain() {
    if (pending != null && context.isTime(askAt) && stalls.allClear()) {
      conclude(pending, sink.askAgain());
    }
  }

  /** Forgets a window that holds records of a partition which is gone. The others are put again. */
  void abandon(Lane<R> lane) {
    if (pending != null && pending.window().stream().anyMatch(item -> item.lane == lane)) {
      pending.window().forEach(item -> item.maybeApplied = true);
      noteIfLate(pending.window());
      pending = null;
    }
  }

  private void noteIfLate(List<Item<R>> window) {
    stalls.notice();
    for (Item<R> item : window) {
      if (!item.lane.claim.proven()) {
        item.lane.noteStalledPut(item.record.origin());
      }
    }
  }

  private void conclude(Pending<R> asked, Outcome outcome) {
    pending = null;
    noteIfLate(asked.window());
    long now = context.now();
    long waited = now - asked.since();
    if (!(outcome instanceof Outcome.Unconfirmed)) {
      asked.settle().accept(outcome);
    } else if (waited >= context.policy.confirmTimeout().toMillis()) {
      asked.settle().accept(new Outcome.Failed(Outages.NEVER_CONFIRMED, Outcome.Failed.NO_SUSPECT));
    } else {
      pending = asked;
      askAt = now + 1 + waited / 4;
      context.wakeAt(askAt);
    }
  }
}
