package io.sidetrack.connect.format.schema;

import java.math.BigDecimal;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the type of a field that a correction adds, so that the field gets the same type from a
 * repair rule as from an edit.
 */
public final class InferredSchemas {
  private InferredSchemas() {}

  /** An optional schema that holds the value exactly. Null is taken for text. */
  public static Schema of(@Nullable Object value) {
    if (value instanceof Struct struct) {
      return struct.schema();
    }
    SchemaBuilder type;
    if (value instanceof BigDecimal decimal) {
      type = Decimal.builder(Math.max(0, decimal.scale()));
    } else if (value instanceof Date) {
      type = Timestamp.builder();
    } else if (value instanceof List<?> list) {
      type =
          SchemaBuilder.array(of(list.stream().filter(Objects::nonNull).findFirst().orElse(null)));
    } else if (value instanceof Map<?, ?> map) {
      type = SchemaBuilder.struct();
      map.forEach((name, field) -> type.field(String.valueOf(name), of(field)));
    } else {
      type =
          SchemaBuilder.type(
              value == null ? Schema.Type.STRING : ConnectSchema.schemaType(value.getClass()));
    }
    return type.optional().build();
  }

  /**
   * Returns the schema with an optional field for each field of the parsed JSON that it lacks, at
   * any depth.
   */
  public static Schema withFieldsOf(@Nullable Object json, Schema schema) {
    if (schema.type() == Schema.Type.STRUCT && json instanceof Map<?, ?> given) {
      Map<String, Schema> fields = new LinkedHashMap<>();
      boolean changed = false;
      for (Field field : schema.fields()) {
        Schema extended = withFieldsOf(given.get(field.name()), field.schema());
        changed |= !extended.equals(field.schema());
        fields.put(field.name(), extended);
      }
      given.forEach((name, value) -> fields.computeIfAbsent(String.valueOf(name), k -> of(value)));
      if (changed || fields.size() > schema.fields().size()) {
        SchemaBuilder struct = SchemaBuilder.struct();
        fields.forEach(struct::field);
        return buildLike(schema, struct);
      }
    } else if (schema.type() == Schema.Type.ARRAY && json instanceof List<?> items) {
      Schema itemSchema = schema.valueSchema();
      for (Object item : items) {
        itemSchema = withFieldsOf(item, itemSchema);
      }
      if (!itemSchema.equals(schema.valueSchema())) {
        return buildLike(schema, SchemaBuilder.array(itemSchema));
      }
    }
    return schema;
  }

  /**
   * Builds a changed container with the name, version, doc, parameters and optionality of the old
   * one. The old default is dropped, because it would not match the new fields.
   */
  public static Schema buildLike(Schema old, SchemaBuilder changed) {
    changed.name(old.name()).version(old.version()).doc(old.doc());
    if (old.parameters() != null) {
      changed.parameters(old.parameters());
    }
    return (old.isOptional() ? changed.optional() : changed).build();
  }
}
