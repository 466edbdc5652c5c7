package io.sidetrack.connect.triage.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.HealthMonitor;
import io.sidetrack.connect.triage.health.Watch;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.RequestStatuses;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one operator's requests, and then reads the connector's events to learn what became of
 * each. One thread drives the session, and any thread may read its {@link #results}. Send the
 * requests about one key in offset order.
 *
 * <p>A session sends either skips or other requests, and never both. A request that the task is
 * sure to refuse is not sent, and is counted as refused at once.
 */
public final class RequestSession implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RequestSession.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
  private static final Duration LIVENESS_INTERVAL = Duration.ofSeconds(2);
  private static final Duration MAX_JOURNAL_WAIT = Duration.ofSeconds(5);

  /**
   * After a request to skip a cause, how long to wait for the task to set another record aside. The
   * wait starts again with each such record.
   */
  private static final Duration LAST_SKIP_WAIT = Duration.ofSeconds(5);

  private final ClusterClient cluster;
  private final JournalView journal;
  private final RecordCodecs codecs;
  private final Requester requester;
  private final RequestFactory requests;
  private final EventReader events;
  private final ThrottledProducer producer;
  private final RequestResults results = new RequestResults();
  private final SkipTracker skips;
  private final Map<TopicPartition, CaseSummary> lastRequestedCases = new HashMap<>();

  /** For each record id, the index in {@link #results} of the first request about that id. */
  private final Map<RecordAddress, Integer> firstResultByOrigin = new HashMap<>();

  /**
   * The index in {@link #results} of each repeated request about a record id, by requester id. Each
   * repeated request is sent under a requester id of its own, so that its answer can be told from
   * the answer to the first request.
   */
  private final Map<String, Integer> repeatResultByRequesterId = new HashMap<>();

  private boolean endsRequestOnOldRelease;

  public RequestSession(
      ClusterClient cluster,
      JournalView journal,
      RecordCodecs codecs,
      Requester requester,
      double perSecond) {
    this.codecs = codecs;
    this.cluster = cluster;
    this.journal = journal;
    this.requester = requester;
    this.requests = new RequestFactory(cluster, journal.connector());
    this.events = EventReader.openFromNow(cluster, journal.connector());
    this.skips = new SkipTracker(journal, requester, results);
    this.producer = new ThrottledProducer(cluster, perSecond, skips::onWritten);
    // Another operator may have sent a request while this one was reading the confirmation.
    journal.refresh();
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
        ReplayPlanner.forOperator(requests.replayRecipient(), allowStale)
            .plan(stored, null, same -> Optional.of(bytes));
    if (decision instanceof ReplayDecision.Replay replay) {
      sendPlannedReplay(stored, replay.bytes(), replay.allowStale());
    } else if (decision instanceof ReplayDecision.LeftOut leftOut) {
      countAsRefused(stored.id(), leftOut.explanation());
    }
  }

  /** Sends a replay that the caller has already planned with a {@link ReplayPlanner}. */
  public void sendPlannedReplay(StoredRecord stored, RecordBytes bytes, boolean allowStale) {
    CaseSummary c = stored.openCase();
    // The id is taken from the case if there is one, to save memory. The cases' ids share one
    // String for the topic's name, whereas the id of each record that is read has its own copy.
    send(
        c == null ? stored.id() : c.id(),
        c,
        sender -> requests.buildReplayRequest(stored, bytes, allowStale, sender, codecs));
  }

  /** Asks for a discard, a release or a withdrawal. */
  public void discardOrRelease(OperatorRequest.Action action, CaseSummary c) {
    String refusal = c.refusalReason(action, false);
    if (refusal == null) {
      send(c.id(), c, as -> c.toRequest(action, as));
    } else {
      log.debug("Not sending a {} of {}: {}", action, c.id(), refusal);
      countAsRefused(c.id(), refusal);
    }
  }

  /**
   * Asks for a held record or a retrying case to be made a dead letter. Call this at most once for
   * each id.
   */
  public void skip(RecordAddress id) {
    SkipTargets targets = new SkipTargets(journal);
    String refusal = targets.refusalReason(id);
    if (refusal == null) {
      skips.addPendingResults(id);
      sendSkip(targets.toRequest(id, requester));
    } else {
      log.debug("Not sending a skip of {}: {}", id, refusal);
      countAsRefused(id, refusal);
    }
  }

  /**
   * Asks for each record that fails alone with this cause to be made a dead letter. Each such
   * record gets its own result.
   */
  public void skip(SkipTargets.Cause cause) {
    skips.addPendingResults(cause);
    for (TopicPartition source : cause.partitions()) {
      sendSkip(OperatorRequest.skipCause(source, cause.fingerprint(), requester));
    }
  }

  private void sendSkip(OperatorRequest request) {
    log.debug(
        "Sending a skip of {}",
        request.causeFingerprint() == null
            ? request.failedRecord().origin()
            : "cause "
                + request.causeFingerprint()
                + " in "
                + request.failedRecord().origin().topicPartition());
    skips.onSending(request.failedRecord().origin().topicPartition());
    producer.send(requests.toRecord(request));
  }

  /**
   * Whether the tasks are known to support every request that is still pending, and so will answer
   * it. A task of release 0.1.0 ignores skips and withdrawals, and may refuse a replacement.
   */
  public boolean arePendingRequestsKnownToBeSupported() {
    return journal.connector().description().hasReplayTopic()
        || (!endsRequestOnOldRelease && (skips.isEmpty() || skips.haveAllOwnersReadRequests()));
  }

  /** Counts a record as refused, without sending a request. */
  public void countAsRefused(RecordAddress id, String why) {
    results.add(new RequestResult(id, RequestResult.Kind.REFUSED, why));
  }

  private void send(
      RecordAddress id,
      @Nullable CaseSummary c,
      Function<Requester, OperatorRequest> buildRequest) {
    OperatorRequest request = buildRequest.apply(requester);
    RecordAddress origin = request.failedRecord().origin();
    OpenCase.Note rival =
        c == null ? null : journal.currentStateOf(c).map(CaseSummary::pendingRequest).orElse(null);
    if (rival != null && !rival.at().equals(request.replaces())) {
      log.debug(
          "Not sending a {} of {}, because another request came first",
          request.action(),
          Quoting.forLog(origin));
      countAsRefused(id, CaseRequests.describeConflict(rival));
      return;
    }
    endsRequestOnOldRelease |=
        request.replaces() != null && journal.wasLastOwnedByFirstRelease(origin.topicPartition());
    log.debug("Sending a {} of {}", request.action(), Quoting.forLog(origin));
    RequestResult pending = new RequestResult(id, RequestResult.Kind.PENDING, "");
    if (firstResultByOrigin.containsKey(origin)) {
      Requester repeat = requester.withId(requester.id() + "." + repeatResultByRequesterId.size());
      producer.send(requests.toRecord(buildRequest.apply(repeat)));
      repeatResultByRequesterId.put(repeat.id(), results.add(pending));
    } else {
      producer.send(requests.toRecord(request));
      firstResultByOrigin.put(origin.equals(id) ? id : origin, results.add(pending));
    }
    if (c != null) {
      lastRequestedCases.put(c.source(), c);
    }
  }

  /** Returns once Kafka has acknowledged every request. */
  public void flush() {
    producer.flush();
  }

  /** How many requests Kafka has acknowledged. */
  public long sentCount() {
    return producer.writtenCount();
  }

  /** Updates the results with the answers that have arrived, and does not wait for more. */
  public void pollAnswers() {
    Map<TopicPartition, SkipTracker.Stage> stages = skips.readStages();
    events.read(skips.isEmpty() ? this::applyEvent : skips::applyEvent);
    skips.refuseUnanswerable(stages);
  }

  /**
   * Flushes the requests, and waits for their answers. A request that is still pending afterwards
   * stays in Kafka, and the task carries it out later, except that a task of release 0.1.0 ignores
   * a skip.
   *
   * @param maxSilence how long to keep waiting while no new answer arrives
   * @param onProgress runs after each poll
   * @return a clause that says why some requests are still pending; null if none is pending
   */
  public @Nullable String awaitAnswers(Duration maxSilence, Runnable onProgress) {
    flush();
    Instant lastAnswer = Instant.now();
    Instant nextLivenessCheck = Instant.now();
    while (pendingCount() > 0) {
      long before = pendingCount();
      pollAnswers();
      onProgress.run();
      Instant now = Instant.now();
      if (pendingCount() < before) {
        lastAnswer = now;
        continue;
      }
      if (!now.isBefore(nextLivenessCheck)) {
        nextLivenessCheck = now.plus(LIVENESS_INTERVAL);
        if (!journal.connector().isRunning(cluster)) {
          return "the connector is not running";
        }
      }
      if (!now.isBefore(lastAnswer.plus(maxSilence))) {
        return whyPending();
      }
      ThrottledProducer.sleep(POLL_INTERVAL);
    }
    awaitFurtherSkippedRecords(onProgress);
    awaitJournal();
    return null;
  }

  /**
   * After a request to skip a cause, collects the results for any further records that the tasks
   * set aside. It stops when the skip has ended, or when no new result has come for {@link
   * #LAST_SKIP_WAIT}. Without that limit it could wait for ever, because the skip stays in force
   * until the sink confirms a record of the topic.
   */
  private void awaitFurtherSkippedRecords(Runnable onProgress) {
    Instant deadline = Instant.now().plus(LAST_SKIP_WAIT);
    while (skips.mayMoreRecordsBeSkipped() && Instant.now().isBefore(deadline)) {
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
    RequestStatuses statuses = new RequestStatuses(journal, () -> true);
    for (CaseSummary requested : lastRequestedCases.values()) {
      RequestStatus status = statuses.of(journal.currentStateOf(requested).orElse(null));
      if (status != null && status.waitsFor() == RequestStatus.Wait.PAUSE) {
        return "the connector is paused";
      } else if (status != null && status.waitsFor() == RequestStatus.Wait.EARLIER_RECORD) {
        return requested.id() + " waits for " + status.waitingFor();
      }
    }
    ConnectorHealth health;
    try (HealthMonitor monitor = new HealthMonitor(cluster, journal)) {
      health = monitor.read(ConnectView.NOT_ASKED, Watch.BRIEF);
    }
    Optional<Hold> hold = journal.holdsOfSubscribedTopics().values().stream().findFirst();
    if (hold.isPresent() && health.areHoldsCurrent()) {
      return "the connector is holding: " + hold.get().error();
    }
    if (!health.state().isHealthy()) {
      return health.summary("the connector");
    }
    return journal.connector().description().hasReplayTopic()
        ? statuses
            .describeFirstWait(results.ids(RequestResult.Kind.PENDING))
            .orElse("no answer has come yet")
        : "no answer has come: the connector may be paused, or the records wait behind older records of their keys";
  }

  private void applyEvent(Event event) {
    RecordAddress id = event.id();
    if (id == null) {
      return;
    }
    Requester withdrawer = event.withdrawnBy();
    // One event answers both a request and its withdrawal.
    Requester eventRequester =
        withdrawer != null && withdrawer.id().startsWith(requester.id())
            ? withdrawer
            : event.asker();
    // The event of a superseded or expired case names no requester if the task had not read the
    // request yet, but it still ends any request about that case.
    boolean closedWithoutRequester =
        event.outcome() == Event.Outcome.SUPERSEDED || event.outcome() == Event.Outcome.EXPIRED;
    String requesterId =
        eventRequester != null ? eventRequester.id() : closedWithoutRequester ? requester.id() : "";
    Integer index =
        requesterId.equals(requester.id())
            ? firstResultByOrigin.get(id)
            : repeatResultByRequesterId.get(requesterId);
    if (index == null) {
      return;
    }
    RequestResult known = results.get(index);
    // The first answer is final, except that a record that failed again may still be delivered
    // by a retry, or reach the DLQ.
    if (known.kind() == RequestResult.Kind.PENDING
        || (known.kind() == RequestResult.Kind.FAILED
            && (event.outcome() == Event.Outcome.DELIVERED
                || event.type() == Event.Type.DEAD_LETTER))) {
      RequestResult.fromEvent(known.id(), event).ifPresent(result -> results.set(index, result));
    }
  }

  /**
   * Waits briefly until the journal agrees with the answers. A task writes an event just before the
   * journal entry, and the operator's next command should see both.
   */
  private void awaitJournal() {
    Instant deadline = Instant.now().plus(MAX_JOURNAL_WAIT);
    while (!journalShowsAllAnswers() && Instant.now().isBefore(deadline)) {
      journal.refresh();
      lastRequestedCases.values().removeIf(this::journalShowsAnswer);
      if (!journalShowsAllAnswers()) {
        ThrottledProducer.sleep(POLL_INTERVAL);
      }
    }
  }

  private boolean journalShowsAllAnswers() {
    return lastRequestedCases.isEmpty() && skips.journalShowsAllSkips();
  }

  private boolean journalShowsAnswer(CaseSummary requested) {
    OpenCase now = journal.currentStateOf(requested).map(CaseSummary::entry).orElse(null);
    Integer index = firstResultByOrigin.get(requested.id());
    if (now == null || index == null) {
      return true;
    }
    return switch (results.get(index).kind()) {
      case RELEASED -> now.released() && now.note() == null;
      case WITHDRAWN -> now.cancellation() == null;
      case FAILED ->
          now.replay() == null
              && !now.at().equals(requested.entry().at())
              && (now.state() == OpenCase.State.DEAD || now.due() != 0);
      case REFUSED, REPLACED -> true;
      default -> false;
    };
  }

  @Override
  public void close() {
    producer.close();
    events.close();
  }
}
