package io.sidetrack.connect.triage.admin;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.codec.ConverterOverrides;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.HealthMonitor;
import io.sidetrack.connect.triage.health.Watch;
import io.sidetrack.connect.triage.query.AuditTrail;
import io.sidetrack.connect.triage.query.CaseCounts;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.RequestReader;
import io.sidetrack.connect.triage.query.RequestStatuses;
import io.sidetrack.connect.triage.query.StoredRecordReader;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.request.RequestFactory;
import io.sidetrack.connect.triage.request.RequestSession;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * The entry point through which a tool inspects one wrapped connector and sends it requests. It
 * works through Kafka alone, so the connector need not be running.
 *
 * <p>It is thread-safe. It sees the cases as they were at the journal's last {@linkplain
 * JournalView#refresh refresh}.
 */
public final class DlqAdmin implements AutoCloseable {
  private static final int MAX_CAUSES_WITH_EXAMPLE = 100;

  private final ClusterClient cluster;
  private final JournalView journal;
  private final RecordCodecs codecs;
  private final HealthMonitor healthMonitor;
  private final Map<RecordAddress, Failure> exampleFailures = new ConcurrentHashMap<>();

  private DlqAdmin(ClusterClient cluster, JournalView journal, Map<String, ?> registrySettings) {
    this.cluster = cluster;
    this.journal = journal;
    this.healthMonitor = new HealthMonitor(cluster, journal);
    this.codecs =
        new RecordCodecs(
            () -> journal.connector().description().formats(),
            ConverterOverrides.NONE,
            registrySettings);
  }

