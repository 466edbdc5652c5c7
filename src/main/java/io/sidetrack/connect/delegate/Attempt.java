package io.sidetrack.connect.delegate;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * Encloses an exception of {@link PutAttempt}. Dead letters store that exception's full name, and
 * users' rules can match it, so the name of the enclosing class must not change either.
 */
final class Attempt {
  private Attempt() {}

  /** Stands for a call of {@code context.offset}, by which a sink asks for records again. */
  static final class RewindException extends ConnectException {
    private static final long serialVersionUID = 1L;

    RewindException() {
      super("The sink asked for the records again and gave no reason. See its lines in the log.");
    }
  }
}
