package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The records that go ahead if some cases are discarded or released, because they wait for those
 * cases and for no other that has failed.
 *
 * @param tombstones how many of them have a null value, which a sink may take for a delete
 * @param examples the ids of the oldest few
 */
public record UnblockedCases(long total, long tombstones, List<RecordAddress> examples) {
  public static final UnblockedCases NONE = new UnblockedCases(0, 0, List.of());

  private static final int MAX_EXAMPLES = 5;

  /** The selected cases of one key, and whether the pass has reached the first of them. */
  private static final class SelectedOfKey {
    final Set<Long> slots = new HashSet<>(2);
    boolean reached;
  }

  /** Finds what goes ahead without the selected cases, in one pass over the open cases. */
  public static UnblockedCases without(Collection<CaseSummary> selected, JournalView journal) {
    return without(
        selected,
        journal.cases(),
        Ordering.fromJournal(journal.connector().description().ordering()));
  }

  /** The open cases must be in offset order within each source partition. */
  static UnblockedCases without(
      Collection<CaseSummary> selected, List<CaseSummary> open, Ordering ordering) {
    Map<CaseKey, SelectedOfKey> byKey = new HashMap<>();
    for (CaseSummary c : selected) {
      if (c.blocksKey(ordering)) {
        byKey.computeIfAbsent(new CaseKey(c), key -> new SelectedOfKey()).slots.add(c.slot());
      }
    }
    if (byKey.isEmpty()) {
      return NONE;
    }
    long total = 0;
    long tombstones = 0;
    List<RecordAddress> examples = new ArrayList<>();
    for (CaseSummary c : open) {
      SelectedOfKey ofKey = byKey.get(new CaseKey(c));
      if (ofKey == null) {
        continue;
      }
      if (ofKey.slots.contains(c.slot())) {
        ofKey.reached = true;
        continue;
      }
      if (ofKey.reached && !c.isDead()) {
        total++;
        tombstones += c.entry().tombstone() ? 1 : 0;
        if (examples.size() < MAX_EXAMPLES) {
          examples.add(c.id());
        }
      }
      if (c.state() != OpenCase.State.WAITING && c.blocksKey(ordering)) {
        // This case has failed and stays open, so the rest of its key goes on waiting.
        byKey.remove(new CaseKey(c));
      }
    }
    return new UnblockedCases(total, tombstones, List.copyOf(examples));
  }
}
