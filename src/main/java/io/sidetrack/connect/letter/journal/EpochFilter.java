package io.sidetrack.connect.letter.journal;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The rule that every reader of the journal applies, from its first entry on: an entry is void if
 * one with a higher stamp, for the same source partition, lies before it.
 */
public final class EpochFilter {
  private final Map<TopicPartition, Long> highestEpochs = new HashMap<>();

  /** Takes the journal's next entry, and says whether it counts. */
  public boolean accept(JournalEntry entry) {
    return !(entry instanceof JournalEntry.OwnerEntry ownerEntry)
        || highestEpochs.merge(entry.source(), ownerEntry.epoch(), Math::max) == ownerEntry.epoch();
  }
}
