package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.List;

/** The objects that one topic's dispatchers share. */
public record TopicContext<R>(
    DeliveryContext task,
    String name,
    List<PartitionState<R>> partitions,
    InFlightBatches<R> inFlight,
    RecordPreparer<R> preparer,
    HoldRegistry holds,
    OutageCircuitBreaker breaker,
    FailureHistory history,
    ProvenCauses provenCauses)
    implements SourceTopic<R> {}
