package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.store.Cluster;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One operator's run of requests: it sends them, then follows the events for the answers. One
 * thread drives it, and any may watch its {@link #outcomes}. Send a key's records in offset order.
 *
 * <p>A run is either of skips or of other requests. What the owner is sure to refuse is not sent,
 * and has its outcome at once.
 */
public final class Errand implements AutoCloseable {
  private static final Duration STEP = Duration.ofMillis(100);
  private static final Duration LIVENESS_INTERVAL = Duration.ofSeconds(2);
  private static final Duration JOURNAL_LAG = Duration.ofSeconds(5);

  /** How long to go on following the skip of a cause after the last record that it set aside. */
  private static final Duration LAST_SKIP_WAIT = Duration.ofSeconds(5);

  private final Triage triage;
  private final Asker asker;
  private final Requests requests;
  private final EventFeed events;
  private final Courier courier;
  private final Outcomes outcomes = new Outcomes();
  private final SkipTracker skips;
  private final Map<TopicPartition, Case> lastAsked = new HashMap<>();

  /** The number of the outcome for each origin's first request. */
  private final Map<Address, Integer> firsts = new HashMap<>();

  /** The same for later requests of an origin, by the asker's id that each is given. */
  private final Map<String, Integer> repeats = new HashMap<>();

  Errand(Cluster cluster, Triage triage, Asker asker, double perSecond) {
    this.triage = triage;
    this.asker = asker;
    this.requests = triage.requests();
    this.events = EventFeed.fromNow(cluster, triage.sink());
    this.skips = new SkipTracker(triage.ledger(), asker, outcomes);
    this.courier = new Courier(cluster, perSecond, skips::written);
  }

  public Outcomes outcomes() {
    return outcomes;
  }

  /** Asks for the letter's own bytes, or a correction, to be delivered. */
  public void replay(Item item, Wire bytes, boolean allowStale) {
    String objection = requests.objection(item, allowStale);
    if (objection == null) {
      Case c = item.openCase();
      // Cases share their topic's name, where each letter has a copy.
      send(c == null ? item.id() : c.id(), c, as -> requests.replay(item, bytes, allowStale, as));
    } else {
      refuse(item.id(), objection);
    }
  }

  /** Asks for a discard or a release. */
  public void ask(Request.Action action, Case c) {
    String objection = c.objection(action, false);
    if (objection == null) {
      send(c.id(), c, as -> c.request(action, as));
    } else {
      refuse(c.id(), objection);
    }
  }

  /** Asks for a held record or a retrying case to be made a dead letter. Ask once for an id. */
  public void skip(Address id) {
    SkipTargets targets = triage.skipTargets();
    String objection = targets.objection(id);
    if (objection == null) {
      skips.expect(id);
      sendSkip(targets.request(id, asker));
    } else {
      refuse(id, objection);
    }
  }

  /** Asks the same for each record that fails alone with a cause. Each one gets an outcome. */
  public void skip(SkipTargets.Cause cause) {
    skips.expect(cause);
    for (TopicPartition source : cause.partitions()) {
      sendSkip(Request.skipCause(source, cause.fingerprint(), asker));
    }
  }

  private void sendSkip(Request request) {
    skips.sending(request.letter().origin().topicPartition());
    courier.send(requests.record(request));
  }

  /** Whether the pending requests will be answered. A task of release 0.1.0 answers no skip. */
  public boolean isSureToBeAnswered() {
    return skips.isEmpty() || skips.isAccepted();
  }

  /** Counts a record that is left as it is, as when its correction fails. */
  public void refuse(Address id, String why) {
    outcomes.add(new Outcome(id, Outcome.Kind.REFUSED, why));
  }

  private void send(Address id, @Nullable Case c, Function<Asker, Request> maker) {
    Request request = maker.apply(asker);
    Address origin = request.letter().origin();
    Outcome pending = new Outcome(id, Outcome.Kind.PENDING, "");
    if (firsts.containsKey(origin)) {
      Asker repeat = new Asker(asker.id() + "." + repeats.size(), asker.by(), asker.reason());
      courier.send(requests.record(maker.apply(repeat)));
      repeats.put(repeat.id(), outcomes.add(pending));
    } else {
      courier.send(requests.record(request));
      firsts.put(origin.equals(id) ? id : origin, outcomes.add(pending));
    }
    if (c != null) {
      lastAsked.put(c.source(), c);
    }
  }

  /** Returns once every request is safely in Kafka. */
  public void flush() {
    courier.flush();
  }

  /** How many requests Kafka is known to have. */
  public long sent() {
    return courier.written();
  }

  /** Takes in the answers that have come, without waiting for more. */
  public void poll() {
    Map<TopicPartition, SkipTracker.Stage> stages = skips.stages();
    events.read(skips.isEmpty() ? this::take : skips::take);
    skips.conclude(stages);
  }

  /**
   * Flushes, then waits for the answers. Pending requests stay in Kafka, and are carried out later.
   *
   * @param patience how long to wait while no answer comes
   * @param onProgress runs after each look
   * @return why some are still pending, as a clause; null if none is
   */
  public @Nullable String await(Duration patience, Runnable onProgress) {
    flush();
    Instant lastAnswer = Instant.now();
    Instant nextLook = Instant.now();
    while (pending() > 0) {
      long before = pending();
      poll();
      onProgress.run();
      Instant now = Instant.now();
      if (pending() < before) {
        lastAnswer = now;
        continue;
      }
      if (!now.isBefore(nextLook)) {
        nextLook = now.plus(LIVENESS_INTERVAL);
        if (!triage.running()) {
          return "the connector is not running";
        }
      }
      if (!now.isBefore(lastAnswer.plus(patience))) {
        return whyPending();
      }
      Courier.pause(STEP);
    }
    followSkipOfCause(onProgress);
    awaitJournal();
    return null;
  }

  /** It stays in force while the topic has no good record, so its end cannot be waited for. */
  private void followSkipOfCause(Runnable onProgress) {
    Instant deadline = Instant.now().plus(LAST_SKIP_WAIT);
    while (skips.maySetMoreAside() && Instant.now().isBefore(deadline)) {
      Courier.pause(STEP);
      int before = outcomes.size();
      poll();
      onProgress.run();
      if (outcomes.size() > before) {
        deadline = Instant.now().plus(LAST_SKIP_WAIT);
      }
    }
  }

  private long pending() {
    return outcomes.count(Outcome.Kind.PENDING);
  }

  private String whyPending() {
    if (!skips.isEmpty()) {
      return skips.whyPending();
    }
    triage.ledger().refresh();
    return triage.ledger().holds().values().stream()
        .findFirst()
        .map(hold -> "the connector is holding: " + hold.error())
        .orElse(
            "no answer has come: the connector may be paused, or they wait behind older records");
  }

  private void take(Event event) {
    Address id = event.id();
    if (id == null) {
      return;
    }
    Asker who = event.asker();
    // These ways of closing name nobody, and end a request all the same.
    boolean unsigned =
        event.outcome() == Event.Outcome.SUPERSEDED || event.outcome() == Event.Outcome.EXPIRED;
    String askerId = who != null ? who.id() : unsigned ? asker.id() : "";
    Integer number = askerId.equals(asker.id()) ? firsts.get(id) : repeats.get(askerId);
    if (number == null) {
      return;
    }
    Outcome known = outcomes.get(number);
    // The first answer stands, but a record that failed again may yet pass a retry.
    if (known.kind() == Outcome.Kind.PENDING
        || (known.kind() == Outcome.Kind.FAILED && event.outcome() == Event.Outcome.DELIVERED)) {
      Outcome.of(known.id(), event).ifPresent(outcome -> outcomes.set(number, outcome));
    }
  }

  /**
   * An answer goes just ahead of its journal entry, and the operator's next look should see both.
   */
  private void awaitJournal() {
    Instant deadline = Instant.now().plus(JOURNAL_LAG);
    while (!isAllJournalled() && Instant.now().isBefore(deadline)) {
      triage.ledger().refresh();
      lastAsked.values().removeIf(this::isJournalled);
      if (!isAllJournalled()) {
        Courier.pause(STEP);
      }
    }
  }

  private boolean isAllJournalled() {
    return lastAsked.isEmpty() && skips.isJournalled();
  }

  private boolean isJournalled(Case asked) {
    OpenCase now = triage.ledger().current(asked).map(Case::open).orElse(null);
    Integer number = firsts.get(asked.id());
    if (now == null || number == null) {
      return true;
    }
    return switch (outcomes.get(number).kind()) {
      case RELEASED -> now.released() && now.note() == null;
      case FAILED ->
          !now.at().equals(asked.open().at())
              && (now.state() == OpenCase.State.DEAD || now.due() != 0);
      case REFUSED -> true;
      default -> false;
    };
  }

  @Override
  public void close() {
    courier.close();
    events.close();
  }
}
