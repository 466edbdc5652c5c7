package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The base class of {@code discard}, {@code release} and {@code withdraw}, which act on open cases
 * and never read the records' bytes.
 */
abstract class OpenCaseCommand extends RequestCommand {
  private final OperatorRequest.Action action;

  OpenCaseCommand(OperatorRequest.Action action) {
    super(action);
    this.action = action;
  }

  @Override
  final RecordFilter validateOptionsAndNarrowFilter(RecordFilter filter) {
    if (selectionOptions.topic() != null || selectionOptions.archived()) {
      throw new BadInputException(
          "Only an open case takes a " + action + ", so leave out --topic and --archived.");
    }
    return filter;
  }

  @Override
  final CommandPlan createPlan(
      CommandContext context, RecordSelection selection, RecordFilter filter) {
    return new CommandPlan() {
      @Override
      public int size() {
        return selection.size();
      }

      @Override
      public void forEachOfFirst(int count, Consumer<PlannedAction> visitor) {
        selection.first(count).cases().forEach(openCase -> visitor.accept(planFor(openCase)));
      }

      @Override
      public void forEach(Consumer<PlannedAction> visitor) {
        Set<RecordAddress> unmatchedIds = new HashSet<>(filter.ids());
        for (CaseSummary openCase : selection.cases()) {
          unmatchedIds.remove(openCase.id());
          visitor.accept(planFor(openCase));
        }
        unmatchedIds.forEach(id -> visitor.accept(PlannedAction.LeaveOut.unmatched(id)));
      }
    };
  }

  private PlannedAction planFor(CaseSummary openCase) {
    String refusal = openCase.refusalReason(action, false);
    return refusal == null
        ? new PlannedAction.DiscardOrRelease(action, openCase)
        : PlannedAction.LeaveOut.refused(openCase.id(), refusal);
  }
}
