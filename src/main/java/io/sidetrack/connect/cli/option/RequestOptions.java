package io.sidetrack.connect.cli.option;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.letter.record.Requester;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The options of every command that sends requests to a connector. */
public final class RequestOptions {
  @Option(names = "--dry-run", description = "Show what would be sent, and send nothing.")
  private boolean dryRun;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Your reason, which is recorded in the events topic.")
  private String reason = "";

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      converter = OptionConverters.ToDuration.class,
      description =
          "Stop waiting once no outcome has arrived for this long; 0 to send and not wait. Default: 1m.")
  private Duration answerTimeout = Duration.ofMinutes(1);

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask before sending.")
  private boolean yes;

  public boolean dryRun() {
    return dryRun;
  }

  public String reason() {
    return reason;
  }

  /** How long to wait for the connector's next answer. Zero means not to wait at all. */
  public Duration answerTimeout() {
    return answerTimeout;
  }

  public boolean confirmedInAdvance() {
    return yes;
  }

  /** Validates the options. No cluster is contacted. */
  public void validate() {
    if (reason.getBytes(UTF_8).length > Requester.MAX_BYTES) {
      throw new BadInputException("--reason may take " + Requester.MAX_BYTES + " bytes at most.");
    }
  }
}
