package io.sidetrack.connect.console;

import static io.sidetrack.connect.triage.request.RequestResult.Kind.FAILED;
import static io.sidetrack.connect.triage.request.RequestResult.Kind.PENDING;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import io.sidetrack.connect.triage.request.RequestSession;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out a confirmed {@link JobPlan} on a background thread: it sends the requests, and then
 * waits for their answers. Other threads may call {@link #report} and {@link #stop} at any time.
 */
final class RequestJob implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(RequestJob.class);
  private static final int CASES_PER_BATCH = 2000;
  private static final int MAX_FAILURE_GROUPS = 20;
  private static final Duration MAX_WAIT_WITHOUT_ANSWER = Duration.ofMinutes(10);

  /** In buffered mode a replay's answer takes up to two of the sink's commit intervals. */
  private static final Duration MAX_WAIT_FOR_BUFFERED_SINK = Duration.ofHours(1);

  private static final Duration POLL_INTERVAL = Duration.ofSeconds(2);

  private final ConnectorRegistry.OpenConnector connector;
  private final OperatorRequest.Action action;
  private final @Nullable RecordBytes correction;
  private final @Nullable StoredRecord original;
  private final boolean allowStale;
  private final Requester requester;
  private final long started = System.currentTimeMillis();
  private final List<RecordAddress> skips;
  private List<CaseSummary> unsent;
  private volatile Progress progress;
  private volatile RequestResults results = new RequestResults();
  private volatile PendingWaits waits = PendingWaits.UNKNOWN;
  private volatile boolean stopped;
  private int closedCases;

  /** The records that failed, or were refused, for one reason. */
  record FailureGroup(String reason, long cases, @Nullable RecordAddress example) {}

  /**
   * How far a job has come. Each record of the total is counted in exactly one of unsent, pending,
   * done, failed and refused.
   *
   * @param done includes superseded records, which were never written
   * @param refused includes the requests that were replaced or withdrawn
   * @param outcomes how many of the sent requests have each outcome
   * @param waitingFor what the pending requests wait for, once no answer has come for a moment
   * @param troubles the most common reasons for which records failed or were refused
   * @param problem the error that stopped the job itself; null if there was none
   */
  record Progress(
      boolean running,
      long total,
      long unsent,
      long pending,
      long done,
      long failed,
      long refused,
      Map<RequestResult.Kind, Long> outcomes,
      List<String> waitingFor,
      List<FailureGroup> troubles,
      @Nullable String problem) {}

  /** The JSON that the page polls to show a job. */
  record Report(
      String connector,
      OperatorRequest.Action action,
      String by,
      boolean verified,
      String reason,
      long started,
      boolean stopped,
      Progress progress) {}

  RequestJob(JobPlan plan, boolean allowStale, Requester requester) {
    this.connector = plan.connector();
    this.action = plan.action();
    this.correction = plan.correction() == null ? null : plan.correction().bytes();
    this.allowStale = allowStale;
    this.requester = requester;
    this.unsent = plan.casesToSend(allowStale);
    this.skips = plan.skips();
    this.original = allowStale ? plan.original() : null;
    int total = plan.countToSend(allowStale);
    this.progress =
        new Progress(true, total, total, 0, 0, 0, 0, Map.of(), List.of(), List.of(), null);
  }

  Report report() {
    return new Report(
        connector.name(),
        action,
        requester.by(),
        requester.verified(),
        requester.reason(),
        started,
        stopped,
        progress);
  }

  /**
   * One page of the records that the job has dealt with so far, in the order of the requests.
   *
   * @param outcome the only outcome to list; null for all
   */
  Page<RequestResult> records(RequestResult.@Nullable Kind outcome, int page) {
    List<RequestResult> all = results.list();
    return Page.of(
            outcome == null ? all : all.stream().filter(each -> each.kind() == outcome).toList(),
            page,
            true)
        .map(waits::explain);
  }

  /** Frees the list of records, unless the job still runs. The counts remain. */
  void forgetRecords() {
    if (!progress.running) {
      results = new RequestResults();
    }
  }

  /**
   * Stops sending requests. Those that are already in Kafka stay in force, so the job still waits
   * for their answers.
   */
  void stop() {
    stopped = true;
  }

  @Override
  public void run() {
    String problem = null;
    try (RequestSession session = connector.admin().openRequestSession(requester, 0)) {
      results = session.results();
      sendAll(session);
      awaitAnswers(session);
    } catch (KafkaException e) {
      problem = e.getMessage();
    } catch (InterruptedException e) {
      problem = "The console is shutting down.";
    } catch (RuntimeException e) {
      log.error("A {} in {} failed", action, connector.name(), e);
      problem = e.toString();
    } finally {
      unsent = List.of();
      publishProgress(false, problem);
    }
  }

  private void sendAll(RequestSession session) {
    skips.forEach(session::skip);
    if (original != null) {
      session.replay(original, original.record().bytes(), true);
    }
    session.flush();
    publishProgress(true, null);
    for (List<CaseSummary> batch : Lists.partition(unsent, CASES_PER_BATCH)) {
      if (stopped) {
        return;
      }
      List<CaseSummary> cases = refuseClosed(batch, session);
      if (action == OperatorRequest.Action.REPLAY) {
        connector
            .admin()
            .recordReader()
            .read(
                cases,
                stored ->
                    session.replay(
                        stored,
                        requireNonNullElse(correction, stored.record().bytes()),
                        allowStale));
      } else {
        cases.forEach(c -> session.discardOrRelease(action, c));
      }
      session.flush();
      session.pollAnswers();
      publishProgress(true, null);
    }
  }

  /** Counts the cases that have closed since the plan was made as refused, and returns the rest. */
  private List<CaseSummary> refuseClosed(List<CaseSummary> cases, RequestSession session) {
    List<CaseSummary> open = new ArrayList<>();
    for (CaseSummary c : cases) {
      if (connector.admin().journal().currentStateOf(c).isPresent()) {
        open.add(c);
      } else {
        log.debug("Not sending a {} of {}, because its case has closed", action, c.id());
        boolean lookUp = closedCases++ < ClosedCases.MAX_LOOKUPS;
        session.countAsRefused(
            c.id(), lookUp ? ClosedCases.describe(connector, c.id()) : ClosedCases.NO_DETAILS);
      }
    }
    return open;
  }

  /**
   * Keeps waiting through a restart of the connector or a short outage, and gives up once no answer
   * has come for {@link #MAX_WAIT_WITHOUT_ANSWER} or {@link #MAX_WAIT_FOR_BUFFERED_SINK}.
   */
  private void awaitAnswers(RequestSession session) throws InterruptedException {
    Duration maxWait =
        connector.admin().connector().description().hasReplayTopic()
            ? MAX_WAIT_FOR_BUFFERED_SINK
            : MAX_WAIT_WITHOUT_ANSWER;
    Instant giveUp = Instant.now().plus(maxWait);
    long pending = progress.pending;
    while (session.awaitAnswers(POLL_INTERVAL, () -> publishProgress(true, null)) != null
        && Instant.now().isBefore(giveUp)) {
      if (progress.pending < pending) {
        pending = progress.pending;
        giveUp = Instant.now().plus(maxWait);
      }
      waits = PendingWaits.read(connector.admin(), results.ids(PENDING));
      publishProgress(true, null);
      Thread.sleep(POLL_INTERVAL.toMillis());
    }
  }

  private void publishProgress(boolean running, @Nullable String problem) {
    long total = progress.total;
    Map<RequestResult.Kind, Long> outcomes = new EnumMap<>(RequestResult.Kind.class);
    for (RequestResult.Kind kind : RequestResult.Kind.values()) {
      if (results.count(kind) > 0) {
        outcomes.put(kind, results.count(kind));
      }
    }
    long pending = results.count(PENDING);
    long failed = results.count(FAILED);
    long refused =
        Arrays.stream(RequestResult.Kind.values())
            .filter(this::countsAsRefused)
            .mapToLong(results::count)
            .sum();
    if (!running || pending != progress.pending) {
      // A wait may be over once answers come in, and a job that has ended would never learn of it.
      waits = PendingWaits.UNKNOWN;
    }
    progress =
        new Progress(
            running,
            total,
            total - results.size(),
            pending,
            results.size() - pending - failed - refused,
            failed,
            refused,
            outcomes,
            waits.examples(),
            failed == progress.failed && refused == progress.refused
                ? progress.troubles
                : groupFailures(),
            problem);
  }

  private boolean countsAsRefused(RequestResult.Kind kind) {
    return switch (kind) {
      case REFUSED, REPLACED -> true;
      case WITHDRAWN -> action != OperatorRequest.Action.WITHDRAW;
      default -> false;
    };
  }

  private List<FailureGroup> groupFailures() {
    return results.list().stream()
        .filter(result -> result.kind() == FAILED || countsAsRefused(result.kind()))
        .collect(Collectors.groupingBy(RequestResult::detail))
        .values()
        .stream()
        .map(
            sameReason ->
                new FailureGroup(
                    sameReason.get(0).detail(), sameReason.size(), sameReason.get(0).id()))
        .sorted(Comparator.comparingLong(FailureGroup::cases).reversed())
        .limit(MAX_FAILURE_GROUPS)
        .toList();
  }
}
