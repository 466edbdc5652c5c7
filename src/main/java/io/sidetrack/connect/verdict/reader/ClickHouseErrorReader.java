package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.util.StackFrames;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the errors of ClickHouse and of its sink. The server's code is taken from the start of its
 * message, which is the same with either of the sink's two clients.
 */
final class ClickHouseErrorReader implements ErrorReader {
  private static final ErrorSignal.Kind CODE = new ErrorSignal.Kind("ClickHouse code");
  private static final Pattern SERVER_ERROR = Pattern.compile("Code: (\\d+)\\. DB::");
  private static final String SINK = "com.clickhouse.kafka.connect.";

  private static final String NULL_IN_COLUMN = "clickhouse-null-in-column";
  private static final String UNFIT_ROW = "clickhouse-unfit-row";
  private static final String NO_TABLE = "clickhouse-no-table";
  private static final String UNFINISHED_BATCH = "clickhouse-unfinished-batch";

  private static final WordingTable SINK_WORDINGS =
      new WordingTable()
          .add(NULL_IN_COLUMN, "An attempt to write null into not nullable (column 'NAME')")
          .add(
              UNFIT_ROW,
              "Data schema validation failed\\.",
              "Failed to write (column `NAME`): cannot convert ")
          .add(NO_TABLE, "Table (NAME) does not exist")
          .add(UNFINISHED_BATCH, "BEFORE_PROCESSING: State CONTAINS given ");

  private static final DisguisedOutage BATCH_IN_PIECES =
      new DisguisedOutage(
          UNFINISHED_BATCH,
          Ambiguity.NONE,
          "The sink began a batch that it did not finish, and takes those records only as one batch"
              + " again. If that was before it was wrapped, unwrap it until it is past them.");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.CONTENTION, CODE, "159", "473")
        .addRule(BuiltInRule.CREDENTIALS, CODE, "192", "193", "194", "195", "516")
        .addRule(BuiltInRule.READ_ONLY, CODE, "164", "242")
        .addRule(BuiltInRule.OVERLOADED, CODE, "201", "202", "203", "241", "243", "252")
        .addRule(
            BuiltInRule.UNAVAILABLE, CODE, "209", "210", "225", "279", "285", "286", "319", "999")
        .addRule(BuiltInRule.FORBIDDEN, CODE, "291", "497")
        .addRule(BuiltInRule.MISSING_TABLE, CODE, "16", "60", "81")
        .addRule(BuiltInRule.CONSTRAINT, CODE, "349", "469")
        .addRule(BuiltInRule.TOO_LARGE, CODE, "128", "131")
        .addRule(
            BuiltInRule.BAD_VALUE,
            CODE,
            "6",
            "25",
            "26",
            "27",
            "38",
            "41",
            "53",
            "69",
            "70",
            "72",
            "117",
            "130",
            "321",
            "376",
            "407",
            "441",
            "467")
        .addRule(BuiltInRule.CONSTRAINT, ErrorSignal.Kind.WORDING, NULL_IN_COLUMN)
        .addRule(BuiltInRule.BAD_VALUE, ErrorSignal.Kind.WORDING, UNFIT_ROW)
        .addRule(BuiltInRule.MISSING_TABLE, ErrorSignal.Kind.WORDING, NO_TABLE)
        .addRule(BuiltInRule.ABORTED, ErrorSignal.Kind.WORDING, UNFINISHED_BATCH);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    String message = CauseChain.truncatedMessageOf(error);
    Matcher serverError = SERVER_ERROR.matcher(message);
    if (serverError.lookingAt()) {
      return Optional.of(
          InferredError.of(ErrorSignal.ofCode(CODE, serverError.group(1), error), ""));
    }
    // Other sinks have such wordings too.
    return SINK_WORDINGS
        .match(message)
        .filter(match -> StackFrames.hasClass(error, SINK))
        .map(
            match ->
                new InferredError(
                    List.of(ErrorSignal.ofWording(match.code(), error)),
                    match.names(),
                    match.code().equals(UNFINISHED_BATCH) ? BATCH_IN_PIECES : null));
  }
}
