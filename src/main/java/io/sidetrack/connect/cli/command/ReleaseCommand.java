package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.cli.option.ReplaceOption;
import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * {@code sidetrack release}: asks the connector to deliver the records that wait behind dead cases.
 */
@Command(
    name = "release",
    description = "Let the records that wait behind dead cases go ahead. The cases stay open.")
public final class ReleaseCommand extends OpenCaseCommand {
  @Mixin private ReplaceOption replace = new ReplaceOption();

  ReleaseCommand() {
    super(OperatorRequest.Action.RELEASE);
  }

  @Override
  boolean replacesPendingRequests() {
    return replace.isGiven();
  }
}
