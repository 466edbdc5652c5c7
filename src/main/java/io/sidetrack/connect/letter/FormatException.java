package io.sidetrack.connect.letter;

import org.apache.kafka.connect.errors.ConnectException;

/** Thrown for a stored record that this release cannot read. */
public class FormatException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public FormatException(String message) {
    super(message);
  }

  public FormatException(String message, Throwable cause) {
    super(message, cause);
  }
}
