package io.sidetrack.connect.store;

import static java.util.Objects.requireNonNullElse;

import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Thrown when Kafka refuses a call or does not answer, or when a topic is not as Sidetrack needs
 * it. The message is one line, and holds no secret or row value.
 */
public final class ClusterException extends ConnectException {
  private static final long serialVersionUID = 1L;

  private final String advice;

  public ClusterException(String message, String advice, @Nullable Throwable cause) {
    super(message, cause);
    this.advice = advice;
  }

  public static ClusterException forStoppedClient() {
    return new ClusterException("Sidetrack stopped before Kafka answered.", "Try again.", null);
  }

  /**
   * Returns what the operator can do, as one line. If a command fixes the problem, the line ends
   * with that command.
   */
  public String advice() {
    return advice;
  }

  /**
   * Returns the simple class name of the cause, for use in a log. If Kafka reported no error, it
   * returns this exception's own class name.
   */
  public String errorClass() {
    return requireNonNullElse(getCause(), this).getClass().getSimpleName();
  }
}
