package io.sidetrack.connect.transforms;

import io.sidetrack.connect.format.schema.InferredSchemas;
import io.sidetrack.connect.format.schema.LosslessNumbers;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import io.sidetrack.connect.util.ByteBuffers;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the Connect type of a value that a repair rule writes into a record, and coerces the
 * value to that type.
 */
final class FieldTypes {
  private static final Pattern DECIMAL = Pattern.compile("decimal\\(\\s*(\\d{1,3})\\s*\\)");

  private FieldTypes() {}

  /**
   * Parses the type name in a rule such as {@code set total as int64 = 0}. The returned schema
   * allows null, as does the schema of every field that a rule adds.
   */
  static Schema parseTypeName(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      return Decimal.builder(Integer.parseInt(decimal.group(1))).optional().build();
    }
    SchemaBuilder type =
        switch (name) {
          case "date" -> org.apache.kafka.connect.data.Date.builder();
          case "time" -> Time.builder();
          case "timestamp" -> Timestamp.builder();
          case "int8",
              "int16",
              "int32",
              "int64",
              "float32",
              "float64",
              "boolean",
              "string",
              "bytes" ->
              SchemaBuilder.type(Schema.Type.valueOf(name.toUpperCase(Locale.ROOT)));
          default ->
              throw new IllegalArgumentException(
                  "'"
                      + text
                      + "' is not one of int8, int16, int32, int64, float32, float64, boolean, string, bytes, date, time, timestamp and decimal(SCALE)");
        };
    return type.optional().build();
  }

  /**
   * Coerces the value that a rule writes to the type that the rule states, or else to the existing
   * field's type. For a new field with no stated type, the value is wrapped in {@link Untyped}, and
   * gets its type when it is put into its parent struct, map or array.
   */
  static SchemaAndValue coerceResult(
      @Nullable SchemaAndValue old, @Nullable Object result, @Nullable Schema statedType) {
    Schema schema = (statedType != null || old == null) ? statedType : old.schema();
    if (schema != null) {
      return new SchemaAndValue(schema, SchemaCoercer.coerce(result, schema));
    } else if (old == null) {
      return new SchemaAndValue(null, new Untyped(result));
    }
    boolean keepsDigits = old.value() instanceof BigDecimal && result instanceof BigDecimal;
    return new SchemaAndValue(null, keepsDigits ? result : toSchemaless(result));
  }

  /**
   * The value of a new field. Its type is chosen later, because that depends on whether the field's
   * parent has a schema.
   */
  private record Untyped(@Nullable Object result) {}

  private static @Nullable Object unwrapUntyped(@Nullable Object value) {
    return value instanceof Untyped untyped ? untyped.result : value;
  }

  /**
   * Gives a value the schema that it needs as a field of a Struct. Returns null if the value is
   * null and has no schema, because no type can be inferred for it.
   */
  static @Nullable SchemaAndValue toStructField(SchemaAndValue field) {
    if (field.schema() != null) {
      return field;
    }
    Object value = unwrapUntyped(field.value());
    Schema schema = value == null ? null : InferredSchemas.of(value);
    return schema == null ? null : new SchemaAndValue(schema, SchemaCoercer.coerce(value, schema));
  }

  /**
   * Converts a value to an item of an array or map. {@code itemSchema} is null if the container is
   * schemaless.
   */
  static @Nullable Object toContainerItem(SchemaAndValue item, @Nullable Schema itemSchema) {
    Object value = unwrapUntyped(item.value());
    if (itemSchema != null) {
      return SchemaCoercer.coerce(value, itemSchema);
    }
    return (item.schema() != null || item.value() instanceof Untyped) ? toSchemaless(value) : value;
  }

  /**
   * Converts a value to the types that sinks expect in schemaless data. No sink takes a Date or a
   * Struct without a schema, and few take a BigDecimal.
   */
  private static @Nullable Object toSchemaless(@Nullable Object value) {
    if (value instanceof BigDecimal decimal) {
      boolean whole = decimal.scale() <= 0 && decimal.toBigInteger().bitLength() < Long.SIZE;
      return whole ? Long.valueOf(decimal.longValue()) : LosslessNumbers.toSchemaless(decimal);
    } else if (value instanceof Date date) {
      return date.toInstant().toString();
    } else if (value instanceof ByteBuffer buffer) {
      return ByteBuffers.toArray(buffer);
    } else if (value instanceof List<?> list) {
      List<@Nullable Object> copy = new ArrayList<>();
      list.forEach(item -> copy.add(toSchemaless(item)));
      return copy;
    }
    Map<Object, @Nullable Object> fields = new LinkedHashMap<>();
    if (value instanceof Struct struct) {
      struct
          .schema()
          .fields()
          .forEach(field -> fields.put(field.name(), toSchemaless(struct.get(field))));
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((name, field) -> fields.put(name, toSchemaless(field)));
    } else {
      return value;
    }
    return fields;
  }
}
