package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.kafka.UnreadableRecordLog;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A tool's view of a connector's journal: the open cases, the holds and the {@linkplain
 * #checkpoints checkpoints}. The cases also show the {@link UnreadRequests}. The view changes only
 * in {@link #refresh}, which reads just the new entries. It is thread-safe, and returns copies.
 */
public final class JournalView implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(JournalView.class);

  /**
   * After this long without a refresh, the journal is read again from its start. Otherwise the view
   * could miss the tombstone of a closed case, which the journal keeps for only a day.
   */
  private static final Duration MAX_REFRESH_GAP = Duration.ofHours(12);

  private final ClusterClient cluster;
  private final RangeReader rangeReader;
  private final UnreadableRecordLog unreadableLog = new UnreadableRecordLog();
  private WrappedConnector connector;
  private JournalState state = new JournalState();
  private final RequestReader requestReader;
  private final UnreadRequests unreadRequests = new UnreadRequests();
  private Map<TopicPartition, Long> nextOffsets = Map.of();
  private Uuid journalId = Uuid.ZERO_UUID;
  private Instant lastRefresh = Instant.EPOCH;
  private long version;
  private @Nullable List<CaseSummary> oldestFirst;

  public JournalView(ClusterClient cluster, WrappedConnector connector) {
    this.cluster = cluster;
    this.connector = connector;
    this.rangeReader = cluster.openRangeReader();
    this.requestReader = new RequestReader(cluster);
  }

  /**
   * Reads up to the present end of the journal and of the requests, and says whether there was
   * anything new. The journal comes first, so that no request is missed that a task reads
   * meanwhile.
   */
  public synchronized boolean refresh() {
    long before = version;
    try {
      readJournal();
      requestReader.read(
          UnreadRequests.offsetsToReadFrom(connector, state),
          request -> {
            noteChange();
            unreadRequests.add(request);
          });
    } finally {
      if (version != before) {
        unreadRequests.applyTo(state);
      }
    }
    return version != before;
  }

  private void noteChange() {
    version++;
    oldestFirst = null;
  }

  private void beginJournalChange() {
    noteChange();
    unreadRequests.takeOff(state);
  }

  private void readJournal() {
    String journal = connector.journal();
    TopicDescription topic =
        cluster
            .describeTopic(journal)
            .orElseThrow(() -> new TriageException("The journal " + journal + " was deleted."));
    Instant now = Instant.now();
    if (!topic.topicId().equals(journalId) || now.isAfter(lastRefresh.plus(MAX_REFRESH_GAP))) {
      log.debug("Reading the journal {} from its start", journal);
      beginJournalChange();
      state = new JournalState();
      nextOffsets = Map.of();
      journalId = topic.topicId();
    }
    Map<TopicPartition, Long> ends =
        cluster.lastStableOffsets(
            topic.partitions().stream()
                .map(partition -> new TopicPartition(journal, partition.partition()))
                .toList());
    lastRefresh = now;
    if (ends.equals(nextOffsets)) {
      return;
    }
    beginJournalChange();
    // The read position is saved after each entry, so that if the scan fails part way, the next
    // refresh applies no entry twice.
    Map<TopicPartition, Long> reached = new HashMap<>(nextOffsets);
    nextOffsets = reached;
    rangeReader.scan(
        Map.copyOf(reached),
        ends,
        record -> {
          applyOrSkip(record);
          reached.put(new TopicPartition(journal, record.partition()), record.offset() + 1);
        });
    nextOffsets = ends;
  }

  private void applyOrSkip(ConsumerRecord<byte[], byte[]> record) {
    RecordBytes bytes = RecordBytes.of(record);
    try {
      apply(bytes, record.timestamp());
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException e) {
      unreadableLog.add(record, e);
      state.damage.addUnreadable(
          new RecordAddress(record.topic(), record.partition(), record.offset()), bytes, state);
    }
  }

  private void apply(RecordBytes recordBytes, long time) {
    JournalEntry entry = JournalSerde.read(recordBytes, source -> true);
    if (entry == null) {
      connector =
          new WrappedConnector(connector.journal(), JournalSerde.readDescription(recordBytes));
    } else {
      state.apply(entry, time);
    }
  }

  /** The connector, with the newest of its settings that have been read from the journal. */
  public synchronized WrappedConnector connector() {
    return connector;
  }

  /** The records that could not be read, and the cases that may have been lost with them. */
  public synchronized JournalDamage damage() {
    return state.damage.toDamage();
  }

  /** A number that grows whenever the content may have changed, for use as a cache key. */
  public synchronized long version() {
    return version;
  }

  /** The open cases, oldest first, and in offset order within each source partition. */
  public synchronized List<CaseSummary> cases() {
    if (oldestFirst == null) {
      oldestFirst = Collections.unmodifiableList(state.casesOldestFirst());
    }
    return oldestFirst;
  }

  /**
   * The open cases that have this id. There is more than one only after repeated replays of a
   * foreign or archived dead letter.
   */
  public synchronized List<CaseSummary> findCases(RecordAddress id) {
    return state.findCases(id);
  }

  /** The present state of a case that was read earlier; nothing if the case has closed. */
  public synchronized Optional<CaseSummary> currentStateOf(CaseSummary earlier) {
    return Optional.ofNullable(state.casesOf(earlier.source()).get(earlier.slot()));
  }

  /** The later cases of the same key that wait for this case, in offset order. */
  public synchronized List<CaseSummary> casesWaitingFor(CaseSummary c) {
    return blocksKey(c)
        ? casesWithSameKey(c, state.casesOf(c.source()).tailMap(c.slot(), false))
            .filter(later -> later.state() != OpenCase.State.DEAD)
            .toList()
        : List.of();
  }

  /** The oldest case of the same key that this case has to wait for, if there is one. */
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
   * The holds of the topics that the connector still subscribes to, its replay topic among them.
   * Once a topic has left the subscription, no task ends its last hold, so that hold stays in the
   * journal and must be ignored.
   */
  public synchronized Map<TopicPartition, Hold> holdsOfSubscribedTopics() {
    Map<TopicPartition, Hold> holds = new HashMap<>(holds());
    holds
        .keySet()
        .removeIf(
            held ->
                !connector.subscribesTo(held.topic())
                    && !connector.description().isReplayTopic(held.topic()));
    return holds;
  }

  /**
   * The last checkpoint of each source partition. A checkpoint is the journal entry in which the
   * partition's owner stores how far it has come through the partition and through the operators'
   * requests, and which skips are in force.
   */
  public synchronized Map<TopicPartition, JournalEntry.Progress> checkpoints() {
    return Map.copyOf(state.checkpoints);
  }

  /** Whether the partition's last owner ran release 0.1.0, whose checkpoints have fewer fields. */
  public synchronized boolean wasLastOwnedByFirstRelease(TopicPartition source) {
    JournalEntry.Progress progress = state.checkpoints.get(source);
    return progress != null && progress.deliveredAt() == null;
  }

  /** The skips of single records that no task has read yet. */
  synchronized Map<TopicPartition, List<AcceptedSkip>> unreadSkips() {
    return unreadRequests.skips();
  }

  /** A warning that requests are not shown until a task has read them, if that is so. */
  public synchronized Optional<String> warningAboutRequests() {
    return Optional.ofNullable(requestReader.refusal())
        .map(why -> "A request is not shown until a task has read it. " + why);
  }

  /** When the owners of each source partition last did something. */
  public synchronized Map<TopicPartition, PartitionActivity> activity() {
    return Map.copyOf(state.activity);
  }

  /**
   * When the partition's first retrying case is due, in epoch milliseconds. It is 0 if there is no
   * such case, or if that case has to wait for an older one. A case that waits for a buffered
   * sink's commit is passed over, because its owner is not late with it.
   */
  public synchronized long firstRetryDueAt(TopicPartition source) {
    return state.casesOf(source).values().stream()
        .filter(c -> c.state() == OpenCase.State.RETRYING)
        .filter(c -> !c.isInReplayTopic() && !c.isAboveSinksCommit(state.checkpoints.get(source)))
        .findFirst()
        .filter(c -> caseBlocking(c).isEmpty())
        .map(c -> c.entry().due())
        .orElse(0L);
  }

  /**
   * How many records of a partition a buffered sink has taken and not committed, as of the last
   * checkpoint. For a source partition it is a count of offsets, less those that were set aside.
   */
  public synchronized long countUncommitted(TopicPartition partition) {
    JournalEntry.Progress progress = state.checkpoints.get(partition);
    JournalEntry.BufferedProgress buffered = progress == null ? null : progress.buffered();
    if (progress == null || buffered == null || buffered.readBelow() <= progress.offset()) {
      return 0;
    }
    long from = progress.offset();
    long to = buffered.readBelow();
    if (!connector.description().isReplayTopic(partition.topic())) {
      return to - from - state.casesOf(partition).subMap(from, to).size();
    }
    return cases().stream()
        .flatMap(c -> Stream.ofNullable(c.entry().inReplayTopic()))
        .filter(copy -> copy.topicPartition().equals(partition))
        .filter(copy -> copy.offset() >= from && copy.offset() < to)
        .count();
  }

  /** How long a healthy buffered sink may keep a record uncommitted, if the journal says. */
  public synchronized Optional<Duration> sinkCommitsWithin() {
    return state.activity.values().stream()
        .max(Comparator.comparingLong(PartitionActivity::checkpointAt))
        .flatMap(PartitionActivity::sinkCommitsWithin);
  }

  /**
   * Whether the partition's owner has accepted a skip from this requester, even if that skip has
   * since finished. It has if any checkpoint that this view has read lists the skip.
   */
  public synchronized boolean hasAcceptedSkip(TopicPartition source, Requester requester) {
    return state.skipRequesterIds.getOrDefault(source, Set.of()).contains(requester.id());
  }

  /**
   * Returns a record that was read from a topic, with its open case attached. If the case points to
   * another copy of the record, no case is attached, and the result is marked as outdated. A very
   * new record may have no case yet, because it is written just before its journal entry.
   */
  public synchronized StoredRecord attachCase(StoredRecord stored) {
    List<CaseSummary> cases =
        stored.parsed().originKnown() ? state.findCases(stored.id()) : List.of();
    for (CaseSummary c : cases) {
      if (c.recordAddress().equals(stored.location())) {
        return stored.withCase(c, stored.copyStatus());
      }
    }
    return cases.isEmpty() ? stored : stored.withCase(null, StoredRecord.CopyStatus.OUTDATED);
  }

  /**
   * Whether this view has read a journal entry for this dead letter, or for a later dead letter of
   * the same source partition. If it has not, either the entry is about to be written, or the case
   * closed over a day ago and its entries were compacted away.
   */
  public synchronized boolean hasCaughtUpWith(StoredRecord stored) {
    RecordAddress last = state.newestDeadLetters.get(stored.id().topicPartition());
    return last != null && JournalState.isAtOrAfter(last, stored.location());
  }

  @Override
  public synchronized void close() {
    rangeReader.close();
    requestReader.close();
  }
}
