package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.text.CommaLists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The records of a journal that could not be read, and were skipped.
 *
 * @param examples the addresses of the first few of them
 * @param lostCases the ids of the records whose cases have an unreadable entry and no readable one.
 *     Such a record may be undelivered, and no task tracks it.
 */
public record JournalDamage(
    long skipped, List<RecordAddress> examples, List<RecordAddress> lostCases) {
  private static final int NAMED = 5;

  /** Sentences for the operator; none if the whole journal could be read. */
  public List<String> warnings(WrappedConnector connector) {
    List<String> warnings = new ArrayList<>();
    if (skipped > 0) {
      warnings.add(
          "The journal of %s has %d unreadable %s skipped: %s. Only Sidetrack may write to that topic."
              .formatted(
                  connector.name(),
                  skipped,
                  skipped == 1 ? "record, which is" : "records, which are",
                  CommaLists.joinWithRemainder(examples, skipped)));
    }
    if (!lostCases.isEmpty()) {
      warnings.add(
          "%s may have lost the case of %s, which has no readable journal entry. Look for the record in %s and the retry topics, and replay it with --topic and --allow-stale."
              .formatted(
                  connector.name(),
                  CommaLists.joinWithRemainder(
                      lostCases.stream().limit(NAMED).toList(), lostCases.size()),
                  connector.description().dlqTopicOf(lostCases.get(0).topic())));
    }
    return warnings;
  }

  /** Collects the damage while a journal is read in order. */
  static final class Collector {
    private final List<RecordAddress> examples = new ArrayList<>();
    private final Map<TopicPartition, Long> epochs = new HashMap<>();

    /** For each case that may be lost, the owner's epoch when the unreadable record was written. */
    private final Map<RecordAddress, Long> lostCases = new LinkedHashMap<>();

    private long skipped;

    /**
     * Notes an unreadable record. A tombstone over a case that is not open loses nothing more, and
     * is how an operator ends the warning about that case.
     */
    void addUnreadable(RecordAddress at, RecordBytes bytes, JournalState state) {
      if (skipped++ < NAMED) {
        examples.add(at);
      }
      if (JournalSerde.voidEntryFor(bytes) instanceof JournalEntry.CaseEntry c
          && !state.casesOf(c.source()).containsKey(c.slot())) {
        RecordAddress id = new RecordAddress(c.source(), c.slot());
        if (bytes.value() == null) {
          lostCases.remove(id);
        } else {
          lostCases.putIfAbsent(id, epochs.getOrDefault(c.source(), EpochFilter.UNREADABLE));
        }
      }
    }

    /**
     * Notes a valid entry. An owner that loaded its cases before the unreadable record knows the
     * truth about the case. A later owner's tombstone only says that it found no case.
     */
    void addValid(JournalEntry.OwnerEntry entry) {
      epochs.put(entry.source(), entry.epoch());
      if (!lostCases.isEmpty() && entry instanceof JournalEntry.CaseEntry c) {
        lostCases.computeIfPresent(
            new RecordAddress(c.source(), c.slot()),
            (id, epoch) -> c.openCase() != null || epoch == c.epoch() ? null : epoch);
      }
    }

    JournalDamage toDamage() {
      return new JournalDamage(skipped, List.copyOf(examples), List.copyOf(lostCases.keySet()));
    }
  }
}
