package io.sidetrack.connect.format;

import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * The schema registry is down, is slow or rejects the request. This says nothing about the record,
 * so the record is held and tried again.
 *
 * <p>The verdict rules find this class by its simple name and call {@link #code} by reflection,
 * because the converter may be in another class loader. Do not rename the class or the method.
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
