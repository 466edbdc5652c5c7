package io.sidetrack.connect.expression;

import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * Validates and compiles settings whose value is a CEL condition. An error gives the line and
 * column of the fault.
 */
public final class ConditionSettings {
  /** Accepts a valid condition, or an unset value. */
  public static final ConfigDef.Validator VALIDATOR =
      ConfigDef.LambdaValidator.with(
          (name, value) -> {
            if (value != null) {
              compile(name, value.toString());
            }
          },
          () -> "a CEL condition");

  private ConditionSettings() {}

  /** Compiles the setting {@code name}, or throws a {@link ConfigException} that names it. */
  public static Expression compile(String name, String source) {
    try {
      return Expression.compileCondition(source);
    } catch (ExpressionException e) {
      throw new ConfigException(name, source, e.getMessage());
    }
  }
}
