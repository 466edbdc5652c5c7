package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Letter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The cases of one topic that are due, with their bytes read back a batch at a time. */
final class CaseFeed<R> implements Feed<R> {
  private final Context context;
  private final Collection<Lane<R>> lanes;
  private final StoreCall call;
  private final Deque<Item<R>> batch = new ArrayDeque<>();
  private int firstLane;

  CaseFeed(Context context, Collection<Lane<R>> lanes) {
    this.context = context;
    this.lanes = lanes;
    this.call = new StoreCall(context);
  }

  @Override
  public boolean hasRecords() {
    while (!batch.isEmpty() && isSpent(batch.element())) {
      batch.remove();
    }
    return !batch.isEmpty();
  }

  private static boolean isSpent(Item<?> item) {
    return item.done || item.lane.closed() || requireNonNull(item.openCase).ended();
  }

  /** Reads the next batch if the last is finished. The partitions take turns to go first. */
  void refill() {
    if (hasRecords()) {
      return;
    }
    List<Lane<R>> due = new ArrayList<>();
    for (Lane<R> lane : lanes) {
      if (lane.flowing() && context.isTime(lane.book.schedule.nextDue())) {
        due.add(lane);
      }
    }
    if (due.isEmpty()) {
      call.reset();
      return;
    }
    Collections.rotate(due, -(firstLane++ % due.size()));
    call.run(() -> fetch(due));
  }

  private int fetch(List<Lane<R>> due) {
    Map<Case, Lane<R>> taken = new LinkedHashMap<>();
    for (Lane<R> lane : due) {
      int room = context.policy.windowRecords() - taken.size();
      lane.book.schedule.takeDue(context.now(), room).forEach(c -> taken.put(c, lane));
    }
    Map<Address, Optional<Letter>> letters = Map.of();
    try {
      List<Address> addresses = taken.keySet().stream().map(Case::at).toList();
      letters = context.store.fetch(addresses, context.policy.windowBytes());
      context.wakeAt(0);
      return letters.size();
    } finally {
      for (Map.Entry<Case, Lane<R>> each : taken.entrySet()) {
        receive(each.getValue(), each.getKey(), letters);
      }
    }
  }

  private void receive(Lane<R> lane, Case c, Map<Address, Optional<Letter>> letters) {
    Optional<Letter> letter = letters.get(c.at());
    if (letter == null) {
      lane.book.schedule.giveBack(c);
    } else {
      lane.clerk.useOrExpire(c, letter, bytes -> batch.add(new Item<>(lane, c, bytes)));
    }
  }

  @Override
  public void fill(Predicate<Item<R>> window) {
    Set<Case> ahead = new HashSet<>();
    Address last = null;
    for (Item<R> item : batch) {
      Case c = requireNonNull(item.openCase);
      if (isSpent(item)) {
        continue;
      }
      Address origin = item.record.origin();
      if (last != null
          && last.partition() == origin.partition()
          && last.offset() >= origin.offset()) {
        // An adopted letter's offset may be any; the sink gets each partition's in rising order.
        return;
      }
      if (!item.lane.flowing() || (item.waits(context.keys) && !ahead.contains(c.older))) {
        item.done = true;
        item.lane.book.schedule.giveBack(c);
      } else if (window.test(item)) {
        ahead.add(c);
        last = origin;
      } else {
        return;
      }
    }
  }

  @Nullable StoreException trouble() {
    return call.trouble();
  }
}
