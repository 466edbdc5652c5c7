package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.OptionConverters;
import io.sidetrack.connect.cli.option.RequestOptions;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.RequestNotes;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.RecordFilter;
import java.util.Set;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The base class of {@code replay}, {@code discard}, {@code release} and {@code withdraw}. It
 * selects the records, has the subclass make a plan for them, and passes the plan to a {@link
 * PlanExecutor}.
 */
abstract class RequestCommand extends Subcommand {
  @Mixin SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--all",
      description =
          "Every record that has failed. Records that only wait behind one go ahead by themselves.")
  private boolean all;

  @Option(
      names = "--rate",
      paramLabel = "N",
      converter = OptionConverters.ToPositiveInt.class,
      description = "The most records to send in a second. Default: no limit.")
  private int rate;

  @Mixin private RequestOptions requestOptions = new RequestOptions();

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  private final OperatorRequest.Action action;

  RequestCommand(OperatorRequest.Action action) {
    this.action = action;
  }

  /**
   * Validates the subclass's own options before any connection is made.
   *
   * @return the filter to select with, which may be narrower than the one given
   */
  abstract RecordFilter validateOptionsAndNarrowFilter(RecordFilter filter);

  /** Whether the user gave {@code --replace}. */
  boolean replacesPendingRequests() {
    return false;
  }

  /** Decides what to do with each selected record, without sending anything. */
  abstract CommandPlan createPlan(
      CommandContext context, RecordSelection selection, RecordFilter filter);

  @Override
  public final Integer call() {
    RecordFilter filter = validatedFilter();
    try (CommandContext context = CommandContext.open(connection, selectionOptions.connector())) {
      RecordSelection selection = select(context, filter);
      if (context.hasConnector()) {
        RequestNotes.of(action, selection.cases(), context.admin().journal())
            .forEach(this::printNote);
      }
      CommandPlan plan = createPlan(context, selection, filter);
      return new PlanExecutor(this, action, requestOptions, rate, connection.json())
          .execute(context, plan);
    }
  }

  private RecordSelection select(CommandContext context, RecordFilter filter) {
    RecordSelection selection =
        RecordSelection.select(context, selectionOptions, filter, this::printNote);
    if (action == OperatorRequest.Action.WITHDRAW && filter.ids().isEmpty()) {
      return selection.withCases(
          selection.cases().stream().filter(CaseSummary::hasPendingRequest).toList());
    }
    return replacesPendingRequests()
        ? selection.withCases(
            selection.cases().stream().map(CaseSummary::replacingPendingRequest).toList())
        : selection;
  }

  private RecordFilter validatedFilter() {
    requestOptions.validate();
    RecordFilter filter = validateOptionsAndNarrowFilter(selectionOptions.toFilter());
    if (!all && !selectionOptions.hasCriteria() && filter.ids().isEmpty()) {
      throw new BadInputException(
          "Say which records to " + action + ": ids, --cause, --since, --where, --state or --all.");
    }
    if (!filter.ids().isEmpty()
        || !filter.states().isEmpty()
        || action == OperatorRequest.Action.WITHDRAW) {
      return filter;
    }
    // A waiting record has not failed, so it is selected only if the user names its id or its
    // state.
    return filter.withStates(
        action == OperatorRequest.Action.RELEASE
            ? Set.of(OpenCase.State.DEAD)
            : Set.of(OpenCase.State.DEAD, OpenCase.State.RETRYING));
  }
}
