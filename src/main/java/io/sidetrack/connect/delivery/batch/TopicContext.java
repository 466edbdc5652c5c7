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
 * What the parts that deliver one topic share.
 *
 * @param partitions the topic's partitions that the task has, as they come and go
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

  /** Whether a former owner was held by this error, and nothing has moved since. */
  public boolean inheritsHoldBy(String fingerprint) {
    return partitions.stream().anyMatch(partition -> partition.shownHold().inherits(fingerprint));
  }
}
