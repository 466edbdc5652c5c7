package io.sidetrack.connect.delegate;

import org.apache.kafka.connect.errors.ConnectException;

/**
 * Exists only to keep the full class name of {@link RewindException}, which {@link PutAttempt}
 * uses. Dead letters store that name, and users' rules can match it, so neither class may be
 * renamed.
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
