package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Dialect;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.triage.Case;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Requests;
import io.sidetrack.connect.triage.Triage;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.WrappedSink;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks a wrapped connector for replays, in its first retry topic. Its tasks decide. */
final class ToConnector implements Destination {
  /**
   * A task that crashes between a letter and its journal entry leaves one that never gets a case.
   */
  private static final Duration MAX_JOURNAL_WAIT = Duration.ofMinutes(5);

  /** How long the lists of DLQs and of archived letters serve, since both are dear to make. */
  private static final Duration CACHE_LIFETIME = Duration.ofMinutes(1);

  private final Cluster cluster;
  private final ReprocessorConfig config;
  private final Asker requester;
  private final Triage dlqAdmin;
  private Requests requests;
  private boolean journalNeedsRefresh;
  private List<String> dlqs = List.of();
  private Instant dlqsFound = Instant.EPOCH;
  private Set<Address> archived = Set.of();
  private Instant archiveRead = Instant.EPOCH;

  ToConnector(Cluster cluster, ReprocessorConfig config, String connector) {
    this.cluster = cluster;
    this.config = config;
    requester = config.requester();
    dlqAdmin = Triage.open(cluster, WrappedSink.find(cluster, connector), Map.of());
    requests = dlqAdmin.requestFactory();
  }

  @Override
  public List<String> refresh() {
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

  /** The journal moves with each commit, and matters only when there is a letter to examine. */
  private void refreshJournalIfNeeded() {
    if (journalNeedsRefresh) {
      dlqAdmin.journal().refresh();
      requests = dlqAdmin.requestFactory();
      journalNeedsRefresh = false;
    }
  }

  @Override
  public Map<String, String> converters() {
    return description().formats();
  }

  /** A letter is written before its journal entry. A release leaves it open once carried out. */
  @Override
  public boolean mustWaitForJournal(Item stored, long written) {
    refreshJournalIfNeeded();
    if (!isWrittenByThisConnector(stored)) {
      return false;
    }
    Case open = dlqAdmin.journal().attachCase(stored).openCase();
    if (open != null) {
      OpenCase.Note note = open.entry().note();
      return note != null && note.action() == Request.Action.RELEASE;
    }
    return !dlqAdmin.journal().hasCaughtUpWith(stored)
        && Instant.ofEpochMilli(written).plus(MAX_JOURNAL_WAIT).isAfter(Instant.now());
  }

  @Override
  public @Nullable Item attachCaseIfUnresolved(Item stored) {
    Item attached = dlqAdmin.journal().attachCase(stored);
    Case open = attached.openCase();
    if (open != null) {
      return open.entry().note() == null ? attached : null;
    }
    if (attached.copyStatus() == Item.Copy.OUTDATED) {
      return null;
    }
    boolean wanted =
        isWrittenByThisConnector(stored)
            ? isArchived(stored)
            : config.optionalString(ReprocessorConfig.TOPIC) != null;
    return wanted ? attached : null;
  }

  private boolean isWrittenByThisConnector(Item stored) {
    return stored.parsed().headerFormat() == Dialect.SIDETRACK
        && stored.failedRecord().connector().equals(description().connector());
  }

  /** Only the events tell an archived letter from one that was delivered or discarded. */
  private boolean isArchived(Item stored) {
    if (config.mayReplayWithoutCase() && Instant.now().isAfter(archiveRead.plus(CACHE_LIFETIME))) {
      archived = Set.copyOf(dlqAdmin.findArchived());
      archiveRead = Instant.now();
    }
    return archived.contains(stored.location());
  }

  @Override
  public @Nullable String objection(Item stored) {
    return stored.parsed().topicKnown()
        ? requests.replayRefusalReason(stored, true)
        : Examiner.NO_TOPIC;
  }

  /** The owner checks again whether a case is overtaken, at the moment that it replays it. */
  @Override
  public Appender.Item replayRecord(Item stored, Wire bytes) {
    boolean allowStale =
        stored.openCase() == null || config.getBoolean(ReprocessorConfig.ALLOW_STALE);
    return requests.toRecord(requests.replay(stored, bytes, allowStale, requester));
  }

  @Override
  public Appender.Item refusalEvent(Item stored, String why) {
    Event event =
        Event.builder(Event.Type.REFUSED, System.currentTimeMillis(), description().connector(), 0)
            .about(stored.id())
            .letter(stored.location())
            .asker(requester)
            .detail(why)
            .build();
    return new Appender.Item(description().eventsTopic(), null, event.write());
  }

  private Description description() {
    return dlqAdmin.connector().description();
  }

  @Override
  public void close() {
    dlqAdmin.close();
  }
}
