package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;

@Command(
    name = "release",
    description = "Let the records that wait behind dead cases go ahead. The cases stay open.")
public final class ReleaseCommand extends OpenCaseCommand {
  ReleaseCommand() {
    super(OperatorRequest.Action.RELEASE);
  }
}
