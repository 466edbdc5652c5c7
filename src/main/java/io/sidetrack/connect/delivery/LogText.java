package io.sidetrack.connect.delivery;

import io.sidetrack.connect.letter.Failure;
import java.util.regex.Pattern;

/** A failure on one line of a log. Errors quote records, and a record must not forge a line. */
final class LogText {
  private static final Pattern CONTROL = Pattern.compile("\\s*[\\p{Cc}\\p{Zl}\\p{Zp}]+\\s*");

  private LogText() {}

  static String of(Failure failure) {
    String code = failure.code().isEmpty() ? "" : "[" + failure.code() + "] ";
    String line = CONTROL.matcher(code + failure.rootCause()).replaceAll(" ").strip();
    // Our own sentence goes on from here.
    return line.endsWith(".") ? line.substring(0, line.length() - 1) : line;
  }
}
