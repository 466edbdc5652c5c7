package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import io.sidetrack.connect.format.schema.TemporalTypes;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import org.apache.kafka.connect.data.Timestamp;

/** A boolean, a number, text or bytes, or one of Connect's logical types. */
final class ScalarMapping extends ValueMapping {
  private final JsonKind kind;

  ScalarMapping(Basis basis, JsonKind kind) {
    super(basis);
    this.kind = kind;
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    if (conversion.isFramed() && TemporalTypes.isTemporal(schema())) {
      ScalarCoercion.requireType(Number.class, json, "a whole number");
    }
    // Confluent's converter takes a decimal as a number or as base64, whichever the schema says.
    return ScalarCoercion.coerce(json, schema(), conversion.base64Decimals());
  }

  @Override
  Object constrainedValue(Object json, Object converted) {
    if (converted instanceof Date date) {
      return TemporalTypes.toNumber(schema(), date);
    }
    return converted instanceof BigDecimal && kind != JsonKind.STRING ? converted : json;
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    return target == Notation.READABLE ? toReadable(json, conversion) : toSerialized(json);
  }

  private Object toReadable(Object json, Conversion conversion) {
    if (!ScalarCoercion.isDecimal(schema()) && !TemporalTypes.isTemporal(schema())) {
      return json;
    }
    try {
      Object value = convert(json, conversion, 0);
      // Without a schema a Date is taken for a timestamp, so dates and times of day become text.
      return value instanceof Date date && !Timestamp.LOGICAL_NAME.equals(schema().name())
          ? TemporalTypes.toText(schema(), date)
          : value;
    } catch (MisfitException leftForThePersonToCorrect) {
      return json;
    }
  }

  private Object toSerialized(Object json) {
    if (kind != JsonKind.INTEGER
        && !ScalarCoercion.isDecimal(schema())
        && !TemporalTypes.isTemporal(schema())) {
      return json;
    }
    Object value = ScalarCoercion.coerce(json, schema(), /* base64Decimals= */ false);
    if (value instanceof Date date) {
      return TemporalTypes.toNumber(schema(), date);
    }
    return value instanceof BigDecimal decimal && kind == JsonKind.STRING
        ? Base64.getEncoder().encodeToString(decimal.unscaledValue().toByteArray())
        : value;
  }

  @Override
  List<ValueMapping> children() {
    return List.of();
  }
}
