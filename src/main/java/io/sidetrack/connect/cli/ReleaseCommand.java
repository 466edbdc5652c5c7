package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Request;
import picocli.CommandLine.Command;

@Command(
    name = "release",
    description = "Let the records that wait behind dead cases go ahead. The cases stay open.")
final class ReleaseCommand extends CaseCommand {
  ReleaseCommand() {
    super(Request.Action.RELEASE);
  }
}
