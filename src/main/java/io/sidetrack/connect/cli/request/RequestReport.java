package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The results of a replay, discard, release or skip, and the exit code that follows from them.
 *
 * @param whyPending why some requests have no answer yet, worded to follow "Pending, because"; null
 *     if nothing is pending
 * @param sureToBeAnswered false if a task may ignore the pending requests. For example, a task that
 *     runs Sidetrack 0.1.0 ignores a skip.
 */
public record RequestReport(
    OperatorRequest.Action action,
    RequestResults results,
    @Nullable String whyPending,
    boolean sureToBeAnswered) {
  private static final int REASONS_SHOWN = 20;
  private static final int IDS_SHOWN = 5;
  private static final Set<RequestResult.Kind> EXPLAINED =
      Set.of(
          RequestResult.Kind.FAILED,
          RequestResult.Kind.REFUSED,
          RequestResult.Kind.SUPERSEDED,
          RequestResult.Kind.WITHDRAWN,
          RequestResult.Kind.REPLACED);

  public int exitCode() {
    long cancelled =
        action == OperatorRequest.Action.WITHDRAW
            ? 0
            : results.count(RequestResult.Kind.WITHDRAWN)
                + results.count(RequestResult.Kind.REPLACED);
    if (results.count(RequestResult.Kind.FAILED)
            + results.count(RequestResult.Kind.REFUSED)
            + cancelled
        > 0) {
      return ExitCode.ATTENTION;
    }
    return hasPending() ? ExitCode.PENDING : ExitCode.OK;
  }

  public boolean hasPending() {
    return results.count(RequestResult.Kind.PENDING) > 0;
  }

  public void print(PrintWriter out, boolean json) {
    if (json) {
      out.println(JsonOutput.toPrettyJson(toJson()));
    } else if (results.size() == 0) {
      out.println("No record matches, so nothing was sent.");
    } else {
      printText(out);
    }
  }

  private List<RequestResult> resultsToExplain() {
    return results.list().stream().filter(each -> EXPLAINED.contains(each.kind())).toList();
  }

  private Map<String, Object> toJson() {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("action", action);
    json.put("total", results.size());
    for (RequestResult.Kind kind : RequestResult.Kind.values()) {
      json.put(kind.toString(), results.count(kind));
    }
    json.put("pendingBecause", hasPending() ? whyPending : null);
    json.put("others", resultsToExplain());
    if (action == OperatorRequest.Action.SKIP) {
      json.put("skippedIds", results.ids(RequestResult.Kind.SKIPPED));
    }
    return json;
  }

  private void printText(PrintWriter out) {
    out.println(
        Arrays.stream(RequestResult.Kind.values())
            .filter(kind -> results.count(kind) > 0)
            .map(kind -> HumanFormat.number(results.count(kind)) + " " + label(kind))
            .collect(Collectors.joining(", ", "", ".")));
    Map<String, List<RequestResult>> byReason = new LinkedHashMap<>();
    for (RequestResult each : resultsToExplain()) {
      String why = label(each.kind()) + (each.detail().isEmpty() ? "" : ": " + each.detail());
      byReason.computeIfAbsent(why, same -> new ArrayList<>()).add(each);
    }
    for (var reason : byReason.entrySet().stream().limit(REASONS_SHOWN).toList()) {
      List<RequestResult> group = reason.getValue();
      out.println(
          "  "
              + TerminalEscaper.escapeLine(
                  HumanFormat.number(group.size()) + " " + reason.getKey()));
      List<RecordAddress> ids =
          group.stream().map(RequestResult::id).filter(Objects::nonNull).toList();
      if (!ids.isEmpty()) {
        out.println("    " + TerminalEscaper.escapeLine(CommaLists.joinFirst(IDS_SHOWN, ids)));
      }
    }
    if (byReason.size() > REASONS_SHOWN) {
      out.println(
          "  and " + HumanFormat.countWithNoun(byReason.size() - REASONS_SHOWN, "other reason"));
    }
    if (hasPending()) {
      out.println(TerminalEscaper.escapeLine("Pending, because " + whyPending + "."));
      out.println(adviceWhilePending());
    }
  }

  private String adviceWhilePending() {
    if (sureToBeAnswered) {
      return "The requests are safe in Kafka, and need not be sent again.";
    } else if (action == OperatorRequest.Action.SKIP) {
      return "The requests are in Kafka, but a task of release 0.1.0 ignores a skip. If the"
          + " worker runs that release, upgrade it and skip again.";
    }
    return "The connector last ran release 0.1.0, which cannot withdraw or replace a request, and"
        + " may carry out the earlier one. Keep it stopped until its workers are upgraded.";
  }

  private static String label(RequestResult.Kind kind) {
    return kind == RequestResult.Kind.FAILED ? "failed again" : kind.toString();
  }
}
