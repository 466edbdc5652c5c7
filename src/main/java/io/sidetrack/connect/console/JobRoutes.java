package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.CaseRequests;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.UnblockedCases;
import io.sidetrack.connect.triage.request.RequestResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * The routes for replay, discard, release, skip and withdraw. The page first asks for a plan, then
 * confirms the plan to start a job, and then polls the job for its progress.
 */
final class JobRoutes implements AutoCloseable {
  private static final int PLANS_KEPT = 20;
  private static final int JOBS_KEPT = 1000;
  private static final int JOB_RECORDS_KEPT = 1_000_000;
  private static final Duration PLAN_LIFE = Duration.ofMinutes(15);

  private final ConnectorRegistry connectors;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Cache<String, JobPlan> plans =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(PLANS_KEPT)
          .expireAfterWrite(PLAN_LIFE)
          .build();
  private final Cache<String, RequestJob> jobs =
      CacheBuilder.newBuilder().maximumSize(JOBS_KEPT).build();

  /**
   * What the dialog asks the operator to confirm.
   *
   * @param overtaken how many of the {@code total} records are overtaken. They are replayed only if
   *     the operator sets {@code allowStale} when confirming.
   * @param unblocked the other records that a discard or a release lets go ahead
   * @param closed how the first few of the named cases closed, if they are no longer open
   * @param pending the request that a plan of one case would withdraw or replace. A plan that
   *     replaces it starts only if the operator sets {@code replace}.
   * @param deleteWarning what the plan does if its edit or restored original is a delete; otherwise
   *     null. Such a plan starts only if the operator sets {@code allowDelete}.
   * @param unchecked why it is not known whether the connector can read the edit; otherwise null
   */
  record Proposal(
      String id,
      OperatorRequest.Action action,
      int total,
      int overtaken,
      Map<String, Long> leftOut,
      UnblockedCases unblocked,
      List<Event> closed,
      @Nullable RequestStatus pending,
      @Nullable String deleteWarning,
      @Nullable String unchecked) {}

  /**
   * The operator's answers.
   *
   * @param unblocked how many records the operator was told would go ahead. The plan is refused if
   *     there are more by now. If it is null, they are not counted again.
   */
  record Confirmation(
      @Nullable String by,
      @Nullable String reason,
      boolean allowStale,
      boolean allowDelete,
      boolean replace,
      @Nullable Long unblocked) {}

  JobRoutes(ConnectorRegistry connectors) {
    this.connectors = connectors;
  }

  void addTo(RoutesConfig routes) {
    routes.post("/api/connectors/{name}/jobs", request -> request.json(proposePlan(request)));
    routes.post("/api/jobs/{id}/start", request -> request.json(startJob(request).report()));
    routes.get("/api/jobs/{id}", request -> request.json(requireJob(request).report()));
    routes.get("/api/jobs/{id}/records", request -> request.json(listRecords(request)));
    routes.post(
        "/api/jobs/{id}/stop",
        request -> {
          requireJob(request).stop();
          request.json(requireJob(request).report());
        });
  }

  private Proposal proposePlan(Context request) {
    JobPlan plan =
        JobPlan.of(
            connectors.openAndRefresh(request.pathParam("name")),
            request.bodyAsClass(JobPlan.JobRequest.class));
    String id = UUID.randomUUID().toString();
    plans.put(id, plan);
    int total = plan.countToSend(true);
    return new Proposal(
        id,
        plan.action(),
        total,
        total - plan.countToSend(false),
        plan.leftOut(),
        plan.findUnblocked(),
        plan.findClosingEvents(),
        plan.findPendingRequest(),
        plan.deletes() ? CorrectionCheck.DELETE_WARNING : null,
        plan.correction() == null ? null : plan.correction().unchecked());
  }

  /**
   * Starts a plan's job. If the job exists already it is returned, so a repeated HTTP request sends
   * nothing twice.
   */
  private synchronized RequestJob startJob(Context request) {
    String id = request.pathParam("id");
    RequestJob job = jobs.getIfPresent(id);
    if (job != null) {
      return job;
    }
    JobPlan plan = plans.getIfPresent(id);
    if (plan == null) {
      throw new NotFoundResponse("This confirmation has expired. Cancel it, and ask again.");
    }
    Confirmation confirmation = request.bodyAsClass(Confirmation.class);
    if (plan.deletes() && !confirmation.allowDelete) {
      throw new BadRequestResponse(
          CorrectionCheck.DELETE_WARNING + " To send it, confirm with allowDelete.");
    }
    OpenCase.Note replaced = plan.replacedRequest();
    if (replaced != null && !confirmation.replace) {
      throw new ConflictResponse(CaseRequests.describeConflict(replaced) + ".");
    }
    if (confirmation.unblocked != null) {
      refuseIfMoreWouldGoAhead(plan, confirmation.unblocked);
    }
    String reason = requireNonNullElse(confirmation.reason, "").strip();
    job =
        new RequestJob(
            plan,
            confirmation.allowStale,
            ConsoleUser.of(request).toRequester(confirmation.by, reason));
    jobs.put(id, job);
    plans.invalidate(id);
    threads.execute(job);
    forgetOldestRecords();
    return job;
  }

  private static void refuseIfMoreWouldGoAhead(JobPlan plan, long shown) {
    plan.connector().admin().journal().refresh();
    if (plan.findUnblocked().total() > shown) {
      throw new ConflictResponse(
          "Nothing was sent, because more waiting records would go ahead than this confirmation"
              + " names. Cancel it, and ask again to see them.");
    }
  }

  /** Bounds the memory that the jobs' lists of records take, by keeping only the newest lists. */
  private void forgetOldestRecords() {
    List<RequestJob> newestFirst = new ArrayList<>(jobs.asMap().values());
    newestFirst.sort(Comparator.comparingLong(job -> -job.report().started()));
    long records = 0;
    for (RequestJob job : newestFirst) {
      if (records > JOB_RECORDS_KEPT) {
        job.forgetRecords();
      }
      records += job.report().progress().total();
    }
  }

  private Page<RequestResult> listRecords(Context request) {
    String outcome = request.queryParam("outcome");
    return requireJob(request)
        .records(
            outcome == null
                ? null
                : RequestParams.parseEnum(RequestResult.Kind.values(), "outcome", outcome),
            RequestParams.parsePage(request.queryParam("page")));
  }

  private RequestJob requireJob(Context request) {
    RequestJob job = jobs.getIfPresent(request.pathParam("id"));
    if (job == null) {
      throw new NotFoundResponse(
          "The console has no such job, perhaps after a restart. The audit trail has its outcomes.");
    }
    return job;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
