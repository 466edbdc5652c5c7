package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** A record key within one source partition, which is the unit whose order is kept. */
record CaseKey(TopicPartition source, long hash) {
  CaseKey(CaseSummary c) {
    this(c.source(), c.entry().keyHash());
  }

  /** The oldest case that blocks each wanted key. A partition's cases must be in offset order. */
  static Map<CaseKey, CaseSummary> oldestBlockers(
      List<CaseSummary> cases, Ordering ordering, Predicate<CaseKey> wanted) {
    Map<CaseKey, CaseSummary> oldest = new HashMap<>();
    for (CaseSummary c : cases) {
      CaseKey key = new CaseKey(c);
      if (c.blocksKey(ordering) && wanted.test(key)) {
        oldest.putIfAbsent(key, c);
      }
    }
    return oldest;
  }
}
