package io.sidetrack.connect.delivery.cases;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A partition's open cases in order of slot. Removing a case from the array is slow, so an ended
 * case stays in it until enough have ended to remove them together.
 */
final class CasesByOffset {
  private final List<Case> cases = new ArrayList<>();
  private int ended;

  int size() {
    return cases.size() - ended;
  }

  @Nullable Case get(long slot) {
    int i = firstIndexAtOrAbove(slot);
    Case c = i < cases.size() ? cases.get(i) : null;
    return c != null && c.slot() == slot && !c.ended() ? c : null;
  }

  /** Adds a case. No other open case may have the same slot. */
  void add(Case c) {
    int i = firstIndexAtOrAbove(c.slot());
    if (i < cases.size() && cases.get(i).slot() == c.slot()) {
      cases.set(i, c);
      ended--;
    } else {
      cases.add(i, c);
    }
  }

  void end(Case c) {
    c.end();
    if (++ended > 16 + cases.size() / 4) {
      cases.removeIf(Case::ended);
      ended = 0;
    }
  }

  /**
   * The open cases whose slot, which is normally the source offset, is at least {@code from} and
   * below {@code to}. No case may change while the stream is read.
   */
  Stream<Case> between(long from, long to) {
    return cases.subList(firstIndexAtOrAbove(from), firstIndexAtOrAbove(to)).stream()
        .filter(c -> !c.ended());
  }

  private int firstIndexAtOrAbove(long slot) {
    int low = 0;
    int high = cases.size();
    if (high == 0 || cases.get(high - 1).slot() < slot) {
      return high;
    }
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (cases.get(middle).slot() < slot) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
