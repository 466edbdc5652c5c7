package io.sidetrack.connect.delivery;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One source topic. Batches never mix topics, so a hold can be as narrow as one; nor cases with
 * source records, which take turns.
 */
final class TopicState<R> {
  final String name;
  final FailureHistory history = new FailureHistory();
  final List<PartitionState<R>> partitions = new ArrayList<>();
  final SourceRecordSupplier<R> source;
  final RetryRecordSupplier<R> cases;
  final HoldRegistry.Scope scope;

  private final FailureRouter router;
  private final BatchDispatcher<R> sourceDispatcher;
  private final BatchDispatcher<R> retryDispatcher;
  private boolean casesFirst;

  TopicState(
      DeliveryContext context,
      InFlightBatch<R> inFlight,
      HoldRegistry holds,
      OutageCircuitBreaker breaker,
      BooleanSupplier atLimit,
      String name) {
    this.name = name;
    scope = new HoldRegistry.Scope(HoldRegistry.Kind.TOPIC, name);
    // A line that has shut the gate goes on at the limit: no case can close until it has opened it.
    source =
        new SourceRecordSupplier<>(context, () -> !breaker.isHeld(scope) && atLimit.getAsBoolean());
    cases = new RetryRecordSupplier<>(context, partitions);
    router = new FailureRouter(context, holds, history, name);
    sourceDispatcher = new BatchDispatcher<>(context, inFlight, breaker, router, scope, source);
    retryDispatcher = new BatchDispatcher<>(context, inFlight, breaker, router, scope, cases);
  }

  /** Delivers one batch, from whichever feed's turn it is, and says whether it had one. */
  boolean step(long deadline) {
    for (int turn = 0; turn < 2; turn++) {
      boolean moved = casesFirst ? stepCases(deadline) : sourceDispatcher.step(deadline);
      casesFirst = !casesFirst;
      if (moved) {
        return true;
      }
    }
    return false;
  }

  private boolean stepCases(long deadline) {
    if (retryDispatcher.ready()) {
      cases.refill();
    }
    return retryDispatcher.step(deadline);
  }

  /** Ends the holds that no record is left to end. */
  void endIdleHolds() {
    String why =
        partitions.isEmpty()
            ? "the task no longer has the partitions, and the cause may remain"
            : "no record is left to try";
    sourceDispatcher.endIdleHolds(why);
    retryDispatcher.endIdleHolds(why);
    if (router.slowed()
        && !source.hasRecords()
        && !cases.hasRecords()
        && partitions.stream().allMatch(partition -> partition.cases.retryQueue.isEmpty())) {
      router.endSlowdown(why);
    }
  }
}
