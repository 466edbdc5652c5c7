package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Reads the errors of the client-side validation of Snowflake's sink. Most have a {@code
 * DataException} as their root cause, and need no rule of their own.
 */
final class SnowflakeErrorReader implements ErrorReader {
  private static final String UNCONVERTIBLE = "snowflake-unconvertible";
  private static final String CHANNEL_FAILED = "snowflake-channel-failed";

  private static final WordingTable WORDINGS =
      new WordingTable()
          .add(UNCONVERTIBLE, "Error inserting Records using Streaming API with msg:")
          .add(
              CHANNEL_FAILED,
              "Channel \\S+ failed after \\d+ consecutive recovery attempts",
              "Channel \\S+ could not recreate the Snowpipe Streaming client");

  /** The list of the record's fields that the table lacks is not empty. */
  private static final Pattern EXTRA_COLUMNS =
      Pattern.compile(
          "(?:Structural validation error|Schema mismatch after evolution attempt)[^:]*:"
              + " extraCols=\\[[^]]");

  private static final DisguisedOutage MISSING_COLUMN =
      new DisguisedOutage(
          "snowflake-missing-column",
          Ambiguity.REPEATABLE,
          "Add the columns that the error lists as extraCols, or let the sink evolve the table's"
              + " schema, unless only a stray record has them.");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.BAD_VALUE, ErrorSignal.Kind.WORDING, UNCONVERTIBLE)
        .addRule(BuiltInRule.UNAVAILABLE, ErrorSignal.Kind.WORDING, CHANNEL_FAILED);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    return WORDINGS
        .match(CauseChain.truncatedMessageOf(error))
        .map(match -> InferredError.of(ErrorSignal.ofWording(match.code(), error), ""));
  }

  /** A field that producers have added would otherwise send every record to the DLQ. */
  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    return evidence.context().stage() == Stage.TASK_PUT
            && EXTRA_COLUMNS
                .matcher(CauseChain.truncatedMessageOf(evidence.causes().root()))
                .lookingAt()
        ? Optional.of(MISSING_COLUMN)
        : Optional.empty();
  }
}
