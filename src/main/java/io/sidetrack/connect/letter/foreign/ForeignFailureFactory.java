package io.sidetrack.connect.letter.foreign;

import io.sidetrack.connect.letter.Utf8Truncator;
import io.sidetrack.connect.letter.record.Failure;
import java.util.regex.Pattern;

/**
 * Builds a {@link Failure} for a foreign dead letter. Other tools store only an exception's class,
 * message and stack trace, so the root cause and the summary are derived from that text, and the
 * error code is empty.
 */
final class ForeignFailureFactory {
  private static final String CAUSED_BY = "\nCaused by: ";
  private static final int MAX_CAUSE_BYTES = 1000;

  /**
   * Matches text that may be a row value: anything in quotes or brackets, and any word that
   * contains a digit or an at sign.
   */
  private static final Pattern POSSIBLE_VALUE =
      Pattern.compile(
          "\"[^\"]*+\"?|(?<!\\w)'[^']*+'?|\\(.*\\)|\\[.*]|\\{.*}|[(\\[{].*|(?<![^\\s=])[^\\s=\\d@]*+[\\d@]\\S*+");

  /**
   * Matches the text before the name of a constraint, column or table. Such a name is not masked,
   * because it distinguishes failures and is not a row value.
   */
  private static final Pattern NAME_FOLLOWS =
      Pattern.compile("(?i).*\\b(constraint|column|relation|table|field) ");

  private ForeignFailureFactory() {}

  /**
   * Builds the failure from the texts in a dead letter's headers.
   *
   * @param causeClass the root cause's class, used if the stack trace names no cause; may be empty
   */
  static Failure create(
      String stage,
      String component,
      String exceptionClass,
      String causeClass,
      String message,
      String stackTrace) {
    String rootCause =
        findRootCause(causeClass.isEmpty() ? exceptionClass : causeClass, message, stackTrace);
    String summary = rootCause.isEmpty() ? "The writer recorded no error" : maskValues(rootCause);
    return new Failure(
        stage,
        component,
        exceptionClass,
        message,
        rootCause,
        stackTrace,
        "",
        summary,
        Failure.fingerprintOf(stage, summary));
  }

  private static String findRootCause(String type, String message, String stackTrace) {
    int cause = stackTrace.lastIndexOf(CAUSED_BY);
    String text =
        cause >= 0
            ? stackTrace.substring(cause + CAUSED_BY.length())
            : type + (type.isEmpty() || message.isEmpty() ? "" : ": ") + message;
    return Utf8Truncator.truncate(text, MAX_CAUSE_BYTES).lines().findFirst().orElse("").strip();
  }

  private static String maskValues(String rootCause) {
    // The exception's class name is left unmasked, although it may contain digits.
    int colon = rootCause.indexOf(": ");
    if (colon < 0 && !rootCause.contains(" ")) {
      return rootCause;
    }
    int start = colon >= 0 && colon < rootCause.indexOf(' ') ? colon : 0;
    String text = rootCause.substring(start);
    return rootCause.substring(0, start)
        + POSSIBLE_VALUE
            .matcher(text)
            .replaceAll(
                match ->
                    isSchemaObjectName(text.substring(0, match.start()), match.group())
                        ? "$0"
                        : "?");
  }

  private static boolean isSchemaObjectName(String before, String token) {
    return token.startsWith("\"") && NAME_FOLLOWS.matcher(before).matches();
  }
}
