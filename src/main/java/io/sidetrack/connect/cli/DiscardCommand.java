package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.OperatorRequest;
import picocli.CommandLine.Command;

@Command(
    name = "discard",
    description = "Close cases without delivering them. Their letters stay until a purge.")
final class DiscardCommand extends OpenCaseCommand {
  DiscardCommand() {
    super(OperatorRequest.Action.DISCARD);
  }
}
