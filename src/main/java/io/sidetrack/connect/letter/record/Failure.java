package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.util.Murmur2;
import java.util.HexFormat;
import java.util.Map;

/**
 * Why a record failed, or why delivery is held. A component that is not known is the empty string.
 *
 * @param stage one of Connect's stage names, such as {@code VALUE_CONVERTER} or {@code TASK_PUT}
 * @param component the class of the converter, transform or sink task that failed
 * @param message the outermost exception's message, which may quote row values
 * @param rootCause the class and message of the cause that best explains the failure, which may
 *     quote row values
 * @param code an SQLState, an HTTP status, a rule's name or the like
 * @param summary a short description of the error without row values. It is the only text of a
 *     failure that an event may carry.
 * @param fingerprint eight hex digits that are the same for failures of the same kind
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
   * Creates a failure that Sidetrack detected itself, with no exception behind it. The text also
   * becomes the summary, so it must hold no row values.
   */
  public static Failure of(String code, String text) {
    return new Failure("SIDETRACK", "", "", text, text, "", code, text, fingerprintOf(code));
  }

  /** Returns the fields of the {@code error} variable in a CEL expression. */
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

  /**
   * Hashes the parts, which must hold no row values, into a fingerprint. Fingerprints are stored,
   * so the hash function must never change.
   */
  public static String fingerprintOf(String... parts) {
    return HexFormat.of().toHexDigits(Murmur2.hash(String.join("\n", parts)));
  }
}
