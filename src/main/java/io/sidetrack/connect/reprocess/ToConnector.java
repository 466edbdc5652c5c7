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
  private static final Duration JOURNAL_PATIENCE = Duration.ofMinutes(5);

  /** How long the lists of DLQs and of archived letters serve, since both are dear to make. */
  private static final Duration MEMORY = Duration.ofMinutes(1);

  private final Cluster cluster;
  private final ReprocessorConfig config;
  private final Asker asker;
  private final Triage triage;
  private Requests requests;
  private boolean behind;
  private List<String> dlqs = List.of();
  private Instant dlqsFound = Instant.EPOCH;
  private Set<Address> archived = Set.of();
  private Instant archiveRead = Instant.EPOCH;

  ToConnector(Cluster cluster, ReprocessorConfig config, String connector) {
    this.cluster = cluster;
    this.config = config;
    asker = config.asker();
    triage = Triage.open(cluster, WrappedSink.find(cluster, connector), Map.of());
    requests = triage.requests();
  }

  @Override
  public List<String> refresh() {
    behind = true;
    if (dlqs.isEmpty() || Instant.now().isAfter(dlqsFound.plus(MEMORY))) {
      catchUp();
      String topic = config.text(ReprocessorConfig.TOPIC);
      dlqs = topic == null ? triage.sink().dlqsAmong(cluster.topics()) : List.of(topic);
      dlqsFound = Instant.now();
    }
    if (dlqs.isEmpty() && config.runsOnce()) {
      throw new TriageException(
          "The DLQ %s does not exist, or you may not see it.".formatted(description().dlqTopic()));
    }
    return dlqs;
  }

  /** The journal moves with each commit, and matters only when there is a letter to examine. */
  private void catchUp() {
    if (behind) {
      triage.ledger().refresh();
      requests = triage.requests();
      behind = false;
    }
  }

  @Override
  public Map<String, String> converters() {
    return description().formats();
  }

  /** A letter is written before its journal entry. A release leaves it open once carried out. */
  @Override
  public boolean isUnsettled(Item item, long written) {
    catchUp();
    if (!isOwn(item)) {
      return false;
    }
    Case open = triage.ledger().attach(item).openCase();
    if (open != null) {
      OpenCase.Note note = open.open().note();
      return note != null && note.action() == Request.Action.RELEASE;
    }
    return !triage.ledger().hasReached(item)
        && Instant.ofEpochMilli(written).plus(JOURNAL_PATIENCE).isAfter(Instant.now());
  }

  @Override
  public @Nullable Item ifOpen(Item item) {
    Item attached = triage.ledger().attach(item);
    Case open = attached.openCase();
    if (open != null) {
      return open.open().note() == null ? attached : null;
    }
    if (attached.copy() == Item.Copy.OUTDATED) {
      return null;
    }
    boolean wanted = isOwn(item) ? isArchived(item) : config.text(ReprocessorConfig.TOPIC) != null;
    return wanted ? attached : null;
  }

  private boolean isOwn(Item item) {
    return item.found().dialect() == Dialect.SIDETRACK
        && item.letter().connector().equals(description().connector());
  }

  /** Only the events tell an archived letter from one that was delivered or discarded. */
  private boolean isArchived(Item item) {
    if (config.takesUnordered() && Instant.now().isAfter(archiveRead.plus(MEMORY))) {
      archived = Set.copyOf(triage.archived());
      archiveRead = Instant.now();
    }
    return archived.contains(item.at());
  }

  @Override
  public @Nullable String objection(Item item) {
    return item.found().topicKnown() ? requests.objection(item, true) : Examiner.NO_TOPIC;
  }

  /** The owner checks again whether a case is overtaken, at the moment that it replays it. */
  @Override
  public Appender.Item replay(Item item, Wire bytes) {
    boolean allowStale =
        item.openCase() == null || config.getBoolean(ReprocessorConfig.ALLOW_STALE);
    return requests.record(requests.replay(item, bytes, allowStale, asker));
  }

  @Override
  public Appender.Item refusal(Item item, String why) {
    Event event =
        Event.of(Event.Type.REFUSED, System.currentTimeMillis(), description().connector(), 0)
            .about(item.id())
            .letter(item.at())
            .asker(asker)
            .detail(why)
            .build();
    return new Appender.Item(description().eventsTopic(), null, event.write());
  }

  private Description description() {
    return triage.sink().description();
  }

  @Override
  public void close() {
    triage.close();
  }
}
