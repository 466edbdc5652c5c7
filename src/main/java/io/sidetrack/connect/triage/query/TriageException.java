package io.sidetrack.connect.triage.query;

import org.apache.kafka.connect.errors.ConnectException;

/** What was asked cannot be done. The message is one line, with the cause and the fix. */
public final class TriageException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public TriageException(String message) {
    super(message);
  }

  public TriageException(String message, Throwable cause) {
    super(message, cause);
  }
}
