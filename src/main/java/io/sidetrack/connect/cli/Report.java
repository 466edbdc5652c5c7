package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.text.Listing;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.Outcomes;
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
 * What came of a replay, a discard, a release or a skip.
 *
 * @param whyPending a clause; null if nothing is pending
 * @param sureToBeAnswered false if a task may yet pass over the pending requests
 */
record Report(
    Request.Action action,
    Outcomes outcomes,
    @Nullable String whyPending,
    boolean sureToBeAnswered) {
  private static final int REASONS_SHOWN = 20;
  private static final int IDS_SHOWN = 5;
  private static final Set<Outcome.Kind> NOT_AS_ASKED =
      Set.of(Outcome.Kind.FAILED, Outcome.Kind.REFUSED, Outcome.Kind.SUPERSEDED);

  int exitCode() {
    if (outcomes.count(Outcome.Kind.FAILED) + outcomes.count(Outcome.Kind.REFUSED) > 0) {
      return Exit.ATTENTION;
    }
    return hasPending() ? Exit.PENDING : Exit.OK;
  }

  private boolean hasPending() {
    return outcomes.count(Outcome.Kind.PENDING) > 0;
  }

  void print(PrintWriter out, boolean json) {
    if (json) {
      out.println(JsonOutput.pretty(toJson()));
    } else if (outcomes.size() == 0) {
      out.println("No record matches, so nothing was sent.");
    } else {
      printText(out);
    }
  }

  private List<Outcome> outcomesNotAsAsked() {
    return outcomes.list().stream().filter(each -> NOT_AS_ASKED.contains(each.kind())).toList();
  }

  private Map<String, Object> toJson() {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("action", action);
    json.put("total", outcomes.size());
    for (Outcome.Kind kind : Outcome.Kind.values()) {
      json.put(kind.toString(), outcomes.count(kind));
    }
    json.put("pendingBecause", hasPending() ? whyPending : null);
    json.put("others", outcomesNotAsAsked());
    if (action == Request.Action.SKIP) {
      json.put("skippedIds", outcomes.ids(Outcome.Kind.SKIPPED));
    }
    return json;
  }

  private void printText(PrintWriter out) {
    out.println(
        Arrays.stream(Outcome.Kind.values())
            .filter(kind -> outcomes.count(kind) > 0)
            .map(kind -> Words.number(outcomes.count(kind)) + " " + label(kind))
            .collect(Collectors.joining(", ", "", ".")));
    Map<String, List<Outcome>> alike = new LinkedHashMap<>();
    for (Outcome each : outcomesNotAsAsked()) {
      String why = label(each.kind()) + (each.detail().isEmpty() ? "" : ": " + each.detail());
      alike.computeIfAbsent(why, same -> new ArrayList<>()).add(each);
    }
    for (var reason : alike.entrySet().stream().limit(REASONS_SHOWN).toList()) {
      List<Outcome> those = reason.getValue();
      out.println("  " + Printable.escapeLine(Words.number(those.size()) + " " + reason.getKey()));
      List<Address> ids = those.stream().map(Outcome::id).filter(Objects::nonNull).toList();
      if (!ids.isEmpty()) {
        out.println("    " + Printable.escapeLine(Listing.joinFirst(IDS_SHOWN, ids)));
      }
    }
    if (alike.size() > REASONS_SHOWN) {
      out.println("  and " + Words.count(alike.size() - REASONS_SHOWN, "other reason"));
    }
    if (hasPending()) {
      out.println(Printable.escapeLine("Pending, because " + whyPending + "."));
      out.println(
          sureToBeAnswered
              ? "The requests are safe in Kafka, and need not be sent again."
              : "The requests are in Kafka, but a task of release 0.1.0 passes over a skip. If the"
                  + " worker runs that release, upgrade it and skip again.");
    }
  }

  private static String label(Outcome.Kind kind) {
    return kind == Outcome.Kind.FAILED ? "failed again" : kind.toString();
  }
}
