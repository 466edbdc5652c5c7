package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Gives each waiting case the cause of the oldest case that blocks its key. A cause's count of
 * waiting cases and the filter by cause both ask this class, so that they agree.
 */
final class BlockingCauses {
  static final BlockingCauses NONE = new BlockingCauses(Map.of());

  private final Map<Key, CaseSummary> oldestBlockers;

  private record Key(TopicPartition source, long hash) {
    Key(CaseSummary c) {
      this(c.source(), c.entry().keyHash());
    }
  }

  private BlockingCauses(Map<Key, CaseSummary> oldestBlockers) {
    this.oldestBlockers = oldestBlockers;
  }

  /** The cases must be in offset order within each source partition. */
  static BlockingCauses of(List<CaseSummary> cases, String orderingName) {
    Ordering ordering = Ordering.fromJournal(orderingName);
    Set<Key> waiting =
        cases.stream().filter(BlockingCauses::isWaiting).map(Key::new).collect(Collectors.toSet());
    if (waiting.isEmpty()) {
      return NONE;
    }
    Map<Key, CaseSummary> oldestBlockers = new HashMap<>();
    for (CaseSummary c : cases) {
      if (c.blocksKey(ordering) && waiting.contains(new Key(c))) {
        oldestBlockers.putIfAbsent(new Key(c), c);
      }
    }
    return new BlockingCauses(oldestBlockers);
  }

  /** The fingerprint that the case waits behind; null if it does not wait behind a failed case. */
  @Nullable String causeBlocking(@Nullable CaseSummary c) {
    CaseSummary blocker = c != null && isWaiting(c) ? oldestBlockers.get(new Key(c)) : null;
    return blocker == null ? null : blocker.entry().fingerprint();
  }

  private static boolean isWaiting(CaseSummary c) {
    return c.state() == OpenCase.State.WAITING;
  }
}
