package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.Journal;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.Scanner;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * A journal, folded into its open cases. It changes only in {@link #refresh}, which reads just what
 * is new. It is thread-safe, and hands out copies.
 */
public final class Ledger implements AutoCloseable {
  /** Well within the day for which the journal keeps the tombstone of a closed case. */
  private static final Duration LONGEST_PAUSE = Duration.ofHours(12);

  private final Cluster cluster;
  private final Scanner scanner;
  private WrappedSink sink;
  private Fold fold = new Fold();
  private Map<TopicPartition, Long> read = Map.of();
  private Uuid journalId = Uuid.ZERO_UUID;
  private Instant refreshed = Instant.EPOCH;
  private long version;
  private @Nullable List<Case> oldestFirst;

  Ledger(Cluster cluster, WrappedSink sink) {
    this.cluster = cluster;
    this.sink = sink;
    this.scanner = cluster.scanner();
  }

  /** Reads up to the journal's present end, and says whether there was anything new. */
  public synchronized boolean refresh() {
    String journal = sink.journal();
    TopicDescription topic =
        cluster
            .describe(journal)
            .orElseThrow(() -> new TriageException("The journal " + journal + " was deleted."));
    Instant now = Instant.now();
    if (!topic.topicId().equals(journalId) || now.isAfter(refreshed.plus(LONGEST_PAUSE))) {
      fold = new Fold();
      read = Map.of();
      journalId = topic.topicId();
    }
    Map<TopicPartition, Long> ends =
        cluster.latest(
            topic.partitions().stream()
                .map(partition -> new TopicPartition(journal, partition.partition()))
                .toList());
    refreshed = now;
    if (ends.equals(read)) {
      return false;
    }
    version++;
    oldestFirst = null;
    // A scan that fails leaves the positions where the fold stands, so no entry is taken twice.
    Map<TopicPartition, Long> reached = new HashMap<>(read);
    read = reached;
    scanner.scan(
        Map.copyOf(reached),
        ends,
        record -> {
          take(Wire.of(record));
          reached.put(new TopicPartition(journal, record.partition()), record.offset() + 1);
        });
    read = ends;
    return true;
  }

  private void take(Wire wire) {
    JournalEntry entry = Journal.read(wire, source -> true);
    if (entry == null) {
      sink = new WrappedSink(sink.journal(), Journal.readDescription(wire));
    } else {
      fold.take(entry);
    }
  }

  /** The sink, with the newest description that has been read. */
  public synchronized WrappedSink sink() {
    return sink;
  }

  /** Grows whenever the content may have changed: a key for caches. */
  public synchronized long version() {
    return version;
  }

  /** The open cases, oldest first, and in offset order within each source partition. */
  public synchronized List<Case> cases() {
    if (oldestFirst == null) {
      oldestFirst = Collections.unmodifiableList(fold.oldestFirst());
    }
    return oldestFirst;
  }

  /** The open cases of an id: nearly always one, or none. */
  public synchronized List<Case> find(Address id) {
    return fold.find(id);
  }

  /** The case as it stands now, unless it has closed. */
  public synchronized Optional<Case> current(Case earlier) {
    return Optional.ofNullable(fold.of(earlier.source()).get(earlier.slot()));
  }

  /** The later cases of its key that wait for this one, in order. */
  public synchronized List<Case> behind(Case c) {
    return blocks(c)
        ? ofKey(c, fold.of(c.source()).tailMap(c.slot(), false))
            .filter(later -> later.state() != OpenCase.State.DEAD)
            .toList()
        : List.of();
  }

  /** The first case of its key, if this one has to wait for it. */
  public synchronized Optional<Case> ahead(Case c) {
    return ofKey(c, fold.of(c.source()).headMap(c.slot(), false)).filter(this::blocks).findFirst();
  }

  private boolean blocks(Case c) {
    return c.blocks(sink.description().ordering());
  }

  private static Stream<Case> ofKey(Case c, Map<Long, Case> among) {
    return among.values().stream().filter(other -> other.open().keyHash() == c.open().keyHash());
  }

  /** The source partitions that their owners last reported as held. */
  public synchronized Map<TopicPartition, Hold> holds() {
    return Map.copyOf(fold.holds);
  }

  /** How far each source partition's owner has come. */
  public synchronized Map<TopicPartition, JournalEntry.Progress> checkpoints() {
    return Map.copyOf(fold.checkpoints);
  }

  /** Whether a checkpoint of the partition has ever listed a skip by this asker. */
  synchronized boolean hasAcceptedSkip(TopicPartition source, Asker asker) {
    return fold.skipAskers.getOrDefault(source, Set.of()).contains(asker.id());
  }

  /**
   * Joins a letter that was read from a topic to its case, if it has one. A letter is written just
   * before its journal entry, so a very new one may have none yet.
   */
  public synchronized Item attach(Item item) {
    List<Case> cases = item.found().originKnown() ? fold.find(item.id()) : List.of();
    for (Case c : cases) {
      if (c.open().at().equals(item.at())) {
        return new Item(item.at(), item.found(), c, item.copy());
      }
    }
    return cases.isEmpty() ? item : new Item(item.at(), item.found(), null, Item.Copy.OUTDATED);
  }

  /**
   * Whether the journal has named this dead letter of ours, or a later one of its source partition.
   * If not, its entry may be on its way, or was compacted away over a day ago.
   */
  public synchronized boolean hasReached(Item item) {
    Address last = fold.lastLetters.get(item.id().topicPartition());
    return last != null && Fold.covers(last, item.at());
  }

  @Override
  public synchronized void close() {
    scanner.close();
  }
}
