package io.sidetrack.connect.letter.journal;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Filters out the journal entries that a former owner of a partition wrote after it had lost the
 * partition.
 *
 * <p>An owner's entries carry its epoch, a number that is higher for each later owner. An entry is
 * void, and must be ignored, if an earlier entry for the same source partition has a higher epoch.
 * Every reader of the journal must apply this rule, and must pass the entries to the filter in
 * order, starting from the first.
 */
public final class EpochFilter {
  /** The epoch of a {@linkplain JournalSerde#voidEntryFor stand-in}, which is always void. */
  public static final long UNREADABLE = -1;

  private final Map<TopicPartition, Long> highestEpochs = new HashMap<>();

  /** Takes the journal's next entry, and returns false if the entry is void. */
  public boolean accept(JournalEntry entry) {
    return !(entry instanceof JournalEntry.OwnerEntry ownerEntry)
        || (ownerEntry.epoch() != UNREADABLE
            && highestEpochs.merge(entry.source(), ownerEntry.epoch(), Math::max)
                == ownerEntry.epoch());
  }
}
