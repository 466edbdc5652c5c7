package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.classifier.ErrorSignal.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the codes, classes and phrases in a chain of exceptions.
 *
 * <p>Messages quote rows, and a row can say "connection refused". So free text counts only if the
 * chain has no code at all, and only if no record that was being delivered holds that text.
 */
final class ErrorSignalExtractor {
  private static final List<String> OUR_EXCEPTIONS =
      List.of("RuleViolationException", "UndecodableException", "RegistryUnavailableException");
  private static final List<String> STATUS_GETTERS =
      List.of("getStatusCode", "statusCode", "getStatus", "status", "getResponseCode");

  private static final Pattern SQL_STATE = Pattern.compile("[0-9A-Z]{5}");
  private static final Pattern MONGO_REPORT = Pattern.compile("v=\\d+, code=(\\d+),");
  private static final Pattern SEARCH_TYPE =
      Pattern.compile(
          "(?:exception \\[type=|Indexing failed: \\[?|] failed: \\[)([a-z_]{1,60}_exception)");
  private static final Pattern HTTP_STATUS =
      Pattern.compile(
          "(?i)\\b(?:HTTP(?:/[\\d.]+)?|status(?: ?code)?|response code)[ :=]{1,3}([45]\\d\\d)\\b");

  private final List<ErrorSignal> found = new ArrayList<>();

  private ErrorSignalExtractor() {}

  static List<ErrorSignal> in(CauseChain causes, ErrorContext errorContext) {
    ErrorSignalExtractor clues = new ErrorSignalExtractor();
    causes.all().forEach(clues::readCodes);
    if (!errorContext.stage().isConverter()
        && clues.found.stream().allMatch(c -> c.code().isEmpty())) {
      causes.all().forEach(error -> clues.readText(error, errorContext));
    }
    return clues.found;
  }

  private void readCodes(Throwable error) {
    List<String> names = ExceptionReflection.classNames(error);
    boolean ours = OUR_EXCEPTIONS.contains(names.get(0));
    String code =
        ours && ExceptionReflection.callGetter(error, "code") instanceof String text ? text : "";
    names.forEach(name -> found.add(new ErrorSignal(Kind.CLASS, name, code, error)));
    if (error instanceof SQLException sql) {
      readSql(sql);
    } else if (names.contains("MongoException") || names.contains("NoStackTraceDlqException")) {
      readMongo(error);
    } else if (!ours && !readSearch(error, names)) {
      STATUS_GETTERS.forEach(
          getter -> readStatus(ExceptionReflection.callGetter(error, getter), error));
    }
  }

  /** The exception's SQLState, or null if it has none that is well formed. */
  static @Nullable String stateOf(SQLException error) {
    String state = error.getSQLState();
    return state != null && SQL_STATE.matcher(state).matches() ? state : null;
  }

  private void readSql(SQLException error) {
    String state = stateOf(error);
    if (state != null) {
      found.add(new ErrorSignal(Kind.SQL, state.substring(0, 2), state, error));
      found.add(new ErrorSignal(Kind.SQL, state, state, error));
      found.add(new ErrorSignal(Kind.SQL, state + "/" + error.getErrorCode(), state, error));
    }
  }

  private void readMongo(Throwable error) {
    Object coded =
        ExceptionReflection.callGetter(error, "getWriteErrors") instanceof List<?> errors
                && !errors.isEmpty()
            ? errors.get(0)
            : error;
    Matcher report = MONGO_REPORT.matcher(CauseChain.message(error));
    if (ExceptionReflection.callGetter(coded, "getCode") instanceof Integer code && code > 0) {
      add(Kind.MONGO, code.toString(), error);
    } else if (report.lookingAt()) {
      add(Kind.MONGO, report.group(1), error);
    }
  }

  /** These classes name the type before any value, and their HTTP status is often a mere 500. */
  private boolean readSearch(Throwable error, List<String> names) {
    if (!names.contains("ElasticsearchException") && !names.contains("OpenSearchException")) {
      return false;
    }
    Matcher type = SEARCH_TYPE.matcher(CauseChain.message(error));
    if (!type.find()) {
      return false;
    }
    add(Kind.SEARCH, type.group(1), error);
    return true;
  }

  private void readStatus(@Nullable Object status, Throwable error) {
    Object number =
        status instanceof Enum<?> ? ExceptionReflection.callGetter(status, "getStatus") : status;
    if (number instanceof Integer code && code >= 400 && code < 600) {
      add(Kind.HTTP, code.toString(), error);
    }
  }

  private void readText(Throwable error, ErrorContext errorContext) {
    String message = CauseChain.message(error);
    Matcher type = SEARCH_TYPE.matcher(message);
    Matcher status = HTTP_STATUS.matcher(message);
    if (type.find() && !errorContext.anyRecordContains(type.group())) {
      add(Kind.SEARCH, type.group(1), error);
      return;
    }
    while (status.find()) {
      if (!errorContext.anyRecordContains(status.group())) {
        add(Kind.HTTP, status.group(1), error);
        return;
      }
    }
    String lowerCase = message.toLowerCase(Locale.ROOT);
    for (String phrase : BuiltInRules.PHRASES) {
      if (lowerCase.contains(phrase) && !errorContext.anyRecordContains(phrase)) {
        found.add(new ErrorSignal(Kind.TEXT, phrase, "", error));
      }
    }
  }

  private void add(Kind kind, String code, Throwable error) {
    found.add(new ErrorSignal(kind, code, code, error));
  }
}
