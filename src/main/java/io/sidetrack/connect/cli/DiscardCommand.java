package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Request;
import picocli.CommandLine.Command;

@Command(
    name = "discard",
    description = "Close cases without delivering them. Their letters stay until a purge.")
final class DiscardCommand extends CaseCommand {
  DiscardCommand() {
    super(Request.Action.DISCARD);
  }
}
