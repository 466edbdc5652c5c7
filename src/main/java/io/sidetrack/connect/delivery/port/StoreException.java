package io.sidetrack.connect.delivery.port;

import org.jspecify.annotations.Nullable;

/**
 * Kafka refused or did not answer. The message names the cause, and holds no secret or row value.
 */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String advice;

  /** Takes, as {@code advice}, what the person on call can do: the right to grant, say. */
  public StoreException(String message, String advice, @Nullable Throwable cause) {
    super(message, cause);
    this.advice = advice;
  }

  public String advice() {
    return advice;
  }
}
