package io.sidetrack.connect.delivery.cases;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.letter.journal.OpenCase;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds a partition's open cases from its journal entries. The caller must pass in every entry,
 * starting with the oldest. Entries that a former owner wrote after a newer owner had fenced it are
 * ignored.
 */
public final class JournalLoader {
  private final EpochFilter epochFilter = new EpochFilter();
  private final CaseTable loaded = new CaseTable(c -> c.slot());
  private final Set<Long> slotsToRewrite = new HashSet<>();
  private final Map<Long, RecordAddress> replayCopies = new HashMap<>();
  private final CaseIndex cases;
  private @Nullable Progress progress;

  public JournalLoader(CaseIndex cases) {
    this.cases = cases;
  }

  public void read(JournalEntry entry) {
    boolean valid = epochFilter.accept(entry);
    if (entry instanceof JournalEntry.CaseEntry c) {
      if (valid) {
        apply(c);
      } else if (c.epoch() != EpochFilter.UNREADABLE || loaded.get(c.slot()) != null) {
        // An unreadable record with no open case before it stays in the journal, because it is the
        // only sign that a case may have been lost.
        slotsToRewrite.add(c.slot());
      }
    } else if (valid && entry instanceof JournalEntry.Checkpoint checkpoint) {
      progress = checkpoint.progress();
    }
  }

  private void apply(JournalEntry.CaseEntry entry) {
    slotsToRewrite.remove(entry.slot());
    OpenCase open = entry.openCase();
    cases.requests().set(entry.slot(), open == null ? CaseRequests.NONE : open.requests());
    replayCopies.compute(entry.slot(), (slot, old) -> open == null ? null : open.inReplayTopic());
    if (open == null) {
      loaded.remove(entry.slot());
      return;
    }
    Case c = Case.of(entry.slot(), open);
    cases.setStoredAddress(c, open.at());
    cases.setOriginOffset(c, open.offset());

    loaded.put(c);
  }

  /**
   * Enters the open cases into the index of cases.
   *
   * @param readsReplayTopic false if the connector has left the buffered mode. A case whose copy is
   *     in the replay topic is then simply retried.
   */
  public void addCasesToIndex(boolean readsReplayTopic) {
    if (readsReplayTopic) {
      replayCopies.forEach(
          (slot, copy) -> {
            Case c = requireNonNull(loaded.get(slot));
            c.setScheduled(true);
            c.setInReplayTopic(true);
            cases.replayCopies().put(c, copy);
          });
    }
    List<Case> open = loaded.values();
    open.sort(Comparator.comparingLong(c -> c.slot()));
    open.forEach(cases::add);
  }

  /**
   * The progress that the partition's owners last saved in the journal, or null if the partition
   * has never had an owner.
   */
  public @Nullable Progress progress() {
    return progress;
  }

  /**
   * The slots of the cases whose last journal entry was ignored, because a fenced owner wrote it.
   * The caller must write a new entry for each of these slots, or compaction would keep only the
   * ignored entry.
   */
  public Set<Long> slotsToRewrite() {
    return slotsToRewrite;
  }
}
