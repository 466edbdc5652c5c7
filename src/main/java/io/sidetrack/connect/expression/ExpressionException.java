package io.sidetrack.connect.expression;

import org.apache.kafka.connect.errors.DataException;

/** An expression does not compile, or cannot be evaluated for a record. The message is one line. */
public final class ExpressionException extends DataException {
  private static final long serialVersionUID = 1L;

  ExpressionException(String message) {
    super(message);
  }
}
