package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the errors of Aiven's JDBC sink. It throws one {@code SQLException} with no state and no
 * cause, whose message has a line for each of the driver's exceptions. So the state is inferred
 * from the English words of PostgreSQL, MariaDB or MySQL.
 */
final class AivenJdbcErrorReader implements ErrorReader {
  private static final String TABLE_DOES_NOT_FIT = "table-does-not-fit";
  private static final String NO_PARTITION = "23514/no-partition";
  private static final String WRAPAROUND = "54000/wraparound";

  /** The outages whose SQLState bad data has too. */
  private static final Map<String, DisguisedOutage> OUTAGES =
      Map.of(
          NO_PARTITION, PostgresErrorReader.NO_PARTITION,
          WRAPAROUND, PostgresErrorReader.WRAPAROUND);

  /** Enough of a line for any wording, and few enough characters to search them all. */
  private static final int WORDING_CHARS = 1024;

  /**
   * The start of a line that a driver's exception wrote. A {@code BatchUpdateException} is passed
   * over, because PostgreSQL's quotes the row first, and the exception behind it has its own line.
   */
  private static final Pattern DRIVER_LINE =
      Pattern.compile(
          "(?m)^((?:org\\.postgresql\\.util\\.PSQLException|java\\.sql\\.SQL\\w*Exception"
              + "|com\\.mysql\\.[\\w.]+): )(?:\\(conn=\\d+\\) |ERROR: |Data truncation: )?");

  /**
   * The codes are SQLStates, some with the vendor's error number. "Current transaction is aborted"
   * is not here: that error is left over from an earlier batch, and holding for it would keep the
   * search for that batch's bad record from going on.
   */
  private static final WordingTable DRIVER_WORDINGS =
      new WordingTable()
          // PostgreSQL
          .add("23505", "duplicate key value violates unique (constraint NAME)")
          .add("23514", "new row for relation NAME violates check (constraint NAME)")
          .add(NO_PARTITION, "no partition of (relation NAME) found for row")
          .add(WRAPAROUND, "database is not accepting commands")
          .add("2200H", "nextval: reached m\\w+ value")
          .add("23502", "null value in (column NAME) ")
          .add(
              "23503",
              "(?:insert or update|update or delete) on table NAME violates foreign key (constraint NAME)")
          .add("22001", "(value too long for type [a-z ]+\\(\\d+\\))")
          .add("22003", "(?:smallint|integer|bigint) out of range", "numeric field overflow")
          .add("22021", "invalid byte sequence for encoding")
          .add("22P02", "(invalid input syntax for type [a-z ]+):")
          .add("25006", "cannot execute \\w+ in a read-only transaction")
          .add("40001", "could not serialize access")
          .add("40P01", "deadlock detected")
          .add("42501", "(permission denied for \\w+ NAME)", "new row violates row-level security")
          .add("42703", "(column NAME of relation NAME does not exist)")
          .add("42P01", "(relation NAME does not exist)")
          .add("55P03", "canceling statement due to lock timeout")
          .add("57014", "canceling statement due to statement timeout")
          .add("57P01", "FATAL: terminating connection due to administrator command")
          .add("08006", "An I/O error occurred while sending to the backend")
          // MariaDB and MySQL
          .add("23000/1062", "Duplicate entry '")
          .add("23000/4025", "(CONSTRAINT NAME) failed for")
          .add("HY000/3819", "(Check constraint NAME is violated)")
          .add("23000/1048", "(Column NAME cannot be null)")
          .add("23000/1451", "Cannot delete or update a parent row")
          .add("23000/1452", "Cannot add or update a child row")
          .add("22001/1406", "(Data too long for column NAME)")
          .add("22003/1264", "(Out of range value for column NAME)")
          .add("22007/1366", "Incorrect \\w+ value: ")
          .add("40001/1213", "Deadlock found when trying to get lock")
          .add("HY000/1205", "Lock wait timeout exceeded")
          .add("HY000/1290", "The \\w+ server is running with the --(?:super-)?read-only")
          .add("42000/1142", "[A-Z, ]+ command denied to user")
          .add("08000", "Socket error", "Connection is closed", "Communications link failure");

  private static final WordingTable SINK_WORDINGS =
      new WordingTable()
          .add(
              TABLE_DOES_NOT_FIT,
              "(Table NAME is missing) and auto-creation is disabled",
              "(Table NAME is missing fields) \\(",
              "(Cannot ALTER to add missing field) ");

  @Override
  public void registerErrorCodes(SignalTable table) {
    table.addRule(BuiltInRule.MISSING_TABLE, ErrorSignal.Kind.WORDING, TABLE_DOES_NOT_FIT);
  }

  @Override
  public Optional<InferredError> inferFromWording(Throwable error, ErrorContext context) {
    if (error instanceof SQLException sql) {
      // Confluent's sink joins the messages too, but it keeps the real exception, whose state
      // counts.
      boolean bare =
          sql.getSQLState() == null && sql.getCause() == null && sql.getNextException() == null;
      return bare ? readJoinedMessages(sql, context) : Optional.empty();
    }
    return SINK_WORDINGS
        .match(CauseChain.truncatedMessageOf(error))
        .map(match -> InferredError.of(ErrorSignal.ofWording(match.code(), error), match.names()));
  }

  /**
   * The whole message is searched, because its first line may quote a long row. A quoted row can
   * hold a line break too, so a line does not count if a record contains the line's start.
   */
  private static Optional<InferredError> readJoinedMessages(
      SQLException error, ErrorContext context) {
    String message = String.valueOf(error.getMessage());
    Matcher line = DRIVER_LINE.matcher(message);
    while (line.find()) {
      String words =
          message.substring(line.end(), Math.min(message.length(), line.end() + WORDING_CHARS));
      Optional<WordingTable.Match> match = DRIVER_WORDINGS.match(words);
      if (match.isPresent() && !context.anyRecordContains(line.group(1))) {
        return match.map(
            found ->
                new InferredError(
                    JdbcErrorReader.signalsOf(found.code(), error),
                    found.names(),
                    OUTAGES.get(found.code())));
      }
    }
    return Optional.empty();
  }
}
