package io.sidetrack.connect.delivery;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One source topic. Windows never mix topics, so a hold can be as narrow as one; nor cases with
 * source records, which take turns.
 */
final class Topic<R> {
  final String name;
  final Evidence evidence = new Evidence();
  final List<Lane<R>> lanes = new ArrayList<>();
  final SourceFeed<R> source;
  final CaseFeed<R> cases;
  final Holds.Scope scope;

  private final Blame blame;
  private final Line<R> sourceLine;
  private final Line<R> caseLine;
  private boolean casesFirst;

  Topic(
      Context context,
      Barrier<R> barrier,
      Holds holds,
      Gate gate,
      BooleanSupplier atLimit,
      String name) {
    this.name = name;
    scope = new Holds.Scope(Holds.Kind.TOPIC, name);
    // A line that has shut the gate goes on at the limit: no case can close until it has opened it.
    source = new SourceFeed<>(context, () -> !gate.isShut(scope) && atLimit.getAsBoolean());
    cases = new CaseFeed<>(context, lanes);
    blame = new Blame(context, holds, evidence, name);
    sourceLine = new Line<>(context, barrier, gate, blame, scope, source);
    caseLine = new Line<>(context, barrier, gate, blame, scope, cases);
  }

  /** Delivers one window, from whichever feed's turn it is, and says whether it had one. */
  boolean step(long deadline) {
    for (int turn = 0; turn < 2; turn++) {
      boolean moved = casesFirst ? stepCases(deadline) : sourceLine.step(deadline);
      casesFirst = !casesFirst;
      if (moved) {
        return true;
      }
    }
    return false;
  }

  private boolean stepCases(long deadline) {
    if (caseLine.ready()) {
      cases.refill();
    }
    return caseLine.step(deadline);
  }

  /** Ends the holds that no record is left to end. */
  void tidy() {
    String why =
        lanes.isEmpty()
            ? "the task no longer has the partitions, and the cause may remain"
            : "no record is left to try";
    sourceLine.tidy(why);
    caseLine.tidy(why);
    if (blame.slowed()
        && !source.hasRecords()
        && !cases.hasRecords()
        && lanes.stream().allMatch(lane -> lane.book.schedule.isEmpty())) {
      blame.endSlowdown(why);
    }
  }
}
