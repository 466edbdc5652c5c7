package io.sidetrack.connect.format;

import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * The schema registry is down, slow or refuses us, which says nothing about the record. Verdicts
 * find this class by its simple name and call {@link #code} reflectively, since the converter may
 * live in another class loader: rename neither.
 */
public final class RegistryUnavailableException extends RetriableException {
  private static final long serialVersionUID = 1L;

  private final String code;

  public RegistryUnavailableException(String code, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** The HTTP status, or {@code unreachable} when there was no answer. */
  public String code() {
    return code;
  }
}
