package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.CLASS;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.HTTP;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.MONGO;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.SEARCH;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.SQL;
import static io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind.TEXT;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What Sidetrack knows about errors. The first rule that applies wins. Outages come before bad
 * data, because a wrong hold costs one more try and a wrong dead letter blames a good record.
 *
 * <p>{@code 23000/1062} is an SQLState with a vendor's number, for the drivers of MySQL, Oracle and
 * SQL Server, whose states say too little.
 *
 * <p>A rule's name, its meaning, its signs and its place in the table all shape fingerprints, which
 * users write into their own rules. To treat one signal differently, leave them as they are and add
 * it to {@link HoldAmbiguity} or {@link SharedCodes}.
 */
final class BuiltInRules {
  private static final String REPLAY = "Correct the record or the target, then replay it.";
  private static final String CHECK_CONNECTION =
      "Check that the target is running and that this worker can reach it. If only some records"
          + " fail, they may be too large or too slow to write.";

  static final BuiltInRule REGISTRY =
      hold(
              "registry",
              Ambiguity.LOAD,
              "The schema registry is down or refuses us",
              "Check the schema registry, and the converter's URL and credentials. A 403 may also"
                  + " mean that the record names a schema id that does not exist.")
          .on(CLASS, "RegistryUnavailableException");

  static final BuiltInRule UNDECODABLE =
      deadLetter("undecodable", "The bytes cannot be decoded").on(CLASS, "UndecodableException");

  static final BuiltInRule UNFIT = deadLetter("unfit", "The record's shape or values were refused");

  static final BuiltInRule UNKNOWN = rule("", Verdict.RETRY, Trait.UNKNOWN, "Unknown error", "");

