package io.sidetrack.connect.expression;

import org.apache.kafka.connect.errors.DataException;

/**
 * A record broke a named rule. Verdicts find this class by its simple name and call {@link #code}
 * reflectively, since the transform may live in another class loader: rename neither.
 */
public final class RuleViolationException extends DataException {
  private static final long serialVersionUID = 1L;

  private final String rule;

  public RuleViolationException(String rule, String message) {
    super(message);
    this.rule = rule;
  }

  /** The rule's name. */
  public String code() {
    return rule;
  }
}
