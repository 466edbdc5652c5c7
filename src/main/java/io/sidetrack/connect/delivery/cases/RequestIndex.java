package io.sidetrack.connect.delivery.cases;

import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase.Cancellation;
import io.sidetrack.connect.letter.journal.OpenCase.Note;
import io.sidetrack.connect.letter.journal.OpenCase.UntriedReplay;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeMap;

/**
 * The {@link CaseRequests} of one partition's cases, by slot. Each part has its own map, so that
 * the task finds the requests that it can act on without passing over the others.
 */
public final class RequestIndex {
  private final NavigableMap<Long, Note> notes = new TreeMap<>();
  private final Map<Long, UntriedReplay> replays = new HashMap<>();
  private final NavigableMap<Long, Cancellation> cancellations = new TreeMap<>();

  public CaseRequests get(long slot) {
    return isEmpty()
        ? CaseRequests.NONE
        : new CaseRequests(notes.get(slot), replays.get(slot), cancellations.get(slot));
  }

  public void set(long slot, CaseRequests requests) {
    notes.compute(slot, (same, old) -> requests.note());
    replays.compute(slot, (same, old) -> requests.replay());
    cancellations.compute(slot, (same, old) -> requests.cancellation());
  }

  /** The requests that have been accepted and not yet carried out. The caller may remove them. */
  public NavigableMap<Long, Note> notes() {
    return notes;
  }

  public boolean hasNote(long slot) {
    return notes.containsKey(slot);
  }

  /** The slots of the cases that have a withdrawal or a replacement to finish. */
  public SortedSet<Long> cancelledSlots() {
    return cancellations.navigableKeySet();
  }

  public boolean isEmpty() {
    return notes.isEmpty() && replays.isEmpty() && cancellations.isEmpty();
  }

  /** Whether a request can be carried out now, or as soon as this source position is committed. */
  public boolean hasAnyDue(long position) {
    return !cancellations.isEmpty()
        || notes.lowerKey(position) != null
        || notes.ceilingKey(JournalEntry.CaseEntry.REPLAY_SLOT_BASE) != null;
  }
}