  static final List<BuiltInRule> TABLE =
      List.of(
          REGISTRY,
          UNDECODABLE,
          deadLetter("rule", "The record breaks a rule").on(CLASS, "RuleViolationException"),
          hold(
                  "contention",
                  Ambiguity.LOAD,
                  "The write lost to a lock, a deadlock or a time limit",
                  "If it lasts, look for long transactions and slow statements in the target.")
              .on(SQL, "40", "55P03", "55006", "57014", "HY000/1205", "61000/60", "61000/54")
              .on(MONGO, "24", "50", "112", "262")
              .on(CLASS, "SQLTransactionRollbackException", "SQLTimeoutException"),
          hold(
                  "credentials",
                  Ambiguity.NONE,
                  "The target refuses the sink's credentials",
                  "Check the sink's user and password, in its config and in the target.")
              .on(SQL, "28", "72000/1017", "S0001/18456")
              .on(MONGO, "18")
              .on(HTTP, "401", "407")
              .on(CLASS, "MongoSecurityException", "SQLInvalidAuthorizationSpecException"),
          hold(
                  "read-only",
                  Ambiguity.NONE,
                  "The target is read-only",
                  "Make the target writable, or point the sink at the primary.")
              .on(SQL, "25006", "HY000/1290", "HY000/1836")
              .on(MONGO, "189", "10107", "11602", "13435", "13436")
              .on(CLASS, "MongoNotPrimaryException", "MongoNodeIsRecoveringException"),
          hold(
                  "overloaded",
                  Ambiguity.LOAD,
                  "The target is overloaded or out of room",
                  "Check the target's load, disk space, connection limit and quota.")
              .on(SQL, "53", "HY000/1114")
              .on(MONGO, "146", "14031")
              .on(
                  SEARCH,
                  "circuit_breaking_exception",
                  "es_rejected_execution_exception",
                  "rejected_execution_exception")
              .on(HTTP, "429", "507"),
          hold(
                  "unavailable",
                  Ambiguity.LOAD,
                  "The target is down or out of reach",
                  CHECK_CONNECTION)
              .on(SQL, "08", "57", "58", "3D000")
              .on(MONGO, "6", "7", "64", "89", "91", "100", "9001", "11600")
              .on(
                  SEARCH,
                  "cluster_manager_not_discovered_exception",
                  "master_not_discovered_exception",
                  "node_closed_exception",
                  "node_not_connected_exception")
              .on(HTTP, "408", "502", "503", "504"),
          hold(
                  "forbidden",
                  Ambiguity.REPEATABLE,
                  "The sink's user lacks a right",
                  "Grant the sink's user the right that the error names. If it has that right, look"
                      + " for a row-level policy or a trigger that refuses the record.")
              .on(SQL, "42501", "42000/1044", "42000/1142", "42000/1031", "S0005/229")
              .on(MONGO, "13")
              .on(SEARCH, "security_exception")
              .on(HTTP, "403"),
          hold(
                  "missing-table",
                  Ambiguity.REPEATABLE,
                  "The target lacks a table, column or index",
                  "Create what the error names, unless only a stray record asks for it. Held"
                      + " records go on by themselves once it is there; dead ones need a replay.")
              .on(
                  SQL,
                  "3F000",
                  "42P01",
                  "42703",
                  "42P10",
                  "42S02",
                  "42S22",
                  "42000/904",
                  "42000/942",
                  "S0001/207",
                  "S0002/208")
              .on(SEARCH, "index_not_found_exception")
              .on(CLASS, "TableAlterOrCreateException")
              .on(TEXT, "cannot create table", "could not find table", "cannot alter table"),
          hold(
                  "index-blocked",
                  Ambiguity.REPEATABLE,
                  "The index takes no writes",
                  "Open the index, lift its block or bring back its shards.")
              .on(
                  SEARCH,
                  "cluster_block_exception",
                  "index_closed_exception",
                  "unavailable_shards_exception"),
          rule(
                  "missing-parent",
                  Verdict.RETRY,
                  Trait.NONE,
                  "A row that this one depends on is missing, or one depends on it",
                  "Deliver the other row, then replay this one.")
              .on(SQL, "23503", "23506", "23000/1451", "23000/1452", "23000/2291", "23000/2292")
              .on(SEARCH, "document_missing_exception"),
          rule("duplicate", Verdict.DEAD_LETTER, Trait.DUPLICATE_KEY, "Duplicate key", REPLAY)
              .on(SQL, "23505", "23000/1", "23000/1062", "23000/2601", "23000/2627")
              .on(MONGO, "11000", "11001", "12582")
              .on(SEARCH, "version_conflict_engine_exception"),
          // SQL Server has one number for a foreign key and a check, so both get their retries.
          rule("constraint", Verdict.RETRY, Trait.NONE, "The row breaks a constraint", REPLAY)
              .on(SQL, "23000/547"),
          deadLetter("constraint", "The row breaks a constraint")
              .on(SQL, "23", "44", "HY000/1364", "HY000/3819")
              .on(MONGO, "66", "121"),
          deadLetter("too-large", "The record is too large for the target")
              .on(SQL, "22001", "54000", "72000/12899")
              .on(MONGO, "10334", "17280", "17419")
              .on(HTTP, "413")
              .on(CLASS, "BsonMaximumSizeExceededException"),
          deadLetter("bad-value", "The target refuses a value")
              .on(SQL, "21", "22", "01000/1265", "HY000/1366")
              .on(MONGO, "2", "14", "28", "40", "52", "53", "56", "57", "16755")
              .on(
                  SEARCH,
                  "action_request_validation_exception",
                  "document_parsing_exception",
                  "illegal_argument_exception",
                  "mapper_parsing_exception",
                  "strict_dynamic_mapping_exception")
              .on(HTTP, "400", "422")
              .on(CLASS, "BsonInvalidOperationException", "BsonSerializationException"),
          // After the data errors: PostgreSQL says this of the rows that follow a bad one.
          hold(
                  "aborted",
                  Ambiguity.LOAD,
                  "The sink's transaction was aborted",
                  "If it lasts, look in the worker's log for the error that aborted it.")
              .on(SQL, "25P02"),
          hold(
                  "unreachable",
                  Ambiguity.LOAD,
                  "The connection failed or timed out",
                  CHECK_CONNECTION)
              .on(
                  CLASS,
                  "SocketException",
                  "InterruptedIOException",
                  "UnknownHostException",
                  "UnresolvedAddressException",
                  "ClosedChannelException",
                  "SSLException",
                  "TimeoutException",
                  "HttpTimeoutException",
                  "NoHttpResponseException",
                  "ConnectionClosedException",
                  "SQLRecoverableException",
                  "SQLTransientConnectionException",
                  "SQLNonTransientConnectionException",
                  "JDBCConnectionException",
                  "CannotAcquireResourceException",
                  "MongoSocketException",
                  "MongoTimeoutException",
                  "MongoServerUnavailableException",
                  "MongoConnectionPoolClearedException",
                  "MongoWriteConcernException",
                  "WriteConcernException")
              .on(
                  TEXT,
                  "connection refused",
                  "connection reset",
                  "connection timed out",
                  "connect timed out",
                  "read timed out",
                  "no route to host",
                  "broken pipe"),
          hold(
                  "misconfigured",
                  Ambiguity.REPEATABLE,
                  "A setting is wrong",
                  "Correct the setting that the error names.")
              .on(CLASS, "ConfigException"),
          hold(
                  "broken-plugin",
                  Ambiguity.REPEATABLE,
                  "A class is missing or of the wrong version",
                  "Check the jars in the plugin's folder on this worker.")
              .on(CLASS, "LinkageError", "ServiceConfigurationError"));

