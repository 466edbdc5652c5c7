package io.sidetrack.connect.delivery;

import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Closes the cases whose bytes Kafka has deleted. A dead case is never read, so it must be looked
 * for.
 */
final class Expiry {
  private static final long INTERVAL_MS = 60_000;

  private final Context context;
  private final Collection<? extends Lane<?>> lanes;
  private final StoreCall call;
  private long nextCheck;

  Expiry(Context context, Collection<? extends Lane<?>> lanes) {
    this.context = context;
    this.lanes = lanes;
    this.call = new StoreCall(context);
  }

  /** No window may be in the sink. */
  void check() {
    if (context.now() < nextCheck) {
      return;
    }
    Set<TopicPartition> shelves = new HashSet<>();
    lanes.stream().filter(Lane::owned).forEach(lane -> shelves.addAll(lane.book.shelves()));
    if (!shelves.isEmpty()) {
      call.<Map<TopicPartition, Long>>poll(() -> context.store.earliest(shelves))
          .ifPresent(this::expire);
    }
  }

  /** A case with a noted request stays: a replay brings its own bytes. */
  private void expire(Map<TopicPartition, Long> earliest) {
    nextCheck = context.now() + INTERVAL_MS;
    for (Lane<?> lane : lanes) {
      if (lane.owned()) {
        lane.book
            .all()
            .filter(c -> c.below(earliest) && c.dead() && !lane.book.notes.containsKey(c.slot))
            .toList()
            .forEach(lane.clerk::expire);
      }
    }
  }
}
