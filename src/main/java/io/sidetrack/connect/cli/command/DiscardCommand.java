package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;

/** {@code sidetrack discard}: asks the connector to close cases without delivering them. */
@Command(
    name = "discard",
    description =
        "Close cases without delivering their records. The records stay in Kafka until a purge.")
public final class DiscardCommand extends OpenCaseCommand {
  DiscardCommand() {
    super(OperatorRequest.Action.DISCARD);
  }
}
