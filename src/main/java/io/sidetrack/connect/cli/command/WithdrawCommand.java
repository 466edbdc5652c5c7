package io.sidetrack.connect.cli.command;

import io.sidetrack.connect.letter.record.OperatorRequest;
import picocli.CommandLine.Command;

/** {@code sidetrack withdraw}: takes back requests that have no outcome yet. */
@Command(
    name = "withdraw",
    description =
        "Take back a replay, discard or release that is still pending. The case stays as it was.")
public final class WithdrawCommand extends OpenCaseCommand {
  WithdrawCommand() {
    super(OperatorRequest.Action.WITHDRAW);
  }
}
