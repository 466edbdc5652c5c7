package io.sidetrack.connect.delivery.port;

import org.jspecify.annotations.Nullable;

/**
 * Kafka refused or did not answer. The message names the cause, and holds no secret or row value.
 */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String advice;

  /**
   * Creates the exception.
   *
   * @param advice what the person on call can do, such as the ACL to grant
   */
  public StoreException(String message, String advice, @Nullable Throwable cause) {
    super(message, cause);
    this.advice = advice;
  }

  public String advice() {
    return advice;
  }
}
