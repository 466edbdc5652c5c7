package io.sidetrack.connect.expression;

import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Refuses a setting that does not compile, with the position of the fault. Unset is valid. */
public enum ExpressionValidator implements ConfigDef.Validator {
  /** An expression that gives true or false. */
  CONDITION,
  /** An expression of any type. */
  VALUE;

  @Override
  public void ensureValid(String name, @Nullable Object value) {
    if (value != null) {
      compile(name, value.toString());
    }
  }

  /** Compiles the setting {@code name}, or throws a {@link ConfigException} that names it. */
  public Expression compile(String name, String source) {
    try {
      return this == CONDITION ? Expression.condition(source) : Expression.compile(source);
    } catch (ExpressionException e) {
      throw new ConfigException(name, source, e.getMessage());
    }
  }

  @Override
  public String toString() {
    return this == CONDITION ? "a CEL condition" : "a CEL expression";
  }
}
