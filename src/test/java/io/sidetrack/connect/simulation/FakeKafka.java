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
  final Map<Address, Letter> letters = new HashMap<>();
  final List<Event> events = new ArrayList<>();
  final Map<String, Long> earliest = new HashMap<>();
  String topicId = "first";

  /** The topics, or the group, for which the broker fails every call. */
  final Set<String> refusing = new HashSet<>();

  private final World world;
  private final Map<String, Long> ends = new HashMap<>();

  /** The journal as its valid entries give it, whatever compaction has done since. */
  final Ledger truth = new Ledger();

  /** The void entries that no valid one has followed yet. */
  private final Set<Object> unrepaired = new HashSet<>();

  /** Where the journal ended when it last had none of those. */
  private long wholeUpTo;

  FakeKafka(World world) {
    this.world = world;
  }

  long end(String topic) {
    return ends.getOrDefault(topic, 0L);
  }

  long committed(TopicPartition source) {
    return commits.containsKey(source) ? commits.get(source).offset() : 0;
  }

  private Address next(String topic) {
    return new Address(topic, 0, ends.merge(topic, 1L, Long::sum) - 1);
  }

  Address shelve(String topic, Letter given) {
    Letter letter = given;
    if (world.settings.sabotage == Sabotage.STRIP_HEADERS) {
      Wire wire = given.record().wire();
      letter = Letter.of(given.record().with(new Wire(wire.key(), wire.value(), List.of())), "", 0);
    } else if (world.settings.encoded) {
      letter = Letters.read(Letters.write(given, Letters.DEFAULT_HEADER_BYTES));
    }
    if (topic.equals(DLQ) && world.operator.askedToSkip(letter)) {
      world.history.skipped.add(letter.origin());
    }
    Address at = next(topic);
    if (world.settings.sabotage != Sabotage.LOSE_LETTERS) {
      letters.put(at, letter);
      (topic.equals(DLQ) ? world.history.deadLetters : world.history.retryLetters).add(letter);
    }
    return at;
  }

  void ask(Request given) {
    Request request = world.settings.encoded ? Letters.readRequest(Letters.write(given)) : given;
    Address at = next(RETRY_1);
    requests.put(at.offset(), request);
    letters.put(at, request.letter());
  }

  void announce(Event event) {
    if (event.outcome() == Event.Outcome.ARCHIVED) {
      world.history.archived(event.id());
    }

    events.add(world.settings.encoded ? Event.read(event.write().value()) : event);
  }

  long append(JournalEntry given) {
    JournalEntry entry = sabotaged(given);
    if (world.settings.encoded) {
      entry = Journal.read(Journal.write(entry), source -> true);
    }
    long offset = next(JOURNAL).offset();
    journal.put(offset, entry);
    boolean valid = truth.read(entry);
    if (world.tracing()) {
      world.trace("journal " + offset + (valid ? " " : " void ") + entry);
    }
    if (!valid) {
      unrepaired.add(keyOf(entry));
    } else {
      unrepaired.remove(keyOf(entry));
      if (entry instanceof JournalEntry.Case c && c.open() != null) {
        world.history.setAside(new Address(c.source(), c.open().offset()));
      }
    }
    if (journalIsWhole()) {
      wholeUpTo = offset + 1;
    }
    return offset;
  }

  private JournalEntry sabotaged(JournalEntry entry) {
    if (!(entry instanceof JournalEntry.Case c)) {
      return entry;
    }
    if (world.settings.sabotage == Sabotage.IGNORE_STAMPS) {
      return new JournalEntry.Case(c.source(), truth.stamp(c.source()), c.slot(), c.open());
    }
    boolean forgotten =
        world.settings.sabotage == Sabotage.FORGET_OVERTAKEN
            && c.open() != null
            && c.open().overtaken();
    return forgotten ? new JournalEntry.Holding(c.source(), null) : entry;
  }

  boolean journalIsWhole() {
    return unrepaired.isEmpty();
  }

  /** Compacts what the topic's lag would allow, given that an owner repairs well within it. */
  void compact() {
    compactBelow(wholeUpTo);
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
    letters.keySet().removeIf(at -> at.topic().equals(topic) && at.offset() < offset);
    if (topic.equals(RETRY_1)) {
      requests.headMap(offset).clear();
    }
  }
}
