package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;

/**
 * {@code sidetrack release}: asks the connector to deliver the records that wait behind dead cases.
 */
@Command(
    name = "release",
    description = "Let the records that wait behind dead cases go ahead. The cases stay open.")
public final class ReleaseCommand extends OpenCaseCommand {
  ReleaseCommand() {
    super(OperatorRequest.Action.RELEASE);
  }
}
