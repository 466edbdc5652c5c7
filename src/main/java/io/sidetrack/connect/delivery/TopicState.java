package io.sidetrack.connect.delivery;

import io.sidetrack.connect.delivery.batch.FailureRouter;
import io.sidetrack.connect.delivery.batch.InFlightBatches;
import io.sidetrack.connect.delivery.batch.ProvenCauses;
import io.sidetrack.connect.delivery.batch.RecordPreparer;
import io.sidetrack.connect.delivery.batch.SourceTopic;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.OutageCircuitBreaker;
import io.sidetrack.connect.delivery.partition.FailureHistory;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.retry.RetryDispatcher;
import io.sidetrack.connect.delivery.source.AssignedTopic;
import io.sidetrack.connect.delivery.source.HeldRecord;
import io.sidetrack.connect.delivery.source.SkipRequestHandler;
import io.sidetrack.connect.delivery.source.SourceDispatcher;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.record.Failure;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The delivery of one source topic. A batch never mixes topics, so that a hold can stop one topic
 * and leave the others flowing. A batch never mixes cases with source records either: each kind has
 * its own dispatcher, and the two take turns.
 */
final class TopicState<R> implements AssignedTopic<R>, SkipRequestHandler.FailingRecords<R> {

  final List<PartitionState<R>> partitions = new ArrayList<>();
  final SourceDispatcher<R> source;
  final RetryDispatcher<R> retries;
  private final TopicContext<R> topic;
  private final FailureRouter<R> router;
  private final SkipRequestHandler<R> skips;

  /** The subtasks in which the retries have the next turn. */
  private final BitSet retriesFirst = new BitSet();

  TopicState(
      DeliveryContext context,
      String name,
      InFlightBatches<R> inFlight,
      RecordPreparer<R> preparer,
      HoldRegistry holds,
      OutageCircuitBreaker breaker,
      BooleanSupplier atCaseLimit) {
    FailureHistory history = new FailureHistory();
    topic =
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
    router = new FailureRouter<>(topic);
    retries = new RetryDispatcher<>(topic, router);
    source = new SourceDispatcher<>(topic, router, atCaseLimit, retries::onErrorCleared);
    skips = new SkipRequestHandler<>(topic, this);
  }

  @Override
  public SourceTopic<R> topic() {
    return topic;
  }

  @Override
  public SkipRequestHandler<R> skips() {
    return skips;
  }

  @Override
  public List<HeldRecord<R>> heldRecords() {
    return source.heldRecords();
  }

  @Override
  public @Nullable Failure lastFailureIfPostponed(Case c) {
    return retries.lastFailureIfPostponed(c);
  }

  @Override
  public void deadLetterSkipped(HeldRecord<R> held, AcceptedSkip skip) {
    router.deadLetterSkippedRecord(held.record(), held.classifiedError(), skip);
  }

  /**
   * Lets the dispatcher whose turn it is in this subtask deliver a batch, or else the other
   * dispatcher. Returns whether either had records to deliver.
   */
  boolean deliverNextBatch(int subtask, long deadline) {
    for (int turn = 0; turn < 2; turn++) {
      boolean moved =
          retriesFirst.get(subtask)
              ? retries.deliverNextBatch(subtask, deadline)
              : source.deliverNextBatch(subtask, deadline);
      retriesFirst.flip(subtask);
      if (moved) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void endFinishedHolds() {
    source.endFinishedHolds();
    retries.endFinishedHolds();
  }

  @Override
  public @Nullable StoreException storeError() {
    return Stream.concat(
            Stream.of(retries.supplier().storeError(), skips.storeError()),
            partitions.stream().map(PartitionState::storeError))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }
}
