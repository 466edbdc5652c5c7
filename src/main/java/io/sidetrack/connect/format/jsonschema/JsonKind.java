package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.schema.LosslessNumbers;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The values of JSON Schema's {@code type} keyword. */
enum JsonKind {
  NULL,
  BOOLEAN,
  INTEGER,
  NUMBER,
  STRING,
  ARRAY,
  OBJECT;

  static JsonKind named(@Nullable Object name) {
    for (JsonKind kind : values()) {
      if (kind.toString().equals(name)) {
        return kind;
      }
    }
    throw new DataException("'" + name + "' is not a type of JSON Schema");
  }

  /** The narrowest kind of a parsed value. As in JSON Schema, 1.0 is an integer. */
  static JsonKind of(@Nullable Object json) {
    if (json instanceof Number number) {
      boolean isWhole =
          number instanceof Long
              || LosslessNumbers.toBigDecimal(number).stripTrailingZeros().scale() <= 0;
      return isWhole ? INTEGER : NUMBER;
    } else if (json instanceof Map) {
      return OBJECT;
    } else if (json instanceof List) {
      return ARRAY;
    } else if (json instanceof Boolean) {
      return BOOLEAN;
    }
    return json == null ? NULL : STRING;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
