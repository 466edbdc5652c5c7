package io.sidetrack.connect.transforms;

import io.sidetrack.connect.format.schema.InferredSchemas;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Reads and replaces fields by path. It never modifies its input: it copies each container on the
 * path, and updates the schemas to match.
 */
final class FieldEditor {
  /**
   * Computes a field's new value from its old value. A null argument means that the field is
   * absent, and a null result removes the field.
   */
  interface Change {
    @Nullable SchemaAndValue apply(@Nullable SchemaAndValue old);
  }

  private FieldEditor() {}

  /**
   * Returns null if there is no such field. A field that holds null gives a SchemaAndValue whose
   * value is null.
   */
  static @Nullable SchemaAndValue get(SchemaAndValue root, List<Object> steps) {
    SchemaAndValue current = root;
    for (int i = 0; i < steps.size() && current != null; i++) {
      current = child(current, steps.get(i));
    }
    return current;
  }

  private static @Nullable SchemaAndValue child(SchemaAndValue parent, Object step) {
    Schema schema = parent.schema();
    Object value = parent.value();
    if (schema != null && schema.type() == Schema.Type.STRUCT) {
      Field field = step instanceof String name ? schema.field(name) : null;
      return field == null
          ? null
          : new SchemaAndValue(
              field.schema(),
              value == null ? null : ((Struct) value).getWithoutDefault(field.name()));
    } else if (value instanceof Map<?, ?> map && map.containsKey(step)) {
      return new SchemaAndValue(itemSchema(schema), map.get(step));
    } else if (value instanceof List<?> list
        && step instanceof Integer index
        && index < list.size()) {
      return new SchemaAndValue(itemSchema(schema), list.get(index));
    }
    return null;
  }

  /**
   * Returns a copy of {@code root} with the change applied at the path. Missing parents are
   * created.
   */
  static SchemaAndValue update(SchemaAndValue root, List<Object> steps, Change change) {
    if (steps.isEmpty()) {
      return Objects.requireNonNullElse(change.apply(root), SchemaAndValue.NULL);
    }
    Object step = steps.get(0);
    Schema schema = root.schema();
    boolean isStruct = schema != null && schema.type() == Schema.Type.STRUCT;
    SchemaAndValue old = child(root, step);
    SchemaAndValue replacement;
    if (steps.size() == 1) {
      replacement = change.apply(old);
    } else {
      Schema parent = isStruct ? SchemaBuilder.struct().optional().build() : itemSchema(schema);
      replacement =
          update(
              old == null ? new SchemaAndValue(parent, null) : old,
              steps.subList(1, steps.size()),
              change);
    }
    if (schema != null && isStruct && step instanceof String name) {
      return withField(schema, (Struct) root.value(), name, replacement);
    }
    Object item =
        replacement == null ? null : FieldTypes.toContainerItem(replacement, itemSchema(schema));
    if (root.value() instanceof List<?> list && step instanceof Integer index && old != null) {
      List<@Nullable Object> copy = new ArrayList<>(list);
      copy.remove((int) index);
      if (replacement != null) {
        copy.add(index, item);
      }
      return new SchemaAndValue(schema, copy);
    } else if (isMap(root) && step instanceof String) {
      Map<Object, @Nullable Object> copy =
          new LinkedHashMap<>(root.value() == null ? Map.of() : (Map<?, ?>) root.value());
      copy.put(step, item);
      if (replacement == null) {
        copy.remove(step);
      }
      return new SchemaAndValue(schema, copy);
    }
    throw new DataException(
        step instanceof Integer
            ? "there is no item [" + step + "]"
            : "what should hold '" + step + "' is not an object");
  }

  private static boolean isMap(SchemaAndValue data) {
    return data.schema() == null
        ? (data.value() == null || data.value() instanceof Map)
        : (data.schema().type() == Schema.Type.MAP
            && data.schema().keySchema().type() == Schema.Type.STRING);
  }

  private static @Nullable Schema itemSchema(@Nullable Schema schema) {
    return (schema != null
            && (schema.type() == Schema.Type.MAP || schema.type() == Schema.Type.ARRAY))
        ? schema.valueSchema()
        : null;
  }

  private static SchemaAndValue withField(
      Schema schema, @Nullable Struct old, String name, @Nullable SchemaAndValue replacement) {
    SchemaAndValue typed = replacement == null ? null : FieldTypes.toStructField(replacement);
    Field existing = schema.field(name);
    Schema before = existing == null ? null : existing.schema();
    Schema after = typed == null ? null : typed.schema();
    Schema changed = Objects.equals(before, after) ? schema : withFieldSchema(schema, name, after);
    Object value = typed == null ? null : typed.value();
    if (old == null && value == null) {
      return new SchemaAndValue(changed, null);
    }
    Struct struct = new Struct(changed);
    for (Field field : changed.fields()) {
      Object kept =
          (old == null || field.name().equals(name)) ? null : old.getWithoutDefault(field.name());
      Object next = field.name().equals(name) ? value : kept;
      if (next != null) {
        struct.put(field, next);
      }
    }
    struct.validate();
    return new SchemaAndValue(changed, struct);
  }

  /**
   * A copy of the struct's schema with the field added or replaced, or removed if {@code type} is
   * null. The struct's default value is dropped, because it would not match the new fields.
   */
  private static Schema withFieldSchema(Schema schema, String name, @Nullable Schema type) {
    SchemaBuilder builder = SchemaBuilder.struct();
    Map<String, @Nullable Schema> fields = new LinkedHashMap<>();
    schema.fields().forEach(field -> fields.put(field.name(), field.schema()));
    fields.put(name, type);
    fields.values().removeIf(Objects::isNull);
    fields.forEach(builder::field);
    return InferredSchemas.buildLike(schema, builder);
  }
}
