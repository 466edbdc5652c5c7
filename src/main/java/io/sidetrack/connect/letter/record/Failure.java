package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.util.Murmur2;
import java.util.HexFormat;
import java.util.Map;

/**
 * Why a record failed, or why the line is held. A part that is not known is empty.
 *
 * @param stage one of Connect's stage names, such as {@code VALUE_CONVERTER} or {@code TASK_PUT}
 * @param component the class of the converter, transform or sink task that failed
 * @param message the outermost exception's message, which may quote row values
 * @param rootCause the most telling cause's class and message, which may quote row values
 * @param code an SQLState, an HTTP status, a rule's name or the like
 * @param summary the root cause with every value masked: the only text that events may carry
 * @param fingerprint eight hex digits that like failures share
 */
public record Failure(
    String stage,
    String component,
    String exceptionClass,
    String message,
    String rootCause,
    String stackTrace,
    String code,
    String summary,
    String fingerprint) {

  /**
   * A failure that Sidetrack itself finds, with no exception behind it and no value in its text.
   */
  public static Failure of(String code, String text) {
    return new Failure("SIDETRACK", "", "", text, text, "", code, text, fingerprintOf(code));
  }

  /** The parts that an expression sees as {@code error}, by their names there. */
  public Map<String, Object> expressionFields() {
    return Map.of(
        "code", code,
        "class", exceptionClass,
        "message", message,
        "root_cause", rootCause,
        "summary", summary,
        "fingerprint", fingerprint,
        "stage", stage,
        "component", component);
  }

  /** The fingerprint of a failure that these value-free parts describe. */
  public static String fingerprintOf(String... parts) {
    return HexFormat.of().toHexDigits(Murmur2.hash(String.join("\n", parts)));
  }
}
