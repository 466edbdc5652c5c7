package io.sidetrack.connect.format;

import org.apache.kafka.connect.errors.DataException;

/**
 * No format can read these bytes, and trying again will not help. Verdicts find this class by its
 * simple name and call {@link #code} reflectively, since the converter may live in another class
 * loader: rename neither.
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
