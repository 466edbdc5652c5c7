package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;

/**
 * The simulated cluster: the source topics, the consumer group's offsets, and Sidetrack's own
 * topics, which have one partition each.
 */
final class FakeKafka {
  static final String DLQ = "dlq";
  static final String RETRY_1 = "retry-1";
  static final String REPLAY = "replay";
  static final String JOURNAL = "journal";
  static final String EVENTS = "events";
  static final String SOURCES = "sources";
  static final String GROUP = "group";

  final Map<TopicPartition, NavigableMap<Long, RawRecord>> sources = new HashMap<>();
  final Map<TopicPartition, StateStore.Commit> commits = new HashMap<>();
  final NavigableMap<Long, JournalEntry> journal = new TreeMap<>();
  final NavigableMap<Long, OperatorRequest> requests = new TreeMap<>();

  /** Tasks read no request from this offset on, as when a consumer's next fetch is slow. */
  long requestsReadableBelow = Long.MAX_VALUE;

  final Map<RecordAddress, FailedRecord> failedRecords = new HashMap<>();
  final List<Event> events = new ArrayList<>();
  final Map<String, Long> earliest = new HashMap<>();
  String topicId = "first";

  /** The topics, or the group, for which the broker fails every call. */
  final Set<String> refusing = new HashSet<>();

  /** The outgoing records, events and journal entries that the broker refuses one by one. */
  Predicate<Object> tooLarge = record -> false;

  /** How often each of Sidetrack's topics was deleted and created again. */
  final Map<String, Integer> recreations = new HashMap<>();

  /** How many offsets that hold no record follow the last record of each source partition. */
  int trailingMarkers;

  /** The source topics that do not exist. */
  final Set<String> missing = new HashSet<>();

  private final Simulation sim;
  private final Map<String, Long> ends = new HashMap<>();

  /**
   * The state that the journal's valid entries add up to. Compaction does not change it, so checks
   * use it as the reference.
   */
  final JournalContents validJournal = new JournalContents();

  /**
   * The journal keys whose latest entry is void, because a former owner wrote it. The current owner
   * must write a valid entry after each.
   */
  private final Set<Object> unrepaired = new HashSet<>();

  /** The journal's end offset at the last moment when {@link #unrepaired} was empty. */
  private long repairedUpTo;

  FakeKafka(Simulation sim) {
    this.sim = sim;
  }

  long end(String topic) {
    return ends.getOrDefault(topic, 0L);
  }

  long committed(TopicPartition source) {
    return commits.containsKey(source) ? commits.get(source).offset() : 0;
  }

  private RecordAddress nextPosition(String topic) {
    return new RecordAddress(topic, 0, ends.merge(topic, 1L, Long::sum) - 1);
  }

  RecordAddress writeFailedRecord(String topic, FailedRecord given) {
    FailedRecord failedRecord = given;
    if (sim.settings.sabotage == Sabotage.STRIP_HEADERS) {
      RecordBytes recordBytes = given.record().bytes();
      failedRecord =
          FailedRecord.of(
              given
                  .record()
                  .withBytes(new RecordBytes(recordBytes.key(), recordBytes.value(), List.of())),
              "",
              0);
    } else if (sim.settings.encoded) {
      failedRecord =
          FailedRecordSerde.read(
              FailedRecordSerde.write(given, FailedRecordSerde.DEFAULT_HEADER_BYTES));
    }
    if (topic.equals(DLQ) && sim.operator.askedToSkip(failedRecord)) {
      sim.history.skipped.add(failedRecord.origin());
    }
    RecordAddress at = nextPosition(topic);
    if (topic.equals(REPLAY)) {
      RecordBytes bytes = FailedRecordSerde.write(given, FailedRecordSerde.DEFAULT_HEADER_BYTES);
      sources
          .get(at.topicPartition())
          .put(at.offset(), new RawRecord(at, sim.now(), TimestampType.CREATE_TIME, bytes));
    } else if (sim.settings.sabotage != Sabotage.LOSE_FAILED_RECORDS) {
      failedRecords.put(at, failedRecord);
      (topic.equals(DLQ) ? sim.history.deadLetters : sim.history.retryTopicRecords)
          .add(failedRecord);
    }
    return at;
  }

  void writeRequest(OperatorRequest given) {
    OperatorRequest request =
        sim.settings.encoded
            ? FailedRecordSerde.readRequest(FailedRecordSerde.write(given))
            : given;
    RecordAddress at = nextPosition(RETRY_1);
    requests.put(at.offset(), request);
    failedRecords.put(at, request.failedRecord());
  }

  void writeEvent(Event event) {
    if (event.outcome() == Event.Outcome.ARCHIVED) {
      sim.history.archived(event.id());
    }

    events.add(sim.settings.encoded ? Event.read(event.toRecordBytes().value()) : event);
  }

  long appendToJournal(JournalEntry given) {
    JournalEntry entry = sabotaged(given);
    if (sim.settings.encoded) {
      entry = JournalSerde.read(JournalSerde.write(entry), source -> true);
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
      if (entry instanceof JournalEntry.CaseEntry c && c.openCase() != null) {
        sim.history.setAside(new RecordAddress(c.source(), c.openCase().offset()));
      }
    }
    if (isJournalRepaired()) {
      repairedUpTo = offset + 1;
    }
    return offset;
  }

  private JournalEntry sabotaged(JournalEntry entry) {
    if (!(entry instanceof JournalEntry.CaseEntry c)) {
      return entry;
    }
    if (sim.settings.sabotage == Sabotage.IGNORE_EPOCHS) {
      return new JournalEntry.CaseEntry(
          c.source(), validJournal.epochOf(c.source()), c.slot(), c.openCase());
    }
    boolean forgotten =
        sim.settings.sabotage == Sabotage.FORGET_OVERTAKEN
            && c.openCase() != null
            && c.openCase().overtaken();
    return forgotten ? new JournalEntry.HoldEntry(c.source(), null) : entry;
  }

  boolean isJournalRepaired() {
    return unrepaired.isEmpty();
  }

  /**
   * Compacts the journal as far as {@code min.compaction.lag.ms} would allow, assuming that an
   * owner repairs void entries well within that lag.
   */
  void compact() {
    compactBelow(repairedUpTo);
  }

  void compactBelow(long offset) {
    Set<Object> seen = new HashSet<>();
    journal.headMap(offset, false).descendingMap().values().removeIf(e -> !seen.add(keyOf(e)));
  }

  private static Object keyOf(JournalEntry entry) {
    long slot = 0;
    if (entry instanceof JournalEntry.CaseEntry c) {
      slot = c.slot();
    } else if (entry instanceof JournalEntry.PermitEntry permit) {
      slot = permit.offset();
    } else if (entry instanceof JournalEntry.AttemptEntry attempt) {
      slot = attempt.offset();
    }
    return List.of(entry.getClass(), entry.source(), slot);
  }

  /** Deletes a retry topic or the DLQ, and creates it again, so that its offsets start at 0. */
  void recreate(String topic) {
    trim(topic, end(topic));
    earliest.remove(topic);
    ends.remove(topic);
    recreations.merge(topic, 1, Integer::sum);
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
