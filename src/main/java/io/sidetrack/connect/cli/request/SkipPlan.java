package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.output.HoldPrinter;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.RequestResults;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The plan of {@code skip}: one action for each named record, or a single action for a cause.
 *
 * @param fingerprint the cause's full fingerprint; null if records were named or no cause matched
 */
public record SkipPlan(DlqAdmin dlqAdmin, List<PlannedAction> actions, @Nullable String fingerprint)
    implements CommandPlan {
  private static final int SHOWN = 5;

  public static SkipPlan ofRecords(DlqAdmin dlqAdmin, List<RecordAddress> ids) {
    SkipTargets targets = dlqAdmin.skipTargets();
    List<PlannedAction> actions = new ArrayList<>();
    for (RecordAddress id : ids) {
      String refusal = targets.refusalReason(id);
      actions.add(
          refusal == null
              ? new PlannedAction.SkipRecord(id)
              : PlannedAction.LeaveOut.refused(id, refusal));
    }
    return new SkipPlan(dlqAdmin, actions, null);
  }

  /**
   * Plans a {@code skip --cause}.
   *
   * @param digits a fingerprint or its first digits, in lower case
   */
  public static SkipPlan ofCause(DlqAdmin dlqAdmin, String digits) {
    SkipTargets targets = dlqAdmin.skipTargets();
    SortedSet<String> all = targets.fingerprints();
    List<String> matches = all.stream().filter(each -> each.startsWith(digits)).toList();
    if (matches.size() > 1) {
      throw new BadInputException(
          "--cause %s fits several causes: %s. Give more digits."
              .formatted(digits, CommaLists.joinFirst(SHOWN, matches)));
    }
    if (matches.isEmpty()) {
      String known = all.isEmpty() ? "" : ". The causes are " + CommaLists.joinFirst(SHOWN, all);
      String why =
          "No hold and no retrying case has cause %s. %s%s"
              .formatted(digits, targets.describeHeldRecords(), known);
      return new SkipPlan(
          dlqAdmin,
          List.of(
              new PlannedAction.LeaveOut(new RequestResult(null, RequestResult.Kind.REFUSED, why))),
          null);
    }
    String fingerprint = matches.get(0);
    return new SkipPlan(
        dlqAdmin,
        List.of(new PlannedAction.SkipCause(targets.findFailuresWithCause(fingerprint))),
        fingerprint);
  }

  /**
   * Returns the number of actions that will be sent. Refused actions are not counted, so the user
   * is not asked to confirm a plan that sends nothing.
   */
  @Override
  public int size() {
    return (int)
        actions.stream().filter(planned -> !(planned instanceof PlannedAction.LeaveOut)).count();
  }

  @Override
  public String describeRecords() {
    return actions.get(0) instanceof PlannedAction.SkipCause all
        ? all.describeRecords()
        : CommandPlan.super.describeRecords();
  }

  @Override
  public void forEachOfFirst(int count, Consumer<PlannedAction> visitor) {
    actions.stream()
        .flatMap(planned -> planned.splitByRecord().stream())
        .limit(count)
        .forEach(visitor);
  }

  @Override
  public void forEach(Consumer<PlannedAction> visitor) {
    actions.forEach(visitor);
  }

  @Override
  public List<String> advice(RequestResults results) {
    List<String> lines = new ArrayList<>();
    List<RecordAddress> skipped = results.ids(RequestResult.Kind.SKIPPED);
    if (!skipped.isEmpty()) {
      lines.add("Now in the DLQ: " + CommaLists.joinFirst(SHOWN, skipped) + ".");
      lines.add("Inspect: " + commandLine("show", skipped));
      lines.add("Replay, once the cause is fixed: " + commandLine("replay", skipped));
      if (Ordering.fromJournal(dlqAdmin.connector().description().ordering()) != Ordering.NONE) {
        lines.add(
            "The replay needs --allow-stale if a later record of the key has reached the sink.");
      }
    }
    dlqAdmin.skippedCauses().stream()
        .filter(each -> each.fingerprint().equals(fingerprint))
        .forEach(each -> lines.add(HoldPrinter.describeSkippedCause(each)));
    return lines;
  }

  private String commandLine(String name, List<RecordAddress> ids) {
    List<String> operands = new ArrayList<>(List.of(dlqAdmin.connector().name()));
    if (fingerprint == null) {
      ids.forEach(id -> operands.add(id.toString()));
    }
    String options = fingerprint == null ? "" : " --cause " + Quoting.shellWord(fingerprint);
    String words = String.join(" ", operands.stream().map(Quoting::shellWord).toList());
    // If the connector's name or an id begins with a dash, put "--" before them. Otherwise it would
    // be read as an option.
    return operands.stream().anyMatch(operand -> operand.startsWith("-"))
        ? "sidetrack " + name + options + " -- " + words
        : "sidetrack " + name + " " + words + options;
  }
}
