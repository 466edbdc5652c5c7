package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One operator's run of requests: it sends them, then follows the events for the answers. One
 * thread drives it, and any may watch its {@link #results}. Send a key's records in offset order.
 *
 * <p>A run is either of skips or of other requests. What the owner is sure to refuse is not sent,
 * and has its outcome at once.
 */
public final class RequestSession implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
  private static final Duration LIVENESS_INTERVAL = Duration.ofSeconds(2);
  private static final Duration MAX_JOURNAL_WAIT = Duration.ofSeconds(5);

  /** How long to go on following the skip of a cause after the last record that it set aside. */
  private static final Duration LAST_SKIP_WAIT = Duration.ofSeconds(5);

  private final ClusterClient cluster;
  private final JournalView journal;
  private final Requester requester;
  private final RequestFactory requests;
  private final EventReader events;
  private final ThrottledProducer producer;
  private final RequestResults results = new RequestResults();
  private final SkipTracker skips;
  private final Map<TopicPartition, CaseSummary> lastRequestedCases = new HashMap<>();

  /** The number of the outcome for each origin's first request. */
  private final Map<RecordAddress, Integer> firstResultByOrigin = new HashMap<>();

  /** The same for later requests of an origin, by the asker's id that each is given. */
  private final Map<String, Integer> repeatResultByRequesterId = new HashMap<>();

  public RequestSession(
      ClusterClient cluster, JournalView journal, Requester requester, double perSecond) {
    this.cluster = cluster;
    this.journal = journal;
    this.requester = requester;
    this.requests = new RequestFactory(cluster, journal.connector());
    this.events = EventReader.fromNow(cluster, journal.connector());
    this.skips = new SkipTracker(journal, requester, results);
    this.producer = new ThrottledProducer(cluster, perSecond, skips::onWritten);
  }

  public RequestResults results() {
    return results;
  }

  /**
   * Plans a replay of the record with these bytes, which are its own or a correction. It then sends
   * the request, or counts the record as refused.
   */
  public void replay(StoredRecord stored, RecordBytes bytes, boolean allowStale) {
    ReplayDecision decision =
        ReplayPlanner.forOperator(requests.replayTarget(), allowStale)
            .plan(stored, null, same -> Optional.of(bytes));
    if (decision instanceof ReplayDecision.Replay replay) {
      sendPlannedReplay(stored, replay.bytes(), replay.allowStale());
    } else if (decision instanceof ReplayDecision.LeftOut leftOut) {
      refuse(stored.id(), leftOut.explanation());
    }
  }

  /** Sends a replay that the caller has already planned with a {@link ReplayPlanner}. */
  public void sendPlannedReplay(StoredRecord stored, RecordBytes bytes, boolean allowStale) {
    CaseSummary c = stored.openCase();
    // The case's id is preferred to save memory. All cases share one String for their topic's name,
    // whereas each record that is read has its own copy.
    send(
        c == null ? stored.id() : c.id(),
        c,
        sender -> requests.replay(stored, bytes, allowStale, sender));
  }

  /** Asks for a discard or a release. */
  public void discardOrRelease(OperatorRequest.Action action, CaseSummary c) {
    String objection = c.refusalReason(action, false);
    if (objection == null) {
      send(c.id(), c, as -> c.toRequest(action, as));
    } else {
      refuse(c.id(), objection);
    }
  }

  /** Asks for a held record or a retrying case to be made a dead letter. Ask once for an id. */
  public void skip(RecordAddress id) {
    SkipTargets targets = new SkipTargets(journal);
    String objection = targets.refusalReason(id);
    if (objection == null) {
      skips.expect(id);
      sendSkip(targets.toRequest(id, requester));
    } else {
      refuse(id, objection);
    }
  }

  /** Asks the same for each record that fails alone with a cause. Each one gets an outcome. */
  public void skip(SkipTargets.Cause cause) {
    skips.expect(cause);
    for (TopicPartition source : cause.partitions()) {
      sendSkip(OperatorRequest.skipCause(source, cause.fingerprint(), requester));
    }
  }

  private void sendSkip(OperatorRequest request) {
    skips.onSending(request.failedRecord().origin().topicPartition());
    producer.send(requests.toRecord(request));
  }

  /** Whether the pending requests will be answered. A task of release 0.1.0 answers no skip. */
  public boolean isSureToBeAnswered() {
    return skips.isEmpty() || skips.isAccepted();
  }

  /** Counts a record that is left as it is, as when its correction fails. */
  public void refuse(RecordAddress id, String why) {
    results.add(new RequestResult(id, RequestResult.Kind.REFUSED, why));
  }

  private void send(
      RecordAddress id, @Nullable CaseSummary c, Function<Requester, OperatorRequest> maker) {
    OperatorRequest request = maker.apply(requester);
    RecordAddress origin = request.failedRecord().origin();
    RequestResult pending = new RequestResult(id, RequestResult.Kind.PENDING, "");
    if (firstResultByOrigin.containsKey(origin)) {
      Requester repeat =
          new Requester(
              requester.id() + "." + repeatResultByRequesterId.size(),
              requester.by(),
              requester.reason());
      producer.send(requests.toRecord(maker.apply(repeat)));
      repeatResultByRequesterId.put(repeat.id(), results.add(pending));
    } else {
      producer.send(requests.toRecord(request));
      firstResultByOrigin.put(origin.equals(id) ? id : origin, results.add(pending));
    }
    if (c != null) {
      lastRequestedCases.put(c.source(), c);
    }
  }

  /** Returns once every request is safely in Kafka. */
  public void flush() {
    producer.flush();
  }

  /** How many requests Kafka is known to have. */
  public long sent() {
    return producer.written();
  }

  /** Takes in the answers that have come, without waiting for more. */
  public void pollAnswers() {
    Map<TopicPartition, SkipTracker.Stage> stages = skips.readStages();
    events.read(skips.isEmpty() ? this::applyEvent : skips::applyEvent);
    skips.refuseUnanswerable(stages);
  }

  /**
   * Flushes, then waits for the answers. Pending requests stay in Kafka, and are carried out later.
   *
   * @param patience how long to wait while no answer comes
   * @param onProgress runs after each look
   * @return why some are still pending, as a clause; null if none is
   */
  public @Nullable String awaitAnswers(Duration patience, Runnable onProgress) {
    flush();
    Instant lastAnswer = Instant.now();
    Instant nextLook = Instant.now();
    while (pendingCount() > 0) {
      long before = pendingCount();
      pollAnswers();
      onProgress.run();
      Instant now = Instant.now();
      if (pendingCount() < before) {
        lastAnswer = now;
        continue;
      }
      if (!now.isBefore(nextLook)) {
        nextLook = now.plus(LIVENESS_INTERVAL);
        if (!journal.connector().isRunning(cluster)) {
          return "the connector is not running";
        }
      }
      if (!now.isBefore(lastAnswer.plus(patience))) {
        return whyPending();
      }
      ThrottledProducer.sleep(POLL_INTERVAL);
    }
    followSkipOfCause(onProgress);
    awaitJournal();
    return null;
  }

  /** It stays in force while the topic has no good record, so its end cannot be waited for. */
  private void followSkipOfCause(Runnable onProgress) {
    Instant deadline = Instant.now().plus(LAST_SKIP_WAIT);
    while (skips.maySetMoreAside() && Instant.now().isBefore(deadline)) {
      ThrottledProducer.sleep(POLL_INTERVAL);
      int before = results.size();
      pollAnswers();
      onProgress.run();
      if (results.size() > before) {
        deadline = Instant.now().plus(LAST_SKIP_WAIT);
      }
    }
  }

  private long pendingCount() {
    return results.count(RequestResult.Kind.PENDING);
  }

  private String whyPending() {
    if (!skips.isEmpty()) {
      return skips.whyPending();
    }
    journal.refresh();
    return journal.holds().values().stream()
        .findFirst()
        .map(hold -> "the connector is holding: " + hold.error())
        .orElse(
            "no answer has come: the connector may be paused, or they wait behind older records");
  }

  private void applyEvent(Event event) {
    RecordAddress id = event.id();
    if (id == null) {
      return;
    }
    Requester who = event.asker();
    // These ways of closing name nobody, and end a request all the same.
    boolean unsigned =
        event.outcome() == Event.Outcome.SUPERSEDED || event.outcome() == Event.Outcome.EXPIRED;
    String askerId = who != null ? who.id() : unsigned ? requester.id() : "";
    Integer number =
        askerId.equals(requester.id())
            ? firstResultByOrigin.get(id)
            : repeatResultByRequesterId.get(askerId);
    if (number == null) {
      return;
    }
    RequestResult known = results.get(number);
    // The first answer stands, but a record that failed again may yet pass a retry.
    if (known.kind() == RequestResult.Kind.PENDING
        || (known.kind() == RequestResult.Kind.FAILED
            && event.outcome() == Event.Outcome.DELIVERED)) {
      RequestResult.fromEvent(known.id(), event).ifPresent(outcome -> results.set(number, outcome));
    }
  }

  /**
   * An answer goes just ahead of its journal entry, and the operator's next look should see both.
   */
  private void awaitJournal() {
    Instant deadline = Instant.now().plus(MAX_JOURNAL_WAIT);
    while (!isAllJournalled() && Instant.now().isBefore(deadline)) {
      journal.refresh();
      lastRequestedCases.values().removeIf(this::isJournalled);
      if (!isAllJournalled()) {
        ThrottledProducer.sleep(POLL_INTERVAL);
      }
    }
  }

  private boolean isAllJournalled() {
    return lastRequestedCases.isEmpty() && skips.isJournalled();
  }

  private boolean isJournalled(CaseSummary asked) {
    OpenCase now = journal.current(asked).map(CaseSummary::entry).orElse(null);
    Integer number = firstResultByOrigin.get(asked.id());
    if (now == null || number == null) {
      return true;
    }
    return switch (results.get(number).kind()) {
      case RELEASED -> now.released() && now.note() == null;
      case FAILED ->
          !now.at().equals(asked.entry().at())
              && (now.state() == OpenCase.State.DEAD || now.due() != 0);
      case REFUSED -> true;
      default -> false;
    };
  }

  @Override
  public void close() {
    producer.close();
    events.close();
  }
}
