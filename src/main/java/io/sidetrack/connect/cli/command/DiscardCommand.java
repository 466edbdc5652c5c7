package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.option.ReplaceOption;
import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code sidetrack discard}: asks the connector to close cases without delivering them. */
@Command(
    name = "discard",
    description =
        "Close cases without delivering their records. The records stay in Kafka until a purge.")
public final class DiscardCommand extends OpenCaseCommand {
  @Mixin private ReplaceOption replace = new ReplaceOption();

  DiscardCommand() {
    super(OperatorRequest.Action.DISCARD);
  }

  @Override
  boolean replacesPendingRequests() {
    return replace.isGiven();
  }
}
