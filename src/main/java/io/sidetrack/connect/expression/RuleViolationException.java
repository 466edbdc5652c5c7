package io.sidetrack.connect.expression;

import org.apache.kafka.connect.errors.DataException;

/**
 * A record broke a named validation rule, or a repair rule could not be applied to it.
 *
 * <p>The verdict rules find this class by its simple name and call {@link #code} by reflection,
 * because the transform may be in another class loader. Do not rename the class or the method.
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
