package io.sidetrack.connect.store.kafka;

import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Kafka refused or did not answer. The message is one line, and holds no secret or row value. */
public final class ClusterException extends ConnectException {
  private static final long serialVersionUID = 1L;

  private final String advice;

  public ClusterException(String message, String advice, @Nullable Throwable cause) {
    super(message, cause);
    this.advice = advice;
  }

  static ClusterException stopped() {
    return new ClusterException("Sidetrack stopped before Kafka answered.", "Try again.", null);
  }

  /** What to do about it, as one line; where a command mends it, the line ends with that. */
  public String advice() {
    return advice;
  }
}
