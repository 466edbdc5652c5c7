package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/** The cluster: source topics, the group's offsets, and Sidetrack's topics with one partition. */
final class FakeKafka {
  static final String DLQ = "dlq";
  static final String RETRY_1 = "retry-1";
  static final String JOURNAL = "journal";
  static final String EVENTS = "events";
  static final String GROUP = "group";

  final Map<TopicPartition, NavigableMap<Long, RawRecord>> sources = new HashMap<>();
  final Map<TopicPartition, StateStore.Commit> commits = new HashMap<>();
  final NavigableMap<Long, JournalEntry> journal = new TreeMap<>();
  final NavigableMap<Long, Request> requests = new TreeMap<>();
  final Map<Address, Letter> failedRecords = new HashMap<>();
  final List<Event> events = new ArrayList<>();
  final Map<String, Long> earliest = new HashMap<>();
  String topicId = "first";

  /** The topics, or the group, for which the broker fails every call. */
  final Set<String> refusing = new HashSet<>();

  private final World sim;
  private final Map<String, Long> ends = new HashMap<>();

  /** The journal as its valid entries give it, whatever compaction has done since. */
  final Ledger validJournal = new Ledger();

  /** The void entries that no valid one has followed yet. */
  private final Set<Object> unrepaired = new HashSet<>();

  /** Where the journal ended when it last had none of those. */
  private long repairedUpTo;

  FakeKafka(World sim) {
    this.sim = sim;
  }

  long end(String topic) {
    return ends.getOrDefault(topic, 0L);
  }

  long committed(TopicPartition source) {
    return commits.containsKey(source) ? commits.get(source).offset() : 0;
  }

  private Address nextPosition(String topic) {
    return new Address(topic, 0, ends.merge(topic, 1L, Long::sum) - 1);
  }

  Address writeFailedRecord(String topic, Letter given) {
    Letter failedRecord = given;
    if (sim.settings.sabotage == Sabotage.STRIP_HEADERS) {
      Wire recordBytes = given.record().bytes();
      failedRecord =
          Letter.of(
              given.record().withBytes(new Wire(recordBytes.key(), recordBytes.value(), List.of())),
              "",
              0);
    } else if (sim.settings.encoded) {
      failedRecord = Letters.read(Letters.write(given, Letters.DEFAULT_HEADER_BYTES));
    }
    if (topic.equals(DLQ) && sim.operator.askedToSkip(failedRecord)) {
      sim.history.skipped.add(failedRecord.origin());
    }
    Address at = nextPosition(topic);
    if (sim.settings.sabotage != Sabotage.LOSE_LETTERS) {
      failedRecords.put(at, failedRecord);
      (topic.equals(DLQ) ? sim.history.deadLetters : sim.history.retryTopicRecords)
          .add(failedRecord);
    }
    return at;
  }

  void writeRequest(Request given) {
    Request request = sim.settings.encoded ? Letters.readRequest(Letters.write(given)) : given;
    Address at = nextPosition(RETRY_1);
    requests.put(at.offset(), request);
    failedRecords.put(at, request.failedRecord());
  }

  void writeEvent(Event event) {
    if (event.outcome() == Event.Outcome.ARCHIVED) {
      sim.history.archived(event.id());
    }

    events.add(sim.settings.encoded ? Event.read(event.write().value()) : event);
  }

  long appendToJournal(JournalEntry given) {
    JournalEntry entry = sabotaged(given);
    if (sim.settings.encoded) {
      entry = Journal.read(Journal.write(entry), source -> true);
    }
    long offset = nextPosition(JOURNAL).offset();
    journal.put(offset, entry);
    boolean valid = validJournal.apply(entry);
    if (sim.tracing()) {
      sim.trace("journal " + offset + (valid ? " " : " void ") + entry);
    }
    if (!valid) {
      unrepaired.add(keyOf(entry));
    } else {
      unrepaired.remove(keyOf(entry));
      if (entry instanceof JournalEntry.Case c && c.openCase() != null) {
        sim.history.setAside(new Address(c.source(), c.openCase().offset()));
      }
    }
    if (isJournalRepaired()) {
      repairedUpTo = offset + 1;
    }
    return offset;
  }

  private JournalEntry sabotaged(JournalEntry entry) {
    if (!(entry instanceof JournalEntry.Case c)) {
      return entry;
    }
    if (sim.settings.sabotage == Sabotage.IGNORE_STAMPS) {
      return new JournalEntry.Case(
          c.source(), validJournal.epochOf(c.source()), c.slot(), c.openCase());
    }
    boolean forgotten =
        sim.settings.sabotage == Sabotage.FORGET_OVERTAKEN
            && c.openCase() != null
            && c.openCase().overtaken();
    return forgotten ? new JournalEntry.Holding(c.source(), null) : entry;
  }

  boolean isJournalRepaired() {
    return unrepaired.isEmpty();
  }

  /** Compacts what the topic's lag would allow, given that an owner repairs well within it. */
  void compact() {
    compactBelow(repairedUpTo);
  }

  void compactBelow(long offset) {
    Set<Object> seen = new HashSet<>();
    journal.headMap(offset, false).descendingMap().values().removeIf(e -> !seen.add(keyOf(e)));
  }

  private static Object keyOf(JournalEntry entry) {
    return List.of(
        entry.getClass(), entry.source(), entry instanceof JournalEntry.Case c ? c.slot() : 0);
  }

  /** Deletes a topic's records below the offset, as retention or a purge does. */
  void trim(String topic, long offset) {
    earliest.merge(topic, offset, Math::max);
    failedRecords.keySet().removeIf(at -> at.topic().equals(topic) && at.offset() < offset);
    if (topic.equals(RETRY_1)) {
      requests.headMap(offset).clear();
    }
  }
}
