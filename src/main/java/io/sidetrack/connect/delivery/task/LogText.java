package io.sidetrack.connect.delivery.task;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.Quoting;

/** Formats a failure for the worker's log. */
public final class LogText {
  private LogText() {}

  /**
   * The code and the root cause on one line. An error can quote a record, and a line break in the
   * record must not forge a log line.
   */
  public static String of(Failure failure) {
    String code = failure.code().isEmpty() ? "" : "[" + failure.code() + "] ";
    String text = Quoting.oneLine(code + failure.rootCause()).strip();
    // The caller's sentence continues after this text, so a final full stop is removed.
    return text.endsWith(".") ? text.substring(0, text.length() - 1) : text;
  }

  /** The code and the fingerprint, which identify an error without any value from a record. */
  public static String codeOf(Failure failure) {
    String code = failure.code().isEmpty() ? "" : "code " + Quoting.oneLine(failure.code()) + ", ";
    return "[" + code + "fingerprint " + failure.fingerprint() + "]";
  }
}
