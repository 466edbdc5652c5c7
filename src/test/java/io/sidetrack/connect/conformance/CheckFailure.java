package io.sidetrack.connect.conformance;

/** Ends a check. The message tells the user what went wrong, and goes into the report. */
class CheckFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CheckFailure(String format, Object... arguments) {
    super(format.formatted(arguments));
  }
}
