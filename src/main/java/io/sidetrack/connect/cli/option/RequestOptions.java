package io.sidetrack.connect.cli.option;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.letter.record.Requester;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The options of every command that sends requests to a connector. */
public final class RequestOptions {
  @Option(names = "--dry-run", description = "Show what would be sent, and send nothing.")
  public boolean dryRun;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Your reason, which is recorded in the events topic.")
  public String reason = "";

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      converter = OptionConverters.ToDuration.class,
      description =
          "Stop waiting once no outcome has arrived for this long; 0 to send and not wait. Default: 1m.")
  public Duration answerTimeout = Duration.ofMinutes(1);

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask before sending.")
  public boolean yes;

  /** Checks the options, which needs no cluster. */
  public void validate() {
    if (reason.getBytes(UTF_8).length > Requester.MAX_BYTES) {
      throw new BadInputException("--reason may take " + Requester.MAX_BYTES + " bytes at most.");
    }
  }
}
