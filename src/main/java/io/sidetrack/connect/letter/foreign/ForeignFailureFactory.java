package io.sidetrack.connect.letter.foreign;

import io.sidetrack.connect.letter.Utf8Truncator;
import io.sidetrack.connect.letter.record.Failure;
import java.util.regex.Pattern;

/** Makes a {@link Failure} out of the little that other writers keep: text, and no error code. */
final class ForeignFailureFactory {
  private static final String CAUSED_BY = "\nCaused by: ";
  private static final int MAX_CAUSE_BYTES = 1000;

  /** What is quoted, what is bracketed, and any word with a digit or an at sign in it. */
  private static final Pattern POSSIBLE_VALUE =
      Pattern.compile(
          "\"[^\"]*+\"?|(?<!\\w)'[^']*+'?|\\(.*\\)|\\[.*]|\\{.*}|[(\\[{].*|(?<![^\\s=])[^\\s=\\d@]*+[\\d@]\\S*+");

  /** A constraint or a column tells one failure from another, and is no row's value. */
  private static final Pattern NAME_FOLLOWS =
      Pattern.compile("(?i).*\\b(constraint|column|relation|table|field) ");

  private ForeignFailureFactory() {}

  /**
   * @param causeClass used if the stack trace names no cause; may be empty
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
    // The class's name may hold digits.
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
