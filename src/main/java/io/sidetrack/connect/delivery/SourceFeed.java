package io.sidetrack.connect.delivery;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The records that the worker has handed over for one topic. */
final class SourceFeed<R> implements Feed<R> {
  private final Context context;
  private final BooleanSupplier atLimit;

  /**
   * The partitions with a backlog, longest wait first, so that a busy one cannot starve another.
   */
  private final Set<Lane<R>> lanes = new LinkedHashSet<>();

  SourceFeed(Context context, BooleanSupplier atLimit) {
    this.context = context;
    this.atLimit = atLimit;
  }

  void add(Lane<R> lane) {
    lanes.add(lane);
  }

  @Override
  public boolean hasRecords() {
    lanes.removeIf(SourceFeed::isDrained);
    return !lanes.isEmpty();
  }

  private static boolean isDrained(Lane<?> lane) {
    if (lane.owned()) {
      lane.position();
    }
    return lane.closed() || lane.backlog.isEmpty();
  }

  @Override
  public void fill(Predicate<Item<R>> window) {
    if (atLimit.getAsBoolean()) {
      return;
    }
    for (Lane<R> lane : lanes) {
      if (lane.flowing() && !fill(lane, window)) {
        return;
      }
    }
  }

  private boolean fill(Lane<R> lane, Predicate<Item<R>> window) {
    for (Item<R> item : lane.backlog) {
      if (item.done) {
        continue;
      }
      if (lane.book.get(item.slot()) != null) {
        // A redelivery. Its case may hold a correction, which a second outcome would undo.
        item.done = true;
      } else if (item.waits(context.keys)) {
        lane.clerk.queueUp(item);
        item.done = true;
      } else if (!window.test(item)) {
        return false;
      }
    }
    return true;
  }
}
