package io.sidetrack.connect.delivery;

import java.util.Collection;

/**
 * Notices that the task has stood still, in a freeze or a long call. Another task may then be ahead
 * of it in the same partitions.
 */
final class Stalls {
  /** Half the shortest session timeout that a broker allows by default. */
  private static final long STALL_MS = 3_000;

  private final Context context;
  private final Collection<? extends Lane<?>> lanes;
  private long awakeAt;

  Stalls(Context context, Collection<? extends Lane<?>> lanes) {
    this.context = context;
    this.lanes = lanes;
  }

  /** Doubts every claim if the last call was long ago. */
  void notice() {
    long now = context.now();
    if (now - awakeAt > STALL_MS) {
      lanes.forEach(lane -> lane.claim.doubt());
      context.wakeAt(0);
    }
    awakeAt = now;
  }

  /** Whether a write may begin now. */
  boolean allClear() {
    notice();
    return lanes.stream().noneMatch(Lane::doubted);
  }
}
