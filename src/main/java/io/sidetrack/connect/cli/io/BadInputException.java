package io.sidetrack.connect.cli.io;

/** An option or a file is wrong. The message is one line, with the cause and the fix. */
public final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public BadInputException(String message) {
    super(message);
  }

  public BadInputException(String message, Throwable cause) {
    super(message, cause);
  }
}
