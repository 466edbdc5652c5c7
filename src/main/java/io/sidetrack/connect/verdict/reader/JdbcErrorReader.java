package io.sidetrack.connect.verdict.reader;

import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.CLASS;
import static io.sidetrack.connect.verdict.rule.ErrorSignal.Kind.PHRASE;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.SignalTable;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the errors of SQL databases, and of the JDBC sinks, connection pools and Hibernate in front
 * of them. {@link PostgresErrorReader} adds what only PostgreSQL's driver tells.
 */
final class JdbcErrorReader implements ErrorReader {
  /**
   * An SQLState's class ({@code 23}), a whole state ({@code 23505}), or a state with the vendor's
   * error number ({@code 23000/1062}). The last form is for MySQL, Oracle and SQL Server, whose
   * states say too little.
   */
  private static final ErrorSignal.Kind SQL_STATE = new ErrorSignal.Kind("SQLState");

  private static final Pattern WELL_FORMED_STATE = Pattern.compile("[0-9A-Z]{5}");

  /**
   * Prefixes of the SQLStates that are too vague to tell an error's cause. With such a state, the
   * exception's Java class may tell more, so {@link #isOutranked} lets that class select a rule.
   */
  private static final List<String> VAGUE_STATES =
      List.of(
          // The general errors of ODBC and X/Open, and of distributed transactions.
          "HY",
          "S1",
          "XA",
          // MariaDB and MySQL: an interrupted statement, a lock wait in older drivers, a failover
          // within a transaction, and a packet that is too large to send.
          "70100",
          "41000",
          "25S03",
          "HZ000",
          // Oracle gives each of these to a whole range of error numbers.
          "61000",
          "66000",
          "72000");

  private static final MessageShapes SHAPES =
      new MessageShapes(
          // The JDBC sinks of Debezium and Confluent
          "(Cannot (?:create|alter) table NAME) because",
          "(Could not find table: NAME)",
          "(Table NAME is missing)",
          // MySQL and MariaDB
          "(Column NAME cannot be null)",
          "(Check constraint NAME is violated)",
          "Data truncation: ((?:Data too long|Out of range value) for column NAME)",
          "Duplicate entry '.*' for (key NAME)$",
          "Cannot [a-z ]+: a foreign key constraint fails \\(NAME, (CONSTRAINT NAME)",
          // Oracle
          "ORA-\\d+: (\\w+ constraint \\(NAME\\))",
          "ORA-\\d+: (cannot insert NULL into \\(NAME\\))",
          // SQL Server
          "The \\w+ statement conflicted with the ([A-Z ]+ constraint NAME)",
          "Violation of ([A-Z ]+ constraint NAME)",
          "(Cannot insert the value NULL into column NAME)");

  @Override
  public void registerErrorCodes(SignalTable table) {
    registerOutageCodes(table);
    registerDataErrorCodes(table);
    registerHoldAmbiguities(table);
  }

