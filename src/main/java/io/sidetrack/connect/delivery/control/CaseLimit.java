package io.sidetrack.connect.delivery.control;

import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.cases.CaseIndex;
import io.sidetrack.connect.delivery.hold.HoldCause;
import io.sidetrack.connect.delivery.hold.HoldRegistry;
import io.sidetrack.connect.delivery.hold.HoldScope;
import io.sidetrack.connect.delivery.hold.InternalHoldReasons;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.event.Event;
import java.util.Collection;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Enforces {@code sidetrack.cases.limit}, which bounds the memory that a task's open cases take. At
 * the limit it closes the oldest dead cases as archived; their dead letters stay in the DLQ. If no
 * case can be archived, it holds the source.
 */
public final class CaseLimit {
  private static final long SEARCH_INTERVAL_MS = 1_000;

  private final DeliveryContext context;
  private final HoldRegistry holds;
  private final Collection<? extends PartitionState<?>> partitions;
  private long nextSearch;

  private record Candidate(PartitionState<?> partition, Case open) {}

  public CaseLimit(
      DeliveryContext context,
      HoldRegistry holds,
      Collection<? extends PartitionState<?>> partitions) {
    this.context = context;
    this.holds = holds;
    this.partitions = partitions;
  }

  /** Archives cases if the limit is reached, and returns whether it is still reached afterwards. */
  public boolean enforce() {
    int limit = context.config().caseLimit();
    if (countCasesTowardsLimit() >= limit && context.isDueElseWakeAt(nextSearch)) {
      // Archive a little more than is needed, so that the search does not run again for every new
      // case.
      int wanted = countCasesTowardsLimit() - limit + 1 + limit / 100;
      partitions.stream()
          .filter(PartitionState::owned)
          .flatMap(partition -> archivableCases(partition).limit(wanted))
          .sorted(Comparator.comparingLong(candidate -> candidate.open().since()))
          .limit(wanted)
          .toList()
          .forEach(
              each ->
                  each.partition().caseManager().close(each.open(), Event.Outcome.ARCHIVED, null));
      if (countCasesTowardsLimit() >= limit) {
        nextSearch = context.now() + SEARCH_INTERVAL_MS;
        holds.beginOrUpdate(HoldScope.LIMIT, HoldCause.of(InternalHoldReasons.CASE_LIMIT));
      }
    }
    boolean reached = countCasesTowardsLimit() >= limit;
    if (!reached && !holds.isEmpty()) {
      holds.end(HoldScope.LIMIT, "there is room for new cases");
    }
    return reached;
  }

  private static Stream<Candidate> archivableCases(PartitionState<?> partition) {
    CaseIndex cases = partition.cases();
    return cases
        .all()
        .filter(
            c ->
                c.dead()
                    && cases.retryQueue().isPassedBySource(c)
                    && !cases.order().blocks(c)
                    && !cases.requests().hasNote(c.slot()))
        .map(c -> new Candidate(partition, c));
  }

  private int countCasesTowardsLimit() {
    int count = 0;
    for (PartitionState<?> partition : partitions) {
      count += partition.cases().countBelowPosition();
    }
    return count;
  }
}
