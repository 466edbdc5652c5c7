package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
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
public final class JournalView implements AutoCloseable {
  /** Well within the day for which the journal keeps the tombstone of a closed case. */
  private static final Duration MAX_REFRESH_GAP = Duration.ofHours(12);

  private final ClusterClient cluster;
  private final RangeReader rangeReader;
  private WrappedConnector connector;
  private JournalState state = new JournalState();
  private Map<TopicPartition, Long> nextOffsets = Map.of();
  private Uuid journalId = Uuid.ZERO_UUID;
  private Instant lastRefresh = Instant.EPOCH;
  private long version;
  private @Nullable List<CaseSummary> oldestFirst;

  public JournalView(ClusterClient cluster, WrappedConnector sink) {
    this.cluster = cluster;
    this.connector = sink;
    this.rangeReader = cluster.openRangeReader();
  }

  /** Reads up to the journal's present end, and says whether there was anything new. */
  public synchronized boolean refresh() {
    String journal = connector.journal();
    TopicDescription topic =
        cluster
            .describeTopic(journal)
            .orElseThrow(() -> new TriageException("The journal " + journal + " was deleted."));
    Instant now = Instant.now();
    if (!topic.topicId().equals(journalId) || now.isAfter(lastRefresh.plus(MAX_REFRESH_GAP))) {
      state = new JournalState();
      nextOffsets = Map.of();
      journalId = topic.topicId();
    }
    Map<TopicPartition, Long> ends =
        cluster.latestOffsets(
            topic.partitions().stream()
                .map(partition -> new TopicPartition(journal, partition.partition()))
                .toList());
    lastRefresh = now;
    if (ends.equals(nextOffsets)) {
      return false;
    }
    version++;
    oldestFirst = null;
    // A scan that fails leaves the positions where the fold stands, so no entry is taken twice.
    Map<TopicPartition, Long> reached = new HashMap<>(nextOffsets);
    nextOffsets = reached;
    rangeReader.scan(
        Map.copyOf(reached),
        ends,
        record -> {
          apply(RecordBytes.of(record));
          reached.put(new TopicPartition(journal, record.partition()), record.offset() + 1);
        });
    nextOffsets = ends;
    return true;
  }

  private void apply(RecordBytes recordBytes) {
    JournalEntry entry = JournalSerde.read(recordBytes, source -> true);
    if (entry == null) {
      connector =
          new WrappedConnector(connector.journal(), JournalSerde.readDescription(recordBytes));
    } else {
      state.apply(entry);
    }
  }

  /** The sink, with the newest description that has been read. */
  public synchronized WrappedConnector connector() {
    return connector;
  }

  /** Grows whenever the content may have changed: a key for caches. */
  public synchronized long version() {
    return version;
  }

  /** The open cases, oldest first, and in offset order within each source partition. */
  public synchronized List<CaseSummary> cases() {
    if (oldestFirst == null) {
      oldestFirst = Collections.unmodifiableList(state.oldestFirst());
    }
    return oldestFirst;
  }

  /** The open cases of an id: nearly always one, or none. */
  public synchronized List<CaseSummary> find(RecordAddress id) {
    return state.find(id);
  }

  /** The case as it stands now, unless it has closed. */
  public synchronized Optional<CaseSummary> current(CaseSummary earlier) {
    return Optional.ofNullable(state.casesOf(earlier.source()).get(earlier.slot()));
  }

  /** The later cases of its key that wait for this one, in order. */
  public synchronized List<CaseSummary> casesWaitingFor(CaseSummary c) {
    return blocksKey(c)
        ? casesWithSameKey(c, state.casesOf(c.source()).tailMap(c.slot(), false))
            .filter(later -> later.state() != OpenCase.State.DEAD)
            .toList()
        : List.of();
  }

  /** The first case of its key, if this one has to wait for it. */
  public synchronized Optional<CaseSummary> caseBlocking(CaseSummary c) {
    return casesWithSameKey(c, state.casesOf(c.source()).headMap(c.slot(), false))
        .filter(this::blocksKey)
        .findFirst();
  }

  private boolean blocksKey(CaseSummary c) {
    return c.blocksKey(Ordering.fromJournal(connector.description().ordering()));
  }

  private static Stream<CaseSummary> casesWithSameKey(CaseSummary c, Map<Long, CaseSummary> among) {
    return among.values().stream().filter(other -> other.entry().keyHash() == c.entry().keyHash());
  }

  /** The source partitions that their owners last reported as held. */
  public synchronized Map<TopicPartition, Hold> holds() {
    return Map.copyOf(state.holds);
  }

  /**
   * The holds of the topics that the connector still subscribes to. Once a topic has left the
   * subscription, no task ends its last hold, so that hold stays in the journal and must be
   * ignored.
   */
  public synchronized Map<TopicPartition, Hold> holdsOfSubscribedTopics() {
    Map<TopicPartition, Hold> holds = new HashMap<>(holds());
    holds.keySet().removeIf(source -> !connector.subscribesTo(source.topic()));
    return holds;
  }

  /** How far each source partition's owner has come. */
  public synchronized Map<TopicPartition, JournalEntry.Progress> checkpoints() {
    return Map.copyOf(state.checkpoints);
  }

  /** Whether a checkpoint of the partition has ever listed a skip by this asker. */
  public synchronized boolean hasAcceptedSkip(TopicPartition source, Requester requester) {
    return state.skipRequesterIds.getOrDefault(source, Set.of()).contains(requester.id());
  }

  /**
   * Joins a letter that was read from a topic to its case, if it has one. A letter is written just
   * before its journal entry, so a very new one may have none yet.
   */
  public synchronized StoredRecord attachCase(StoredRecord stored) {
    List<CaseSummary> cases = stored.parsed().originKnown() ? state.find(stored.id()) : List.of();
    for (CaseSummary c : cases) {
      if (c.entry().at().equals(stored.location())) {
        return new StoredRecord(stored.location(), stored.parsed(), c, stored.copyStatus());
      }
    }
    return cases.isEmpty()
        ? stored
        : new StoredRecord(
            stored.location(), stored.parsed(), null, StoredRecord.CopyStatus.OUTDATED);
  }

  /**
   * Whether the journal has named this dead letter of ours, or a later one of its source partition.
   * If not, its entry may be on its way, or was compacted away over a day ago.
   */
  public synchronized boolean hasCaughtUpWith(StoredRecord stored) {
    RecordAddress last = state.newestDeadLetters.get(stored.id().topicPartition());
    return last != null && JournalState.isAtOrAfter(last, stored.location());
  }

  @Override
  public synchronized void close() {
    rangeReader.close();
  }
}