  private static void registerOutageCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.CONTENTION, SQL_STATE, "40", "55P03", "55006", "57014")
        .addRule(BuiltInRule.CONTENTION, SQL_STATE, "HY000/1205", "61000/60", "61000/54")
        .addRule(
            BuiltInRule.CONTENTION, CLASS, "SQLTransactionRollbackException", "SQLTimeoutException")
        .addRule(BuiltInRule.CREDENTIALS, SQL_STATE, "28", "72000/1017", "S0001/18456")
        .addRule(BuiltInRule.CREDENTIALS, CLASS, "SQLInvalidAuthorizationSpecException")
        .addRule(BuiltInRule.READ_ONLY, SQL_STATE, "25006", "HY000/1290", "HY000/1836")
        .addRule(BuiltInRule.OVERLOADED, SQL_STATE, "53", "HY000/1114")
        .addRule(BuiltInRule.UNAVAILABLE, SQL_STATE, "08", "57", "58", "3D000")
        .addRule(BuiltInRule.FORBIDDEN, SQL_STATE, "42501")
        .addRule(
            BuiltInRule.FORBIDDEN, SQL_STATE, "42000/1044", "42000/1142", "42000/1031", "S0005/229")
        .addRule(
            BuiltInRule.MISSING_TABLE,
            SQL_STATE,
            "3F000",
            "42P01",
            "42703",
            "42P10",
            "42S02",
            "42S22")
        .addRule(
            BuiltInRule.MISSING_TABLE,
            SQL_STATE,
            "42000/904",
            "42000/942",
            "S0001/207",
            "S0002/208")
        .addRule(BuiltInRule.MISSING_TABLE, CLASS, "TableAlterOrCreateException")
        .addRule(
            BuiltInRule.MISSING_TABLE,
            PHRASE,
            "cannot create table",
            "could not find table",
            "cannot alter table")
        .addRule(BuiltInRule.ABORTED, SQL_STATE, "25P02")
        .addRule(
            BuiltInRule.UNREACHABLE,
            CLASS,
            "SQLRecoverableException",
            "SQLTransientConnectionException",
            "SQLNonTransientConnectionException",
            "JDBCConnectionException",
            "CannotAcquireResourceException");
  }

  private static void registerDataErrorCodes(SignalTable table) {
    table
        .addRule(BuiltInRule.MISSING_PARENT, SQL_STATE, "23503", "23506")
        .addRule(
            BuiltInRule.MISSING_PARENT,
            SQL_STATE,
            "23000/1451",
            "23000/1452",
            "23000/2291",
            "23000/2292")
        .addRule(BuiltInRule.DUPLICATE, SQL_STATE, "23505")
        .addRule(
            BuiltInRule.DUPLICATE, SQL_STATE, "23000/1", "23000/1062", "23000/2601", "23000/2627")
        // SQL Server gives error 547 both for a broken foreign key and for a broken CHECK. The
        // foreign key's parent row may still arrive, so both are retried.
        .addRule(BuiltInRule.RETRIABLE_CONSTRAINT, SQL_STATE, "23000/547")
        .addRule(BuiltInRule.CONSTRAINT, SQL_STATE, "23", "44", "HY000/1364", "HY000/3819")
        .addRule(BuiltInRule.TOO_LARGE, SQL_STATE, "22001", "54000", "72000/12899")
        .addRule(BuiltInRule.BAD_VALUE, SQL_STATE, "21", "22", "01000/1265", "HY000/1366");
  }

  private static void registerHoldAmbiguities(SignalTable table) {
    table
        // No connection could be opened.
        .setHoldAmbiguity(Ambiguity.NONE, SQL_STATE, "08001", "08004", "3D000")
        .setHoldAmbiguity(Ambiguity.NONE, CLASS, "CannotAcquireResourceException")
        // The server is shutting down or starting, or its database was dropped.
        .setHoldAmbiguity(
            Ambiguity.NONE, SQL_STATE, "08S01/1053", "57P01", "57P02", "57P03", "57P04")
        // The server has run out of disk or connections.
        .setHoldAmbiguity(Ambiguity.NONE, SQL_STATE, "53100", "53300")
        // MySQL and MariaDB report a packet over max_allowed_packet as a connection error.
        .setHoldAmbiguity(Ambiguity.REPEATABLE, SQL_STATE, "08S01/1153")
        .setHoldAmbiguity(
            Ambiguity.REPEATABLE, CLASS, "MaxAllowedPacketException", "PacketTooBigException");
  }

  @Override
  public boolean readCodes(Throwable error, Consumer<ErrorSignal> found) {
    if (!(error instanceof SQLException sql)) {
      return false;
    }
    String state = stateOf(sql);
    if (state != null) {
      signalsOf(state + "/" + sql.getErrorCode(), error).forEach(found);
    }
    return true;
  }

  /** The signals of an SQLState, which may be followed by a slash and the vendor's number. */
  static List<ErrorSignal> signalsOf(String stateAndNumber, Throwable error) {
    String state = stateAndNumber.substring(0, 5);
    return List.of(
        new ErrorSignal(SQL_STATE, state.substring(0, 2), state, error),
        new ErrorSignal(SQL_STATE, state, state, error),
        new ErrorSignal(SQL_STATE, stateAndNumber, state, error));
  }

  /** The exception's SQLState, or null if it has none that is well formed. */
  private static @Nullable String stateOf(SQLException error) {
    String state = error.getSQLState();
    return state != null && WELL_FORMED_STATE.matcher(state).matches() ? state : null;
  }

  /**
   * Ignores the Java class of a JDBC or Hibernate exception if the exception has a specific
   * SQLState, which is any state outside {@link #VAGUE_STATES}.
   *
   * <p>A driver picks the class from the state, and Hibernate picks its wrapper from that class, so
   * neither class adds information. A class can even mislead: MariaDB's driver throws {@code
   * SQLTransientConnectionException} for every state that it does not list, such as a trigger's
   * 45000. The classes of other exceptions, such as a socket's or a pool's, still count.
   */
  @Override
  public boolean isOutranked(ErrorSignal signal) {
    if (!signal.hasKind(CLASS)
        || !(signal.value().startsWith("SQL") || signal.value().startsWith("JDBC"))) {
      return false;
    }
    for (Throwable cause : new CauseChain(signal.source()).all()) {
      String state = cause instanceof SQLException sql ? stateOf(sql) : null;
      if (state != null) {
        return VAGUE_STATES.stream().noneMatch(state::startsWith);
      }
    }
    return false;
  }

  @Override
  public Optional<String> findSchemaNames(Throwable error) {
    return SHAPES.extractNames(error);
  }

  @Override
  public Optional<String> findFallbackDetail(Throwable error) {
    return error instanceof SQLException sql && sql.getErrorCode() != 0
        ? Optional.of("error " + sql.getErrorCode())
        : Optional.empty();
  }

  /**
   * Finds the first failed statement from the update counts of a {@code BatchUpdateException}.
   * After a failure, a driver either goes on and marks each failed statement, or stops and returns
   * counts for the successes only. If the first two statements are both marked, the driver has
   * probably marked them all, so there is no answer.
   */
  @Override
  public OptionalInt findFailedIndex(Throwable error) {
    int[] counts = error instanceof BatchUpdateException batch ? batch.getUpdateCounts() : null;
    if (counts == null) {
      return OptionalInt.empty();
    }
    int first = 0;
    while (first < counts.length && counts[first] != Statement.EXECUTE_FAILED) {
      first++;
    }
    boolean allMarked = first == 0 && counts.length > 1 && counts[1] == Statement.EXECUTE_FAILED;
    return allMarked ? OptionalInt.empty() : OptionalInt.of(first);
  }
}
