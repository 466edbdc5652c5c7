package io.sidetrack.connect.format;

import org.apache.kafka.connect.errors.DataException;

/**
 * None of the configured formats can read a key or value, and trying again will not help.
 *
 * <p>The verdict rules find this class by its simple name and call {@link #code} by reflection,
 * because the converter may be in another class loader. Do not rename the class or the method.
 */
public final class UndecodableException extends DataException {
  private static final long serialVersionUID = 1L;

  private final String code;

  public UndecodableException(String code, String message) {
    super(message);
    this.code = code;
  }

  /** The kind of fault, such as {@code unknown-schema-id}. */
  public String code() {
    return code;
  }
}
