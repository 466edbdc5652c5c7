package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.WrappedConnector;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.request.RequestFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Replays dead letters into a wrapped connector, by writing replay requests to its first retry
 * topic. The task that owns a record checks the request again, and may still refuse it.
 */
final class ConnectorDestination implements ReplayDestination {
  /**
   * How long to wait for a dead letter's journal entry. The wait is limited, because the entry
   * never comes if a task crashes after it writes the dead letter and before it writes the entry.
   */
  private static final Duration MAX_JOURNAL_WAIT = Duration.ofMinutes(5);

  /**
   * How long the lists of DLQs and of archived dead letters are cached. Both are expensive to make.
   */
  private static final Duration CACHE_LIFETIME = Duration.ofMinutes(1);

  private final ClusterClient cluster;
  private final ReprocessorConfig config;
  private final Requester requester;
  private final DlqAdmin dlqAdmin;
  private RequestFactory requests;
  private boolean journalNeedsRefresh;
  private List<String> dlqs = List.of();
  private Instant dlqsFound = Instant.EPOCH;
  private Set<RecordAddress> archived = Set.of();
  private Instant archiveRead = Instant.EPOCH;

  ConnectorDestination(ClusterClient cluster, ReprocessorConfig config, String connector) {
    this.cluster = cluster;
    this.config = config;
    requester = config.requester();
    WrappedConnector wrapped = WrappedConnector.find(cluster, connector);
    if (wrapped.description().pendingTopics() != null) {
      throw new TriageException(
          "Connector %s has not accepted its topics yet. 'sidetrack status' says why."
              .formatted(connector));
    }
    dlqAdmin = DlqAdmin.open(cluster, wrapped, Map.of());
    requests = dlqAdmin.requestFactory();
  }

  @Override
  public List<String> refreshAndListDlqs() {
    journalNeedsRefresh = true;
    if (dlqs.isEmpty() || Instant.now().isAfter(dlqsFound.plus(CACHE_LIFETIME))) {
      refreshJournalIfNeeded();
      String topic = config.optionalString(ReprocessorConfig.TOPIC);
      dlqs = topic == null ? dlqAdmin.connector().dlqsAmong(cluster.listTopics()) : List.of(topic);
      dlqsFound = Instant.now();
    }
    if (dlqs.isEmpty() && config.runsOnce()) {
      throw new TriageException(
          "The DLQ %s does not exist, or you may not see it.".formatted(description().dlqTopic()));
    }
    return dlqs;
  }

  /** The journal grows with every commit, so it is read only when its content is needed. */
  private void refreshJournalIfNeeded() {
    if (journalNeedsRefresh) {
      dlqAdmin.journal().refresh();
      requests = dlqAdmin.requestFactory();
      journalNeedsRefresh = false;
    }
  }

  @Override
  public Map<String, String> converterSettings() {
    return description().formats();
  }

  /**
   * Returns true in two situations. In the first, the dead letter is recent and the journal does
   * not show its case yet. A dead letter is written before its journal entry, so the case may be
   * about to appear. In the second, the case has a pending release. The case stays open after the
   * release, so it can be replayed once the release is done.
   */
  @Override
  public boolean mustWaitForJournal(StoredRecord stored, long timestamp) {
    refreshJournalIfNeeded();
    if (!isWrittenByThisConnector(stored)) {
      return false;
    }
    CaseSummary openCase = dlqAdmin.journal().attachCase(stored).openCase();
    if (openCase != null) {
      OpenCase.Note note = openCase.pendingRequest();
      return note != null && note.action() == OperatorRequest.Action.RELEASE;
    }
    return !dlqAdmin.journal().hasCaughtUpWith(stored)
        && Instant.ofEpochMilli(timestamp).plus(MAX_JOURNAL_WAIT).isAfter(Instant.now());
  }

  @Override
  public @Nullable StoredRecord findIfStillToReplay(StoredRecord stored) {
    StoredRecord attached = dlqAdmin.journal().attachCase(stored);
    CaseSummary openCase = attached.openCase();
    if (openCase != null) {
      return openCase.hasPendingRequest() ? null : attached;
    }
    if (attached.copyStatus() == StoredRecord.CopyStatus.OUTDATED) {
      return null;
    }
    boolean wanted =
        isWrittenByThisConnector(stored)
            ? isArchived(stored)
            : config.optionalString(ReprocessorConfig.TOPIC) != null;
    return wanted ? attached : null;
  }

  private boolean isWrittenByThisConnector(StoredRecord stored) {
    return stored.parsed().headerFormat() == DlqHeaderFormat.SIDETRACK
        && stored.failedRecord().connector().equals(description().connector());
  }

  /**
   * Whether the dead letter's case was archived; always false if the config does not allow replays
   * without a case. This reads the events, because the journal cannot tell an archived dead letter
   * from a dead letter that was delivered or discarded.
   */
  private boolean isArchived(StoredRecord stored) {
    if (config.mayReplayWithoutCase() && Instant.now().isAfter(archiveRead.plus(CACHE_LIFETIME))) {
      archived = Set.copyOf(dlqAdmin.findArchived());
      archiveRead = Instant.now();
    }
    return archived.contains(stored.location());
  }

  @Override
  public @Nullable LeftOut reasonToLeaveOut(StoredRecord stored) {
    return requests.replayRecipient().reasonToLeaveOut(stored);
  }

  @Override
  public OrderedProducer.TopicRecord buildReplayRecord(
      StoredRecord stored, ReplayDecision.Replay replay, RecordCodecs codecs) {
    return requests.toRecord(
        requests.buildReplayRequest(
            stored, replay.bytes(), replay.allowStale(), requester, codecs));
  }

  @Override
  public OrderedProducer.TopicRecord buildRefusalEvent(StoredRecord stored, String why) {
    Event event =
        Event.builder(Event.Type.REFUSED, System.currentTimeMillis(), description().connector(), 0)
            .about(stored.id())
            .letter(stored.location())
            .asker(requester)
            .detail(why)
            .build();
    return new OrderedProducer.TopicRecord(
        description().eventsTopic(), null, event.toRecordBytes());
  }

  private ConnectorDescription description() {
    return dlqAdmin.connector().description();
  }

  @Override
  public void close() {
    dlqAdmin.close();
  }
}
