package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.OperatorRequest;
import picocli.CommandLine.Command;

@Command(
    name = "release",
    description = "Let the records that wait behind dead cases go ahead. The cases stay open.")
final class ReleaseCommand extends OpenCaseCommand {
  ReleaseCommand() {
    super(OperatorRequest.Action.RELEASE);
  }
}
