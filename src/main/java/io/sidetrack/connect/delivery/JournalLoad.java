package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.JournalEntry.Progress;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Stamps;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Folds a partition's journal, from its first entry, into a casebook. */
final class JournalLoad {
  private final Stamps stamps = new Stamps();
  private final CaseTable cases = new CaseTable(c -> c.slot);
  private final Set<Long> voided = new HashSet<>();
  private final Casebook book;
  private @Nullable Progress progress;

  JournalLoad(Casebook book) {
    this.book = book;
  }

  void read(JournalEntry entry) {
    boolean valid = stamps.admit(entry);
    if (entry instanceof JournalEntry.Case c) {
      if (valid) {
        apply(c);
      } else {
        voided.add(c.slot());
      }
    } else if (valid && entry instanceof JournalEntry.Checkpoint checkpoint) {
      progress = checkpoint.progress();
    }
  }

  private void apply(JournalEntry.Case entry) {
    voided.remove(entry.slot());
    book.notes.remove(entry.slot());
    OpenCase open = entry.open();
    if (open == null) {
      cases.remove(entry.slot());
      return;
    }
    Case c = Case.of(entry.slot(), open);
    book.shelve(c, open.at());
    book.originOffset(c, open.offset());
    if (open.note() != null) {
      book.notes.put(c.slot, open.note());
    }
    cases.put(c);
  }

  /** Enters the open cases into the casebook. */
  void finish() {
    List<Case> open = cases.values();
    open.sort(Comparator.comparingLong(c -> c.slot));
    open.forEach(book::add);
  }

  /** The last checkpoint, or null if the partition has never had an owner. */
  @Nullable Progress progress() {
    return progress;
  }

  /** The slots whose last entry is void. Compaction would keep that one, so they are rewritten. */
  Set<Long> voided() {
    return voided;
  }
}