  /**
   * Reads the connector's journal. The caller still has to close {@code cluster}.
   *
   * @param registrySettings the schema registry's URL and credentials; see {@link RecordCodecs}
   */
  public static DlqAdmin open(
      ClusterClient cluster, WrappedConnector connector, Map<String, ?> registrySettings) {
    JournalView journal = new JournalView(cluster, connector);
    try {
      journal.refresh();
      return new DlqAdmin(cluster, journal, registrySettings);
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

  /** Sentences about the journal records and requests that could not be read, if there are any. */
  public List<String> journalWarnings() {
    return Stream.concat(
            journal.damage().warnings(connector()).stream(),
            journal.warningAboutRequests().stream())
        .toList();
  }

  public RecordCodecs codecs() {
    return codecs;
  }

  public StoredRecordReader recordReader() {
    return new StoredRecordReader(cluster);
  }

  /** See {@link WrappedConnector#isRunning}. */
  public boolean isRunning() {
    return connector().isRunning(cluster);
  }

  /**
   * Refreshes the journal, and returns whether the connector is delivering. If something looks
   * wrong, it first watches the connector for some seconds.
   */
  public ConnectorHealth readHealth(ConnectView connect) {
    return readHealth(connect, Watch.UNTIL_CERTAIN);
  }

  public ConnectorHealth readHealth(ConnectView connect, Watch watch) {
    return healthMonitor.read(connect, watch);
  }

  /**
   * Returns the connector's holds, and the counts of its open cases. For each of the hundred
   * largest causes, this method reads one example record to get the details of the failure. Those
   * details are cached for the next call.
   */
  public ConnectorStatus readStatus() {
    ConnectorDescription description = connector().description();
    CaseCounts counts = CaseCounts.of(journal.cases(), description.ordering());
    List<CaseSummary> examples = counts.exampleCases(MAX_CAUSES_WITH_EXAMPLE);
    exampleFailures.keySet().retainAll(examples.stream().map(CaseSummary::recordAddress).toList());
    recordReader()
        .read(
            examples.stream().filter(c -> !exampleFailures.containsKey(c.recordAddress())).toList(),
            stored ->
                exampleFailures.compute(
                    stored.location(), (at, none) -> stored.failedRecord().failure()));
    exampleFailures.values().forEach(counts::attachFailure);
    forEachSkip((source, skip) -> counts.add(skip));
    return counts.toStatus(description, holds(), skippedCauses());
  }

  /**
   * The holds, oldest first. Partitions that are held by the same error at the same record form one
   * group.
   */
  public List<ConnectorStatus.HoldGroup> holds() {
    return ConnectorStatus.HoldGroup.group(journal.holdsOfSubscribedTopics());
  }

  /** The hold that names this record, if there is one. */
  public Optional<ConnectorStatus.HoldGroup> holdAt(RecordAddress id) {
    return holds().stream().filter(held -> id.equals(held.hold().record())).findFirst();
  }

  /** The records and causes that can be skipped at present. */
  public SkipTargets skipTargets() {
    return new SkipTargets(journal);
  }

  /** The causes that operators have skipped, and whose skips are still in force. */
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

  /**
   * The open cases that match the filter, oldest first. The records themselves are read only if the
   * filter needs their bytes.
   */
  public List<CaseSummary> selectCases(FilterEvaluator evaluator) {
    List<CaseSummary> candidates = evaluator.selectCandidates(journal);
    if (!evaluator.filter().needsBytes()) {
      return candidates;
    }
    List<CaseSummary> selected = new ArrayList<>();
    recordReader()
        .read(
            candidates,
            stored -> {
              if (evaluator.test(stored)) {
                selected.add(requireNonNull(stored.openCase()));
              }
            });
    return selected;
  }

  /**
   * The requests and events about a record, oldest first.
   *
   * @param since when the record was set aside, which shortens the search; 0 if that is not known
   */
  public List<Event> readHistory(RecordAddress id, long since) {
    return readHistories(Set.of(id), since).getOrDefault(id, List.of());
  }

  /** Like {@link #readHistory}, for several records in one pass. */
  public Map<RecordAddress, List<Event>> readHistories(Set<RecordAddress> ids, long since) {
    return AuditTrail.readHistories(cluster, connector(), ids, since);
  }

  /** The record's original and its corrections, as far as this history names them. */
  public RecordVersions readVersions(RecordAddress id, List<Event> history) {
    return RecordVersions.read(recordReader(), id, history);
  }

  /** Says what each pending request waits for, as of the journal's last refresh. */
  public RequestStatuses requestStatuses() {
    return new RequestStatuses(journal, this::isRunning);
  }

  /** Opens a reader of the operators' requests. The caller closes the reader. */
  public RequestReader openRequestReader() {
    return new RequestReader(cluster);
  }

  /** See {@link AuditTrail#requestPartitions}. */
  public List<TopicPartition> requestPartitions() {
    return AuditTrail.requestPartitions(cluster, connector());
  }

  /**
   * Opens a reader of the connector's events from a time in epoch milliseconds, or from the start
   * for 0. The caller closes the reader.
   */
  public EventReader openEventReader(long since) {
    return EventReader.openSince(cluster, connector(), since);
  }

  /**
   * The DLQ addresses of the dead letters that were archived at the case limit, and have not been
   * replayed since. It reads the whole events topic.
   */
  public List<RecordAddress> findArchived() {
    Map<RecordAddress, RecordAddress> locationsById = new LinkedHashMap<>();
    try (EventReader reader = openEventReader(0)) {
      reader.read(
          event -> {
            if (event.outcome() == Event.Outcome.ARCHIVED && event.letter() != null) {
              locationsById.put(event.id(), event.letter());
            } else if (event.outcome() != null && event.asker() != null) {
              locationsById.remove(event.id());
            }
          });
    }
    locationsById.keySet().removeIf(id -> !journal.findCases(id).isEmpty());
    return List.copyOf(locationsById.values());
  }

  /** A factory for callers that write the requests to Kafka themselves, as the reprocessor does. */
  public RequestFactory requestFactory() {
    return new RequestFactory(cluster, connector());
  }

  /**
   * Opens a session that sends requests and follows their answers. The caller closes the session.
   *
   * @param perSecond the most requests to send in a second; 0 for no limit
   */
  public RequestSession openRequestSession(Requester requester, double perSecond) {
    return new RequestSession(cluster, journal, codecs, requester, perSecond);
  }

  @Override
  public void close() {
    healthMonitor.close();
    journal.close();
    codecs.close();
  }
}
