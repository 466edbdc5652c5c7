package io.sidetrack.connect.triage;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.letter.Skip;
import io.sidetrack.connect.store.Cluster;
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
 * ledger's last {@linkplain Ledger#refresh refresh}.
 */
public final class Triage implements AutoCloseable {
  private static final int CAUSES_EXPLAINED = 100;

  /** How far a worker's clock may be behind another's. */
  private static final Duration CLOCK_SLACK = Duration.ofHours(1);

  private final Cluster cluster;
  private final Ledger ledger;
  private final Codecs codecs;
  private final Map<Address, Failure> examples = new ConcurrentHashMap<>();

  private Triage(Cluster cluster, Ledger ledger, Map<String, ?> registry) {
    this.cluster = cluster;
    this.ledger = ledger;
    this.codecs = new Codecs(ledger.sink().description().formats(), registry);
  }

  /**
   * Reads the sink's journal. The cluster stays the caller's to close.
   *
   * @param registry see {@link Codecs#Codecs}
   */
  public static Triage open(Cluster cluster, WrappedSink sink, Map<String, ?> registry) {
    Ledger ledger = new Ledger(cluster, sink);
    try {
      ledger.refresh();
      return new Triage(cluster, ledger, registry);
    } catch (RuntimeException e) {
      ledger.close();
      throw e;
    }
  }

  public WrappedSink sink() {
    return ledger.sink();
  }

  public Ledger ledger() {
    return ledger;
  }

  public Codecs codecs() {
    return codecs;
  }

  public Shelves shelves() {
    return new Shelves(cluster);
  }

  /** Whether its consumer group has members. That of a paused connector does. */
  public boolean running() {
    return cluster.hasMembers(sink().description().group());
  }

  /** Reads one letter for each of the hundred largest causes, unless the last call has. */
  public Status status() {
    Description description = sink().description();
    Census census = Census.of(ledger.cases(), description.ordering());
    List<Case> wanted = census.examples(CAUSES_EXPLAINED);
    examples.keySet().retainAll(wanted.stream().map(c -> c.open().at()).toList());
    shelves()
        .read(
            wanted.stream().filter(c -> !examples.containsKey(c.open().at())).toList(),
            item -> examples.compute(item.at(), (at, none) -> item.letter().failure()));
    examples.values().forEach(census::explain);
    forEachSkip((source, skip) -> census.add(skip));
    return census.toStatus(description, running(), holds(), skippedCauses());
  }

  /** The last hold of a topic that the connector no longer reads has nobody to end it. */
  private Map<TopicPartition, Hold> currentHolds() {
    Map<TopicPartition, Hold> holds = new HashMap<>(ledger.holds());
    holds.keySet().removeIf(source -> !sink().reads(source.topic()));
    return holds;
  }

  /** The holds, oldest first. Partitions that are held alike, at the same record, share one. */
  public List<Status.Held> holds() {
    return Status.Held.group(currentHolds());
  }

  /** The hold that names this record, if there is one. */
  public Optional<Status.Held> holdAt(Address id) {
    return holds().stream().filter(held -> id.equals(held.hold().record())).findFirst();
  }

  /** What a skip can set aside now. */
  public SkipTargets skipTargets() {
    return new SkipTargets(ledger, currentHolds());
  }

  /** The skips of causes that are in force. */
  public List<Status.SkippedCause> skippedCauses() {
    Set<Status.SkippedCause> all = new LinkedHashSet<>();
    forEachSkip(
        (source, skip) -> {
          if (skip.cause() != null) {
            String by = skip.asker() == null ? "" : skip.asker().by();
            all.add(new Status.SkippedCause(source.topic(), skip.cause(), by));
          }
        });
    return List.copyOf(all);
  }

  private void forEachSkip(BiConsumer<TopicPartition, Skip> visitor) {
    ledger
        .checkpoints()
        .forEach(
            (source, progress) -> {
              if (progress.skips() != null && sink().reads(source.topic())) {
                progress.skips().forEach(skip -> visitor.accept(source, skip));
              }
            });
  }

  /** The open cases that pass, oldest first. It reads letters only if the filter needs them. */
  public List<Case> select(Sieve sieve) {
    List<Case> admitted = ledger.cases().stream().filter(sieve.filter()::admits).toList();
    if (!sieve.filter().needsBytes()) {
      return admitted;
    }
    List<Case> passed = new ArrayList<>();
    shelves()
        .read(
            admitted,
            item -> {
              if (sieve.test(item)) {
                passed.add(requireNonNull(item.openCase()));
              }
            });
    return passed;
  }

  /**
   * The events about a record, oldest first.
   *
   * @param since when it was set aside, which shortens the search; 0 if that is not known
   */
  public List<Event> history(Address id, long since) {
    return histories(Set.of(id), since).getOrDefault(id, List.of());
  }

  /** The same for several records, in one search. */
  public Map<Address, List<Event>> histories(Set<Address> ids, long since) {
    Map<Address, List<Event>> found = new HashMap<>();
    try (EventFeed feed = events(since - CLOCK_SLACK.toMillis())) {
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
  public EventFeed events(long since) {
    return EventFeed.since(cluster, sink(), since);
  }

  /** Where the letters lie that were archived at the case limit, and not replayed since. */
  public List<Address> archived() {
    Map<Address, Address> letters = new LinkedHashMap<>();
    try (EventFeed feed = events(0)) {
      feed.read(
          event -> {
            if (event.outcome() == Event.Outcome.ARCHIVED && event.letter() != null) {
              letters.put(event.id(), event.letter());
            } else if (event.outcome() != null && event.asker() != null) {
              letters.remove(event.id());
            }
          });
    }
    letters.keySet().removeIf(id -> !ledger.find(id).isEmpty());
    return List.copyOf(letters.values());
  }

  /** Builds requests for this sink, without sending them. */
  public Requests requests() {
    return new Requests(cluster, sink());
  }

  /**
   * Begins a run of requests.
   *
   * @param perSecond the most to send in a second; 0 for no limit
   */
  public Errand errand(String by, String reason, double perSecond) {
    return new Errand(
        cluster, this, new Asker(UUID.randomUUID().toString(), by, reason), perSecond);
  }

  @Override
  public void close() {
    ledger.close();
    codecs.close();
  }
}
