package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Event;
import java.util.Collection;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Keeps a task's open cases within memory: archives the oldest dead ones, or else pauses the
 * source.
 */
final class CaseLimit {
  private static final long SEARCH_INTERVAL_MS = 1_000;

  private final Context context;
  private final Holds holds;
  private final Collection<? extends Lane<?>> lanes;
  private long nextSearch;

  private record Candidate(Lane<?> lane, Case open) {}

  CaseLimit(Context context, Holds holds, Collection<? extends Lane<?>> lanes) {
    this.context = context;
    this.holds = holds;
    this.lanes = lanes;
  }

  /** Makes room if it can, and says whether there is still none. */
  boolean reached() {
    int limit = context.policy.caseLimit();
    if (count() >= limit && context.isTime(nextSearch)) {
      // Some more than is needed, so that the search is not made for every new case.
      int wanted = count() - limit + 1 + limit / 100;
      lanes.stream()
          .filter(Lane::owned)
          .flatMap(lane -> archivable(lane).limit(wanted))
          .sorted(Comparator.comparingLong(candidate -> candidate.open().since))
          .limit(wanted)
          .toList()
          .forEach(each -> each.lane().clerk.close(each.open(), Event.Outcome.ARCHIVED, null));
      if (count() >= limit) {
        nextSearch = context.now() + SEARCH_INTERVAL_MS;
        holds.hold(Holds.Scope.LIMIT, Outages.CASE_LIMIT.failure(), Outages.CASE_LIMIT.advice());
      }
    }
    boolean reached = count() >= limit;
    if (!reached && !holds.isEmpty()) {
      holds.end(Holds.Scope.LIMIT, "there is room for new cases");
    }
    return reached;
  }

  private static Stream<Candidate> archivable(Lane<?> lane) {
    Casebook book = lane.book;
    return book.all()
        .filter(
            c ->
                c.dead()
                    && book.schedule.reached(c)
                    && !book.order.blocks(c)
                    && !book.notes.containsKey(c.slot))
        .map(c -> new Candidate(lane, c));
  }

  private int count() {
    int count = 0;
    for (Lane<?> lane : lanes) {
      count += lane.book.belowPosition();
    }
    return count;
  }
}
