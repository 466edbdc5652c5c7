package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.reader.ExceptionReflection.callGetter;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.DisguisedOutage;
import java.sql.BatchUpdateException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads what PostgreSQL tells beyond an SQLState: the fields of the server's error report, and the
 * wording of its messages. The states themselves are in {@link JdbcErrorReader}.
 */
final class PostgresErrorReader implements ErrorReader {
  private static final String CHECK_VIOLATION = "23514";
  private static final String PROGRAM_LIMIT_EXCEEDED = "54000";
  private static final String SEQUENCE_LIMIT_EXCEEDED = "2200H";

  static final DisguisedOutage NO_PARTITION =
      new DisguisedOutage(
          "no-partition",
          Ambiguity.REPEATABLE,
          "The table has no partition for the row. Create one, or a default partition.");
  static final DisguisedOutage WRAPAROUND =
      new DisguisedOutage(
          "transaction-id-wraparound",
          Ambiguity.NONE,
          "The database takes no writes, so that its transaction ids do not wrap around. Run"
              + " VACUUM as the server's hint says.");
  private static final DisguisedOutage SEQUENCE_EXHAUSTED =
      new DisguisedOutage(
          "sequence-exhausted",
          Ambiguity.REPEATABLE,
          "A sequence has run out of values. Raise its limit, or give its column a wider type.");

  /**
   * Finds the index of the failed statement in the driver's message. The driver groups the digits
   * by the JVM's locale, as in "1,234".
   */
  private static final Pattern BATCH_ENTRY =
      Pattern.compile("Batch entry (\\d{1,3}(?:[^\\d ]?\\d{3})?) ");

  private static final MessageShapes SHAPES =
      new MessageShapes(
          "ERROR: ((?:relation|column|schema) NAME(?: of relation NAME)? does not exist)",
          "ERROR: (permission denied for \\w+ NAME)",
          "ERROR: (value too long for type [a-z ]+\\(\\d+\\))",
          "ERROR: (invalid input syntax for type [a-z ]+):");

  @Override
  public Optional<DisguisedOutage> findDisguisedOutage(ErrorEvidence evidence) {
    if (evidence.hasOneOfCodesOrNoCode(CHECK_VIOLATION) && isMissingTablePartition(evidence)) {
      return Optional.of(NO_PARTITION);
    } else if (evidence.hasOneOfCodesOrNoCode(PROGRAM_LIMIT_EXCEEDED)
        && isTransactionIdWraparound(evidence)) {
      return Optional.of(WRAPAROUND);
    }
    return evidence.hasCode(SEQUENCE_LIMIT_EXCEEDED)
        ? Optional.of(SEQUENCE_EXHAUSTED)
        : Optional.empty();
  }

  /**
   * Whether the error means that a partitioned table has no partition for the row. That error has
   * the same SQLState as a broken CHECK, but the server's report names no constraint. The report of
   * a trigger's RAISE may name none either, so a RAISE is recognised by the server routine that
   * raised it.
   */
  private static boolean isMissingTablePartition(ErrorEvidence evidence) {
    List<Object> reports = serverReports(evidence, CHECK_VIOLATION);
    if (reports.stream().anyMatch(report -> callGetter(report, "getConstraint") != null)) {
      return false;
    }
    return reports.stream().anyMatch(report -> !routineOf(report).equals("exec_stmt_raise"))
        || evidence.messageSaysAnyOf(List.of("no partition of relation"));
  }

  private static boolean isTransactionIdWraparound(ErrorEvidence evidence) {
    return serverReports(evidence, PROGRAM_LIMIT_EXCEEDED).stream()
            .map(PostgresErrorReader::routineOf)
            .anyMatch(Set.of("GetNewTransactionId", "GetNewMultiXactId")::contains)
        || evidence.messageSaysAnyOf(
            List.of("database is not accepting commands", "wraparound data loss"));
  }

  /**
   * SQLState 54000 can mean a value that is too large, or the outage in which the server refuses
   * writes to prevent transaction id wraparound. It may be that outage if the error has no report
   * from the server and its message says nothing about size.
   */
  @Override
  public boolean mayBeDisguisedOutage(ErrorEvidence evidence) {
    return evidence.hasCode(PROGRAM_LIMIT_EXCEEDED)
        && serverReports(evidence, PROGRAM_LIMIT_EXCEEDED).isEmpty()
        && !evidence.messageSaysAnyOf(
            List.of("index row", "size", "too big", "too large", "too long"));
  }

  @Override
  public Optional<String> findSchemaNames(Throwable error) {
    Object report = serverReportOf(error);
    if (callGetter(report, "getConstraint") instanceof String constraint) {
      return Optional.of("constraint \"" + constraint + '"');
    } else if (callGetter(report, "getColumn") instanceof String column) {
      return Optional.of("column \"" + column + "\" of \"" + callGetter(report, "getTable") + '"');
    }
    return SHAPES.extractNames(error);
  }

  /** The driver marks every entry of a batch as failed, so only its message tells which one did. */
  @Override
  public OptionalInt findFailedIndex(Throwable error) {
    if (error instanceof BatchUpdateException) {
      Matcher entry = BATCH_ENTRY.matcher(CauseChain.truncatedMessageOf(error));
      if (entry.lookingAt()) {
        return OptionalInt.of(Integer.parseInt(entry.group(1).replaceAll("\\D", "")));
      }
    }
    return OptionalInt.empty();
  }

  private static List<Object> serverReports(ErrorEvidence evidence, String state) {
    return evidence
        .exceptionsWithCode(state)
        .map(error -> serverReportOf(error))
        .filter(Objects::nonNull)
        .toList();
  }

  /** The fields that the server sent with the error, as the driver keeps them. */
  private static @Nullable Object serverReportOf(Throwable error) {
    return callGetter(error, "getServerErrorMessage");
  }

  /** The function in the server's source code that raised the error. */
  private static String routineOf(Object report) {
    return String.valueOf(callGetter(report, "getRoutine"));
  }
}
