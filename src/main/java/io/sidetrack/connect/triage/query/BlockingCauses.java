package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives each waiting case the cause of the oldest case that blocks its key. A cause's count of
 * waiting cases and the filter by cause both ask this class, so that they agree.
 */
final class BlockingCauses {
  static final BlockingCauses NONE = new BlockingCauses(Map.of());

  private final Map<CaseKey, CaseSummary> oldestBlockers;

  private BlockingCauses(Map<CaseKey, CaseSummary> oldestBlockers) {
    this.oldestBlockers = oldestBlockers;
  }

  /** The cases must be in offset order within each source partition. */
  static BlockingCauses of(List<CaseSummary> cases, String orderingName) {
    Ordering ordering = Ordering.fromJournal(orderingName);
    Set<CaseKey> waiting =
        cases.stream()
            .filter(BlockingCauses::isWaiting)
            .map(CaseKey::new)
            .collect(Collectors.toSet());
    if (waiting.isEmpty()) {
      return NONE;
    }
    return new BlockingCauses(CaseKey.oldestBlockers(cases, ordering, waiting::contains));
  }

  /** The fingerprint that the case waits behind; null if it does not wait behind a failed case. */
  @Nullable String causeBlocking(@Nullable CaseSummary c) {
    CaseSummary blocker = c != null && isWaiting(c) ? oldestBlockers.get(new CaseKey(c)) : null;
    return blocker == null ? null : blocker.entry().fingerprint();
  }

  private static boolean isWaiting(CaseSummary c) {
    return c.state() == OpenCase.State.WAITING;
  }
}
