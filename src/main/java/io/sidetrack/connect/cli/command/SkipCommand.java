package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.option.ConnectionOptions;
import io.sidetrack.connect.cli.option.RequestOptions;
import io.sidetrack.connect.cli.option.SelectionOptions;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.SkipPlan;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.OperatorRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sidetrack skip}: asks the connector to dead-letter held or retrying records at once. */
@Command(
    name = "skip",
    description = {
      "Send a held or retrying record to the DLQ at once.",
      "The records behind it then go ahead. Nothing is lost: the dead letter can be replayed."
    })
public final class SkipCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "CONNECTOR", description = "The wrapped connector.")
  private String connector = "";

  @Parameters(
      index = "1..*",
      paramLabel = "ID",
      description = "Records that a hold names or that are retrying, such as orders-0@42.")
  private List<String> idArguments = new ArrayList<>();

  @Option(
      names = "--cause",
      paramLabel = "FINGERPRINT",
      description =
          "Each record that fails alone with this cause, until the sink next confirms a record of"
              + " its topic. The first digits are enough.")
  private @Nullable String cause;

  @Mixin private RequestOptions requestOptions = new RequestOptions();

  @Mixin private ConnectionOptions connection = new ConnectionOptions();

  @Override
  public Integer call() {
    validateOptions();
    List<RecordAddress> ids =
        idArguments.stream().map(SelectionOptions::parseId).distinct().toList();
    try (CommandContext context = CommandContext.open(connection, connector)) {
      CommandPlan plan =
          cause == null
              ? SkipPlan.ofRecords(context.admin(), ids)
              : SkipPlan.ofCause(context.admin(), cause.strip().toLowerCase(Locale.ROOT));
      return new PlanExecutor(
              this, OperatorRequest.Action.SKIP, requestOptions, 0, connection.json())
          .execute(context, plan);
    }
  }

  private void validateOptions() {
    requestOptions.validate();
    if (idArguments.isEmpty() == (cause == null)) {
      throw new BadInputException(
          "Say what to skip with either ids or --cause. 'sidetrack status' names the held record and its cause.");
    }
    if (cause != null && !SelectionOptions.isFingerprint(cause)) {
      throw new BadInputException(
          "--cause takes one fingerprint from 'sidetrack status', such as 3fa4c2d1, and not '%s'."
              .formatted(cause));
    }
  }
}
