package io.sidetrack.connect.cli.io;

/**
 * Thrown when an option or an input file is wrong. The message is one line that gives the cause and
 * the fix, and the command exits with {@link ExitCode#BAD_INPUT}.
 */
public final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public BadInputException(String message) {
    super(message);
  }

  public BadInputException(String message, Throwable cause) {
    super(message, cause);
  }
}
