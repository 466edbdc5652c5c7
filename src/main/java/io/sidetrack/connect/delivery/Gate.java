package io.sidetrack.connect.delivery;

import io.sidetrack.connect.verdict.Judgement;
import java.util.HashMap;
import java.util.Map;

/**
 * Who may use the sink during an outage. The line that met the outage is the one that tries again,
 * and the hold lasts until that line has got past the records that met it.
 */
final class Gate {
  private final Context context;
  private final Holds holds;
  private final Map<Holds.Scope, Line<?>> holders = new HashMap<>();

  Gate(Context context, Holds holds) {
    this.context = context;
    this.holds = holds;
  }

  boolean admits(Line<?> line, Holds.Scope topic) {
    return holders.isEmpty()
        || (holders.getOrDefault(Holds.Scope.SINK, line) == line
            && holders.getOrDefault(topic, line) == line);
  }

  boolean isShut(Holds.Scope topic) {
    return holders.containsKey(Holds.Scope.SINK) || holders.containsKey(topic);
  }

  /** Begins or continues the line's hold, and returns when it may try again. */
  long shut(Line<?> line, Holds.Scope topic, Judgement judgement, int failures) {
    boolean wholeSink = judgement.trait() == Judgement.Trait.WHOLE_SINK;
    Holds.Scope scope = wholeSink ? Holds.Scope.SINK : topic;
    open(
        line,
        wholeSink ? topic : Holds.Scope.SINK,
        "the error has changed, and another hold follows");
    holders.put(scope, line);
    holds.hold(scope, judgement.failure(), judgement.advice());
    return context.now() + context.backoff(failures);
  }

  /** Ends whichever hold the line has. */
  void openAll(Line<?> line, Holds.Scope topic, String why) {
    open(line, Holds.Scope.SINK, why);
    open(line, topic, why);
  }

  private void open(Line<?> line, Holds.Scope scope, String why) {
    if (holders.remove(scope, line)) {
      holds.end(scope, why);
    }
  }
}
