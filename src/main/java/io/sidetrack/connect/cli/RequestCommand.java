package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.triage.Filter;
import java.util.Set;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What replay, discard and release share: they select cases or letters, and act on each. */
abstract class RequestCommand extends Subcommand {
  @Mixin SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--all",
      description = "Every record that has failed. Waiting ones follow by themselves.")
  private boolean all;

  @Option(
      names = "--rate",
      paramLabel = "N",
      converter = OptionTypes.Positive.class,
      description = "The most records to send in a second. Default: no limit.")
  private int rate;

  @Mixin private RequestOptions requestOptions = new RequestOptions();

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  private final Request.Action action;

  RequestCommand(Request.Action action) {
    this.action = action;
  }

  /** Checks the command's own options before any connection is made, and may narrow the filter. */
  abstract Filter validateOptions(Filter filter);

  abstract Plan createPlan(Site context, Selection selection, Filter filter);

  @Override
  public final Integer call() {
    Filter filter = validatedFilter();
    try (Site context = Site.open(connection, selectionOptions.connector())) {
      Plan plan =
          createPlan(
              context,
              Selection.select(context, selectionOptions, filter, this::printNote),
              filter);
      return new RequestRun(this, action, requestOptions, rate, connection.json())
          .execute(context, plan);
    }
  }

  private Filter validatedFilter() {
    requestOptions.validate();
    Filter filter = validateOptions(selectionOptions.toFilter());
    if (!all && !selectionOptions.hasCriteria() && filter.ids().isEmpty()) {
      throw new BadInputException(
          "Say which records to " + action + ": ids, --cause, --since, --where, --state or --all.");
    }
    if (!filter.ids().isEmpty() || !filter.states().isEmpty()) {
      return filter;
    }
    // A waiting record has done nothing wrong, so it is corrected or discarded only when named.
    return filter.withStates(
        action == Request.Action.RELEASE
            ? Set.of(OpenCase.State.DEAD)
            : Set.of(OpenCase.State.DEAD, OpenCase.State.RETRYING));
  }
}
