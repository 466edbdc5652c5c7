package io.sidetrack.connect.cli.request;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.ExitCode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.output.ChangesOutput;
import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.cli.output.JsonArrayPrinter;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.request.RequestResult;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Prints what a plan would do, with a diff for each corrected record. It serves {@code --dry-run},
 * and the sample that is shown before the user confirms.
 */
public final class PlanPreview {
  private final PrintWriter out;
  private final RecordCodecs codecs;
  private final OperatorRequest.Action action;
  private final CorrectionWarnings warnings = new CorrectionWarnings();
  private long toSend;
  private long leftOut;
  private boolean anyRefused;

  public PlanPreview(PrintWriter out, RecordCodecs codecs, OperatorRequest.Action action) {
    this.out = out;
    this.codecs = codecs;
    this.action = action;
  }

  /** Prints the dry run, and returns its exit code. */
  public int print(CommandPlan plan, boolean json) {
    Consumer<PlannedAction> counter = this::addToTotals;
    if (json) {
      JsonArrayPrinter array = new JsonArrayPrinter(out);
      plan.forEach(
          counter.andThen(
              planned -> planned.splitByRecord().forEach(each -> array.add(toJson(each)))));
      array.end();
    } else {
      plan.forEach(counter.andThen(this::printAction));
      warnings.lines().forEach(line -> out.println(TerminalEscaper.escapeLine(line)));
      if (!warnings.deletes().isEmpty() && !plan.allowsDeletes()) {
        out.println("A delete is sent only if you confirm it separately, or give --allow-delete.");
      }
      out.println(
          "Would %s %s%s. Nothing was sent."
              .formatted(
                  action,
                  toSend == plan.size()
                      ? plan.describeRecords()
                      : HumanFormat.countWithNoun(toSend, "record"),
                  leftOut == 0 ? "" : ", and leave out " + HumanFormat.number(leftOut)));
    }
    return anyRefused ? ExitCode.ATTENTION : ExitCode.OK;
  }

  private void addToTotals(PlannedAction planned) {
    warnings.add(planned);
    if (planned instanceof PlannedAction.LeaveOut leaveOut) {
      leftOut++;
      anyRefused |= leaveOut.result().kind() == RequestResult.Kind.REFUSED;
    } else {
      toSend++;
    }
  }

  public void printAction(PlannedAction planned) {
    planned.splitByRecord().forEach(this::printRecord);
  }

  private void printRecord(PlannedAction planned) {
    if (planned instanceof PlannedAction.LeaveOut leaveOut) {
      String subject = planned.id() == null ? "" : planned.id() + ": left out. ";
      out.println(TerminalEscaper.escapeLine(subject + leaveOut.result().detail()));
      return;
    }
    List<FieldChange> changes = diffCorrection(planned);
    boolean unchanged = planned instanceof PlannedAction.Replay && changes.isEmpty();
    out.println(
        TerminalEscaper.escapeLine(
            planned.id() + ": " + action + (unchanged ? ", no field changed" : "")));
    ChangesOutput.printDiff(out, changes);
    CorrectionCheck check = checkOf(planned);
    if (check.delete()) {
      out.println("  ! " + CorrectionCheck.DELETE_WARNING);
    }
    if (check.unchecked() != null) {
      out.println("  ! Unchecked. " + TerminalEscaper.escapeLine(check.unchecked()));
    }
  }

  private static CorrectionCheck checkOf(PlannedAction planned) {
    return planned instanceof PlannedAction.Replay replay
        ? replay.check()
        : CorrectionCheck.NO_WARNINGS;
  }

  private List<FieldChange> diffCorrection(PlannedAction planned) {
    return planned instanceof PlannedAction.Replay replay
            && !replay.bytes().equals(replay.item().record().bytes())
        ? codecs.diff(replay.item().record(), replay.bytes())
        : List.of();
  }

  private ObjectNode toJson(PlannedAction planned) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("id", Objects.toString(planned.id(), null))
            .put("action", planned instanceof PlannedAction.LeaveOut ? "none" : action.toString())
            .put(
                "detail",
                planned instanceof PlannedAction.LeaveOut leaveOut
                    ? leaveOut.result().detail()
                    : "");
    json.put("delete", checkOf(planned).delete()).put("unchecked", checkOf(planned).unchecked());
    ChangesOutput.addTo(json, diffCorrection(planned));
    return json;
  }
}
