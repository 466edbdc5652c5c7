package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The journal's entries about one partition of the replay topic, as far as this task has read them.
 * They are how the owner of a case and the owner of that partition, which may be different tasks,
 * agree that a record is delivered once.
 *
 * <ol>
 *   <li>The case's owner copies the record to the replay topic, and notes the copy's address on the
 *       case. A crash in between leaves a copy that no case knows.
 *   <li>It reads that note back from the journal, which shows that it still owned the case, and
 *       then writes a <em>permit</em> for the address. At most one copy of a case has a permit.
 *   <li>The replay partition's owner gives the sink only a record that has a permit. It writes an
 *       <em>attempt</em> first, so that it decides in the same way if it reads the record again,
 *       and later the attempt's outcome.
 *   <li>The case's owner closes the case or moves it on, reads that back, and removes the permit.
 *   <li>The replay partition's owner removes the attempt, once it has committed the record.
 * </ol>
 */
public final class ReplayJournal {
  final Map<Long, JournalEntry.Permit> permits = new HashMap<>();
  final Map<Long, ReplayAttempt> attempts = new HashMap<>();

  /** The offsets whose last attempt entry is a former owner's, and must be written again. */
  final Set<Long> voided = new HashSet<>();

  private final EpochFilter epochs = new EpochFilter();

  /** Takes the partition's next entry. The caller must pass in every entry, from the oldest. */
  void read(JournalEntry entry) {
    boolean valid = epochs.accept(entry);
    if (entry instanceof JournalEntry.PermitEntry permit) {
      permits.compute(permit.offset(), (offset, old) -> permit.permit());
    } else if (entry instanceof JournalEntry.AttemptEntry attempt && valid) {
      attempts.compute(attempt.offset(), (offset, old) -> attempt.attempt());
      voided.remove(attempt.offset());
    } else if (entry instanceof JournalEntry.AttemptEntry attempt) {
      voided.add(attempt.offset());
    }
  }
}
