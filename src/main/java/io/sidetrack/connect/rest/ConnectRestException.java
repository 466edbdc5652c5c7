package io.sidetrack.connect.rest;

import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Thrown when Connect refuses a request or does not answer. The message is one line. */
public final class ConnectRestException extends ConnectException {
  /** The {@link #status} of a request that got no answer. */
  static final int NO_ANSWER = 0;

  private static final long serialVersionUID = 1L;

  private final int status;

  ConnectRestException(int status, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.status = status;
  }

  int status() {
    return status;
  }

  /** Whether the request got no answer, so that it may or may not have taken effect. */
  public boolean isUnanswered() {
    return status == NO_ANSWER;
  }
}
