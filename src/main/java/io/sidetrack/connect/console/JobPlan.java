package io.sidetrack.connect.console;

import io.javalin.http.BadRequestResponse;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.DlqAdmin;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.RecordFilter;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The cases that an action is about. They are fixed before a person confirms, so a letter that
 * arrives meanwhile is not swept along.
 *
 * @param cases oldest first, the overtaken ones included
 * @param skips for a skip, the records in place of the cases, since a held record has no case
 * @param correction the bytes to deliver in place of the only case's own
 * @param leftOut how many of the selected records are left alone, by reason
 */
record JobPlan(
    ConnectorRegistry.OpenConnector sink,
    OperatorRequest.Action action,
    List<CaseSummary> cases,
    List<RecordAddress> skips,
    @Nullable RecordBytes correction,
    Map<String, Long> leftOut) {
  private static final String NOT_DEAD =
      "Retrying and waiting records go on by themselves. To include them, filter by their state";

  /** What the page asks for: an action, and ids or a filter. An edit goes with one id. */
  record JobRequest(
      @Nullable String action,
      @Nullable List<String> ids,
      @Nullable CaseSearch filter,
      @Nullable RecordEdit edit) {}

  static JobPlan of(ConnectorRegistry.OpenConnector sink, JobRequest wish) {
    OperatorRequest.Action action =
        RequestParams.parseEnum(OperatorRequest.Action.values(), "action", wish.action);
    DlqAdmin dlqAdmin = sink.admin();
    if (action == OperatorRequest.Action.SKIP) {
      return ofSkip(sink, wish);
    }
    Map<String, Long> leftOut = new TreeMap<>();
    List<CaseSummary> selected;
    if (wish.ids != null && !wish.ids.isEmpty() && wish.filter == null) {
      selected = selectByIds(dlqAdmin, wish.ids, leftOut);
    } else if (wish.filter != null && wish.ids == null) {
      selected =
          dlqAdmin.select(new FilterEvaluator(wish.filter.toFilter(dlqAdmin), dlqAdmin.codecs()));
    } else {
      throw new BadRequestResponse("Name the records with either ids or a filter.");
    }
    RecordBytes correction = null;
    if (wish.edit != null && !selected.isEmpty()) {
      if (action != OperatorRequest.Action.REPLAY || wish.ids == null || wish.ids.size() > 1) {
        throw new BadRequestResponse("An edit goes with the replay of one id.");
      }
      selected = selected.subList(0, 1);
      correction =
          wish.edit.applyTo(dlqAdmin.recordReader().read(selected).get(0), dlqAdmin.codecs());
    }
    boolean deadOnly = wish.filter != null && wish.filter.state() == null;
    List<CaseSummary> cases = new ArrayList<>();
    for (CaseSummary c : selected) {
      String objection = whyLeftOut(c, action, deadOnly, true);
      if (objection == null) {
        cases.add(c);
      } else {
        leftOut.merge(objection, 1L, Long::sum);
      }
    }
    return new JobPlan(sink, action, cases, List.of(), correction, leftOut);
  }

  private static JobPlan ofSkip(ConnectorRegistry.OpenConnector sink, JobRequest wish) {
    if (wish.ids == null || wish.ids.isEmpty() || wish.filter != null || wish.edit != null) {
      throw new BadRequestResponse(
          "A skip takes the ids of held or retrying records, and no filter or edit.");
    }
    SkipTargets targets = sink.admin().skipTargets();
    Map<String, Long> leftOut = new TreeMap<>();
    List<RecordAddress> skips = new ArrayList<>();
    for (RecordAddress id : parseIds(wish.ids)) {
      String objection = targets.refusalReason(id);
      if (objection == null) {
        skips.add(id);
      } else {
        leftOut.merge(objection, 1L, Long::sum);
      }
    }
    return new JobPlan(sink, OperatorRequest.Action.SKIP, List.of(), skips, null, leftOut);
  }

  private static Set<RecordAddress> parseIds(List<String> ids) {
    return ids.stream()
        .map(text -> RequestParams.parseId(String.valueOf(text)))
        .collect(Collectors.toSet());
  }

  private static List<CaseSummary> selectByIds(
      DlqAdmin dlqAdmin, List<String> texts, Map<String, Long> leftOut) {
    Set<RecordAddress> ids = parseIds(texts);
    List<CaseSummary> open =
        dlqAdmin.select(new FilterEvaluator(RecordFilter.ALL.withIds(ids), dlqAdmin.codecs()));
    long closed = ids.size() - open.stream().map(CaseSummary::id).distinct().count();
    if (closed > 0) {
      leftOut.put("The record has no open case", closed);
    }
    return open;
  }

  List<CaseSummary> cases(boolean allowStale) {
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
    ReplayDecision.LeftOut leftOut = ReplayPlanner.precheck(c, deadOnly, allowStale);
    if (leftOut == null) {
      return null;
    }
    return leftOut.reason() == ReplayDecision.Reason.NOT_DEAD ? NOT_DEAD : leftOut.explanation();
  }
}
