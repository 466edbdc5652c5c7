package io.sidetrack.connect.triage;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.request.RequestFactory;
import io.sidetrack.connect.triage.request.RequestSession;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.apache.kafka.common.TopicPartition;

/**
 * One wrapped sink, opened for a tool. It is thread-safe, and sees the cases as they were at the
 * ledger's last {@linkplain JournalView#refresh refresh}.
 */
public final class DlqAdmin implements AutoCloseable {
  private static final int MAX_CAUSES_WITH_EXAMPLE = 100;

  /** How far a worker's clock may be behind another's. */
  private static final Duration MAX_CLOCK_SKEW = Duration.ofHours(1);

  private final ClusterClient cluster;
  private final JournalView journal;
  private final RecordCodecs codecs;
  private final Map<RecordAddress, Failure> exampleFailures = new ConcurrentHashMap<>();

  private DlqAdmin(ClusterClient cluster, JournalView journal, Map<String, ?> registry) {
    this.cluster = cluster;
    this.journal = journal;
    this.codecs = new RecordCodecs(journal.connector().description().formats(), registry);
  }

  /**
   * Reads the sink's journal. The cluster stays the caller's to close.
   *
   * @param registry see {@link RecordCodecs#Codecs}
   */
  public static DlqAdmin open(
      ClusterClient cluster, WrappedConnector sink, Map<String, ?> registry) {
    JournalView journal = new JournalView(cluster, sink);
    try {
      journal.refresh();
      return new DlqAdmin(cluster, journal, registry);
    } catch (RuntimeException e) {
      journal.close();
      throw e;
    }
  }

  public WrappedConnector connector() {
    return journal.connector();
  }

  public JournalView journal() {
    return journal;
  }

  public RecordCodecs codecs() {
    return codecs;
  }

  public StoredRecordReader recordReader() {
    return new StoredRecordReader(cluster);
  }

  /** Whether its consumer group has members. That of a paused connector does. */
  public boolean isRunning() {
    return connector().isRunning(cluster);
  }

  /** Reads one letter for each of the hundred largest causes, unless the last call has. */
  public ConnectorStatus status() {
    ConnectorDescription description = connector().description();
    CaseCounts counts = CaseCounts.of(journal.cases(), description.ordering());
    List<CaseSummary> wanted = counts.exampleCases(MAX_CAUSES_WITH_EXAMPLE);
    exampleFailures.keySet().retainAll(wanted.stream().map(c -> c.entry().at()).toList());
    recordReader()
        .read(
            wanted.stream().filter(c -> !exampleFailures.containsKey(c.entry().at())).toList(),
            stored ->
                exampleFailures.compute(
                    stored.location(), (at, none) -> stored.failedRecord().failure()));
    exampleFailures.values().forEach(counts::attachFailure);
    forEachSkip((source, skip) -> counts.add(skip));
    return counts.toStatus(description, isRunning(), holds(), skippedCauses());
  }

  /** The holds, oldest first. Partitions that are held alike, at the same record, share one. */
  public List<ConnectorStatus.HoldGroup> holds() {
    return ConnectorStatus.HoldGroup.group(journal.holdsOfSubscribedTopics());
  }

  /** The hold that names this record, if there is one. */
  public Optional<ConnectorStatus.HoldGroup> holdAt(RecordAddress id) {
    return holds().stream().filter(held -> id.equals(held.hold().record())).findFirst();
  }

  /** What a skip can set aside now. */
  public SkipTargets skipTargets() {
    return new SkipTargets(journal);
  }

  /** The skips of causes that are in force. */
  public List<ConnectorStatus.SkippedCause> skippedCauses() {
    Set<ConnectorStatus.SkippedCause> all = new LinkedHashSet<>();
    forEachSkip(
        (source, skip) -> {
          if (skip.cause() != null) {
            String by = skip.asker() == null ? "" : skip.asker().by();
            all.add(new ConnectorStatus.SkippedCause(source.topic(), skip.cause(), by));
          }
        });
    return List.copyOf(all);
  }

  private void forEachSkip(BiConsumer<TopicPartition, AcceptedSkip> visitor) {
    journal
        .checkpoints()
        .forEach(
            (source, progress) -> {
              if (progress.skips() != null && connector().subscribesTo(source.topic())) {
                progress.skips().forEach(skip -> visitor.accept(source, skip));
              }
            });
  }

  /** The open cases that pass, oldest first. It reads letters only if the filter needs them. */
  public List<CaseSummary> select(FilterEvaluator evaluator) {
    List<CaseSummary> admitted =
        journal.cases().stream().filter(evaluator.filter()::matchesJournalFields).toList();
    if (!evaluator.filter().needsBytes()) {
      return admitted;
    }
    List<CaseSummary> passed = new ArrayList<>();
    recordReader()
        .read(
            admitted,
            stored -> {
              if (evaluator.test(stored)) {
                passed.add(requireNonNull(stored.openCase()));
              }
            });
    return passed;
  }

  /**
   * The events about a record, oldest first.
   *
   * @param since when it was set aside, which shortens the search; 0 if that is not known
   */
  public List<Event> history(RecordAddress id, long since) {
    return histories(Set.of(id), since).getOrDefault(id, List.of());
  }

  /** The same for several records, in one search. */
  public Map<RecordAddress, List<Event>> histories(Set<RecordAddress> ids, long since) {
    Map<RecordAddress, List<Event>> found = new HashMap<>();
    try (EventReader feed = events(since - MAX_CLOCK_SKEW.toMillis())) {
      feed.read(
          event -> {
            if (event.id() != null && ids.contains(event.id())) {
              found.computeIfAbsent(event.id(), id -> new ArrayList<>()).add(event);
            }
          });
    }
    return found;
  }

  /** The connector's events from a time on, in epoch milliseconds. */
  public EventReader events(long since) {
    return EventReader.since(cluster, connector(), since);
  }

  /** Where the letters lie that were archived at the case limit, and not replayed since. */
  public List<RecordAddress> findArchived() {
    Map<RecordAddress, RecordAddress> letters = new LinkedHashMap<>();
    try (EventReader feed = events(0)) {
      feed.read(
          event -> {
            if (event.outcome() == Event.Outcome.ARCHIVED && event.letter() != null) {
              letters.put(event.id(), event.letter());
            } else if (event.outcome() != null && event.asker() != null) {
              letters.remove(event.id());
            }
          });
    }
    letters.keySet().removeIf(id -> !journal.find(id).isEmpty());
    return List.copyOf(letters.values());
  }

  /** Builds requests for this sink, without sending them. */
  public RequestFactory requestFactory() {
    return new RequestFactory(cluster, connector());
  }

  /**
   * Begins a run of requests.
   *
   * @param perSecond the most to send in a second; 0 for no limit
   */
  public RequestSession openRequestSession(String by, String reason, double perSecond) {
    return new RequestSession(
        cluster, journal, new Requester(UUID.randomUUID().toString(), by, reason), perSecond);
  }

  @Override
  public void close() {
    journal.close();
    codecs.close();
  }
}
