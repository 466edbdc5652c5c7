package io.sidetrack.connect.triage;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * A tool cannot do what the user asked, for example because a connector or topic does not exist.
 * The message is one line, which gives the cause and the fix.
 */
public final class TriageException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public TriageException(String message) {
    super(message);
  }

  public TriageException(String message, Throwable cause) {
    super(message, cause);
  }
}
