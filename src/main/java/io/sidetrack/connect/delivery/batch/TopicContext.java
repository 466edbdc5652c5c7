package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.Hold;
import java.util.List;

/**
 * The objects that one topic's dispatchers share.
 *
 * @param partitions the topic's partitions that are assigned to the task. The list changes with
 *     each rebalance.
 */
public record TopicContext<R>(
    DeliveryContext task,
    String name,
    List<PartitionState<R>> partitions,
    InFlightBatch<R> inFlight,
    RecordPreparer<R> preparer,
    HoldRegistry holds,
    OutageCircuitBreaker breaker,
    FailureHistory history,
    ProvenCauses provenCauses) {

  /** Whether the topic's source records are held by an error with this fingerprint. */
  boolean isSourceHeldBy(String fingerprint) {
    Hold hold = holds.get(HoldScope.topic(name));
    return hold != null && fingerprint.equals(hold.fingerprint());
  }

  /**
   * Whether a partition of this topic still has a hold for this error that it inherited from its
   * former owner. Such a hold is dropped once records move again.
   */
  public boolean inheritsHoldBy(String fingerprint) {
    return partitions.stream()
        .anyMatch(partition -> partition.holdStatus().hasInheritedHoldFor(fingerprint));
  }
}
