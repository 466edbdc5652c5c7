package io.sidetrack.connect.delivery;

import io.sidetrack.connect.verdict.Judgement;
import java.util.HashMap;
import java.util.Map;

/**
 * Who may use the sink during an outage. The line that met the outage is the one that tries again,
 * and the hold lasts until that line has got past the records that met it.
 */
final class OutageCircuitBreaker {
  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final Map<HoldRegistry.Scope, BatchDispatcher<?>> holders = new HashMap<>();

  OutageCircuitBreaker(DeliveryContext context, HoldRegistry holds) {
    this.context = context;
    this.holds = holds;
  }

  boolean admits(BatchDispatcher<?> dispatcher, HoldRegistry.Scope topic) {
    return holders.isEmpty()
        || (holders.getOrDefault(HoldRegistry.Scope.SINK, dispatcher) == dispatcher
            && holders.getOrDefault(topic, dispatcher) == dispatcher);
  }

  boolean isHeld(HoldRegistry.Scope topic) {
    return holders.containsKey(HoldRegistry.Scope.SINK) || holders.containsKey(topic);
  }

  /** Begins or continues the line's hold, and returns when it may try again. */
  long hold(
      BatchDispatcher<?> dispatcher, HoldRegistry.Scope topic, Judgement judgement, int failures) {
    boolean wholeSink = judgement.trait() == Judgement.Trait.WHOLE_SINK;
    HoldRegistry.Scope scope = wholeSink ? HoldRegistry.Scope.SINK : topic;
    open(
        dispatcher,
        wholeSink ? topic : HoldRegistry.Scope.SINK,
        "the error has changed, and another hold follows");
    holders.put(scope, dispatcher);
    holds.hold(scope, judgement.failure(), judgement.advice());
    return context.now() + context.backoff(failures);
  }

  /** Ends whichever hold the line has. */
  void openAll(BatchDispatcher<?> dispatcher, HoldRegistry.Scope topic, String why) {
    open(dispatcher, HoldRegistry.Scope.SINK, why);
    open(dispatcher, topic, why);
  }

  private void open(BatchDispatcher<?> dispatcher, HoldRegistry.Scope scope, String why) {
    if (holders.remove(scope, dispatcher)) {
      holds.end(scope, why);
    }
  }
}
