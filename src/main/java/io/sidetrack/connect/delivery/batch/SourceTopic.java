package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.Hold;
import java.util.List;

/** What both modes know of one source topic, and need in order to set its records aside. */
public interface SourceTopic<R> {
  DeliveryContext task();

  String name();

  /** The topic's partitions that are assigned to the task. The list changes with each rebalance. */
  List<PartitionState<R>> partitions();

  RecordPreparer<R> preparer();

  HoldRegistry holds();

  FailureHistory history();

  /** Whether the topic's source records are held by an error with this fingerprint. */
  default boolean isSourceHeldBy(String fingerprint) {
    Hold hold = holds().get(HoldScope.topic(name()));
    return hold != null && fingerprint.equals(hold.fingerprint());
  }

  /**
   * Whether a partition of this topic still has a hold for this error that it inherited from its
   * former owner. Such a hold is dropped once records move again.
   */
  default boolean inheritsHoldBy(String fingerprint) {
    return partitions().stream()
        .anyMatch(partition -> partition.holdStatus().hasInheritedHoldFor(fingerprint));
  }
}
