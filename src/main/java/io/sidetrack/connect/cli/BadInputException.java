package io.sidetrack.connect.cli;

/** An option or a file is wrong. The message is one line, with the cause and the fix. */
final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  BadInputException(String message) {
    super(message);
  }

  BadInputException(String message, Throwable cause) {
    super(message, cause);
  }
}