  static final List<String> PHRASES =
      TABLE.stream().flatMap(rule -> rule.signs().getOrDefault(TEXT, Set.of()).stream()).toList();

  /** What a transform throws when it meets data that it cannot handle. */
  private static final Set<String> DATA_FAULTS =
      Set.of(
          "DataException",
          "IllegalArgumentException",
          "ClassCastException",
          "NullPointerException",
          "IndexOutOfBoundsException",
          "ArithmeticException",
          "DateTimeException",
          "ParseException");

  private static final Map<ErrorSignal.Kind, Map<String, Integer>> ROWS = index();

  private BuiltInRules() {}

  private static Map<ErrorSignal.Kind, Map<String, Integer>> index() {
    Map<ErrorSignal.Kind, Map<String, Integer>> rows = new EnumMap<>(ErrorSignal.Kind.class);
    for (int row = 0; row < TABLE.size(); row++) {
      for (var signs : TABLE.get(row).signs().entrySet()) {
        for (String sign : signs.getValue()) {
          rows.computeIfAbsent(signs.getKey(), kind -> new HashMap<>()).putIfAbsent(sign, row);
        }
      }
    }
    return rows;
  }

  /** The clue that makes the earliest row apply, and of several such clues the innermost. */
  static Optional<ErrorSignal> best(List<ErrorSignal> clues) {
    return clues.stream()
        .filter(signal -> rowOf(signal) < TABLE.size())
        .reduce((outer, inner) -> rowOf(inner) <= rowOf(outer) ? inner : outer);
  }

  /** The first rule that the clue makes apply. */
  static Optional<BuiltInRule> ruleOf(ErrorSignal signal) {
    int row = rowOf(signal);
    return row < TABLE.size() ? Optional.of(TABLE.get(row)) : Optional.empty();
  }

  /** The first row of the table that the clue makes apply, or the table's size. */
  private static int rowOf(ErrorSignal signal) {
    return ROWS.getOrDefault(signal.kind(), Map.of()).getOrDefault(signal.value(), TABLE.size());
  }

  /** The rule for an error that the table does not know. */
  static BuiltInRule otherwise(Stage stage, CauseChain causes, List<ErrorSignal> clues) {
    if (stage.isConverter()) {
      return clues.stream().anyMatch(BuiltInRules::blamesServer) ? REGISTRY : UNDECODABLE;
    }
    // Sinks wrap outages in DataException too, so only the root cause counts.
    List<String> root = ExceptionReflection.classNames(causes.root());
    boolean unfit =
        stage == Stage.TRANSFORMATION
            ? root.stream().anyMatch(DATA_FAULTS::contains)
            : root.contains("DataException");
    return unfit ? UNFIT : UNKNOWN;
  }

  private static boolean blamesServer(ErrorSignal signal) {
    return signal.kind() == HTTP
        ? signal.value().startsWith("5")
        : signal.value().equals("RetriableException");
  }

  private static BuiltInRule deadLetter(String name, String meaning) {
    return rule(name, Verdict.DEAD_LETTER, Trait.NONE, meaning, REPLAY);
  }

  private static BuiltInRule hold(String name, Ambiguity usual, String meaning, String advice) {
    return new BuiltInRule(name, meaning, ErrorHandling.hold(usual, advice));
  }

  private static BuiltInRule rule(
      String name, Verdict verdict, Trait trait, String meaning, String advice) {
    return new BuiltInRule(
        name, meaning, new ErrorHandling(verdict, trait, Ambiguity.NONE, advice));
  }
}
