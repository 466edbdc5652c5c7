package io.sidetrack.connect.console;

import com.google.common.collect.Lists;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ConflictResponse;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.query.RequestStatus;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.UnblockedCases;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import io.sidetrack.connect.triage.replay.StartingPoint;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The records that an action in the console applies to. They are fixed before the operator
 * confirms, so a dead letter that arrives in the meantime is not included unseen.
 *
 * @param cases the cases, oldest first. Overtaken cases are included, because the operator chooses
 *     whether to allow stale replays only when confirming.
 * @param skips for a skip, the records' ids. They are used in place of {@code cases}, because a
 *     held record has no case.
 * @param correction the checked edit to deliver for the plan's single case; null if there is no
 *     edit
 * @param original the original of a closed case, which is replayed in place of {@code cases};
 *     otherwise null
 * @param notOpen the ids that were named, and have no open case
 * @param leftOut how many of the selected records are left out, by reason
 */
record JobPlan(
    ConnectorRegistry.OpenConnector connector,
    OperatorRequest.Action action,
    List<CaseSummary> cases,
    List<RecordAddress> skips,
    RecordEdit.@Nullable Checked correction,
    @Nullable StoredRecord original,
    List<RecordAddress> notOpen,
    Map<String, Long> leftOut) {
  private static final String NOT_DEAD =
      "Retrying and waiting records go on by themselves. To include them, filter by their state";

  /**
   * The JSON body that the page sends: an action, and either ids or a filter. An edit is allowed
   * only with a single id.
   *
   * @param offerReplace whether a single case that has a pending request stays in the plan, to have
   *     that request replaced. Several never do, because the operator must see what is replaced.
   * @param restoreClosed whether to replay the original of the single id, whose case has closed
   */
  record JobRequest(
      @Nullable String action,
      @Nullable List<String> ids,
      @Nullable CaseSearch filter,
      @Nullable RecordEdit edit,
      boolean offerReplace,
      boolean restoreClosed) {}

  static JobPlan of(ConnectorRegistry.OpenConnector connector, JobRequest request) {
    OperatorRequest.Action action =
        RequestParams.parseEnum(OperatorRequest.Action.values(), "action", request.action);
    DlqAdmin dlqAdmin = connector.admin();
    if (action == OperatorRequest.Action.SKIP) {
      return ofSkip(connector, request);
    } else if (request.restoreClosed) {
      return ofRestore(connector, action, request);
    }
    Map<String, Long> leftOut = new TreeMap<>();
    List<CaseSummary> selected;
    Set<RecordAddress> notOpen = new LinkedHashSet<>();
    if (request.ids != null && !request.ids.isEmpty() && request.filter == null) {
      Set<RecordAddress> ids = parseIds(request.ids);
      selected =
          dlqAdmin.selectCases(
              new FilterEvaluator(RecordFilter.ALL.withIds(ids), dlqAdmin.codecs()));
      notOpen.addAll(ids);
      selected.forEach(c -> notOpen.remove(c.id()));
      notOpen.forEach(id -> leftOut.merge("The record has no open case", 1L, Long::sum));
    } else if (request.filter != null && request.ids == null) {
      selected =
          dlqAdmin.selectCases(
              new FilterEvaluator(request.filter.toFilter(dlqAdmin), dlqAdmin.codecs()));
    } else {
      throw new BadRequestResponse("Name the records with either ids or a filter.");
    }
    RecordEdit.Checked correction = null;
    if (request.edit != null && !selected.isEmpty()) {
      if (action != OperatorRequest.Action.REPLAY
          || request.ids == null
          || request.ids.size() > 1) {
        throw new BadRequestResponse("An edit goes with the replay of one id.");
      }
      selected = selected.subList(0, 1);
      correction = request.edit.check(dlqAdmin.recordReader().read(selected).get(0), dlqAdmin);
    }
    boolean withdraws = action == OperatorRequest.Action.WITHDRAW;
    if (request.offerReplace && !withdraws && selected.size() == 1) {
      CaseSummary only = selected.get(0);
      selected = List.of(only.hasPendingRequest() ? only.replacingPendingRequest() : only);
    }
    boolean deadOnly = !withdraws && request.filter != null && request.filter.state() == null;
    List<CaseSummary> cases = new ArrayList<>();
    for (CaseSummary c : selected) {
      String reason = whyLeftOut(c, action, deadOnly, true);
      if (reason == null) {
        cases.add(c);
      } else {
        leftOut.merge(reason, 1L, Long::sum);
      }
    }
    return new JobPlan(
        connector, action, cases, List.of(), correction, null, List.copyOf(notOpen), leftOut);
  }

  private static JobPlan ofSkip(ConnectorRegistry.OpenConnector connector, JobRequest request) {
    if (request.ids == null
        || request.ids.isEmpty()
        || request.filter != null
        || request.edit != null) {
      throw new BadRequestResponse(
          "A skip takes the ids of held or retrying records, and no filter or edit.");
    }
    SkipTargets targets = connector.admin().skipTargets();
    Map<String, Long> leftOut = new TreeMap<>();
    List<RecordAddress> skips = new ArrayList<>();
    for (RecordAddress id : parseIds(request.ids)) {
      String reason = targets.refusalReason(id);
      if (reason == null) {
        skips.add(id);
      } else {
        leftOut.merge(reason, 1L, Long::sum);
      }
    }
    return new JobPlan(
        connector, OperatorRequest.Action.SKIP, List.of(), skips, null, null, List.of(), leftOut);
  }

  private static JobPlan ofRestore(
      ConnectorRegistry.OpenConnector connector,
      OperatorRequest.Action action,
      JobRequest request) {
    if (action != OperatorRequest.Action.REPLAY
        || request.ids == null
        || request.ids.size() != 1
        || request.edit != null) {
      throw new BadRequestResponse("A restore is the replay of one id, with no edit.");
    }
    RecordAddress id = parseIds(request.ids).iterator().next();
    if (!connector.admin().journal().findCases(id).isEmpty()) {
      throw new ConflictResponse("The record has an open case again. Load the page again.");
    }
    List<Event> history = Lists.reverse(connector.recentEvents().historyOf(id, 0));
    StoredRecord original = connector.admin().readVersions(id, history).original();
    if (original == null) {
      throw new ConflictResponse("Kafka no longer holds the record's original.");
    }
    return new JobPlan(
        connector, action, List.of(), List.of(), null, original, List.of(), Map.of());
  }

  /**
   * How many requests the plan sends, given the operator's choice about stale replays. Nobody has
   * kept a closed case's order, so its original counts as overtaken.
   */
  int countToSend(boolean allowStale) {
    return casesToSend(allowStale).size() + skips.size() + (allowStale && original != null ? 1 : 0);
  }

  private static Set<RecordAddress> parseIds(List<String> ids) {
    return ids.stream()
        .map(text -> RequestParams.parseId(String.valueOf(text)))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /**
   * Whether the plan's edit turns its record into a delete, or the original that it restores is
   * one. An edit may have delivered a row in that original's place.
   */
  boolean deletes() {
    if (original != null) {
      return StartingPoint.ORIGINAL
          .check(original, original.record().bytes(), connector.admin().codecs())
          .delete();
    }
    return correction != null && correction.delete();
  }

  /** The pending request that the plan replaces, if it replaces one. */
  OpenCase.@Nullable Note replacedRequest() {
    return cases.size() == 1 && cases.get(0).replacesRequest()
        ? cases.get(0).pendingRequest()
        : null;
  }

  /** The pending request of the plan's case, if it has only one case. */
  @Nullable RequestStatus findPendingRequest() {
    return cases.size() == 1 && cases.get(0).hasPendingRequest()
        ? connector.admin().requestStatuses().of(cases.get(0))
        : null;
  }

  /** The records that wait for the plan's cases, and would go ahead without them. */
  UnblockedCases findUnblocked() {
    return action == OperatorRequest.Action.DISCARD || action == OperatorRequest.Action.RELEASE
        ? UnblockedCases.without(cases, connector.admin().journal())
        : UnblockedCases.NONE;
  }

  /** The events that closed the first few of the named cases that are no longer open. */
  List<Event> findClosingEvents() {
    return notOpen.stream()
        .limit(ClosedCases.MAX_LOOKUPS)
        .flatMap(id -> ClosedCases.findClosingEvent(connector, id).stream())
        .toList();
  }

  /** The cases to send requests for, given the operator's choice about stale replays. */
  List<CaseSummary> casesToSend(boolean allowStale) {
    return cases.stream().filter(c -> whyLeftOut(c, action, false, allowStale) == null).toList();
  }

  /**
   * The sentence that the page shows for a case that is left out, or null if the case is included.
   */
  private static @Nullable String whyLeftOut(
      CaseSummary c, OperatorRequest.Action action, boolean deadOnly, boolean allowStale) {
    if (action != OperatorRequest.Action.REPLAY) {
      return deadOnly && !c.isDead() ? NOT_DEAD : c.refusalReason(action, allowStale);
    }
    ReplayDecision.LeftOut leftOut = ReplayPlanner.checkFromJournalOnly(c, deadOnly, allowStale);
    if (leftOut == null) {
      return null;
    }
    return leftOut.reason() == ReplayDecision.Reason.NOT_DEAD ? NOT_DEAD : leftOut.explanation();
  }
}
