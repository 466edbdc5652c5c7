package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.batch.FailureRouter;
import io.sidetrack.connect.delivery.batch.InFlightBatch;
import io.sidetrack.connect.delivery.batch.ProvenCauses;
import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.retry.RetryDispatcher;
import io.sidetrack.connect.delivery.source.SourceDispatcher;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One source topic. A batch never mixes topics, so that a hold can be as narrow as one topic. Nor
 * does it mix cases with source records: their two dispatchers take turns.
 */
final class TopicState<R> {
  final String name;
  final FailureHistory history = new FailureHistory();
  final List<PartitionState<R>> partitions = new ArrayList<>();
  final SourceDispatcher<R> source;
  final RetryDispatcher<R> retries;
  final SkipRequestHandler<R> skips;

  private boolean retriesFirst;

  TopicState(
      DeliveryContext context,
      String name,
      InFlightBatch<R> inFlight,
      RecordPreparer<R> preparer,
      HoldRegistry holds,
      OutageCircuitBreaker breaker,
      BooleanSupplier atCaseLimit) {
    this.name = name;
    TopicContext<R> topic =
        new TopicContext<>(
            context,
            name,
            partitions,
            inFlight,
            preparer,
            holds,
            breaker,
            history,
            new ProvenCauses(context, history));
    FailureRouter<R> router = new FailureRouter<>(topic);
    retries = new RetryDispatcher<>(topic, router);
    source = new SourceDispatcher<>(topic, router, atCaseLimit, retries::errorCleared);
    skips = new SkipRequestHandler<>(topic, router, source, retries);
  }

  /** Delivers one batch, from whichever dispatcher's turn it is, and says whether it had one. */
  boolean deliverNextBatch(long deadline) {
    for (int turn = 0; turn < 2; turn++) {
      boolean moved =
          retriesFirst ? retries.deliverNextBatch(deadline) : source.deliverNextBatch(deadline);
      retriesFirst = !retriesFirst;
      if (moved) {
        return true;
      }
    }
    return false;
  }

  /** Ends the holds that no record is left to end. */
  void endFinishedHolds() {
    source.endFinishedHolds();
    retries.endFinishedHolds();
  }

  @Nullable StoreException storeError() {
    return Stream.concat(
            Stream.of(retries.supplier().storeError(), skips.storeError()),
            partitions.stream().map(PartitionState::storeError))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }
}
