package io.sidetrack.connect.format.schema;

import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Coerces loosely typed data to a Connect schema. The data may be parsed JSON, an expression's
 * result, or a Struct of another schema.
 *
 * <p>Coercion changes only how a value is represented. It never rounds or truncates: a value that
 * the schema cannot hold exactly throws a {@link MisfitException} with the value's path. A missing
 * field takes its default. An instance serves one call, so the static methods are thread-safe.
 */
public final class SchemaCoercer {
  /**
   * The conventions that the data follows.
   *
   * @param ignoreUnknownFields leave out a field that the schema lacks, instead of failing
   * @param base64Decimals text in a decimal field is the unscaled value in base64, instead of
   *     digits
   * @param likeJsonConverter follow Kafka's JsonConverter: null in a required field takes the
   *     field's default, and bytes are a {@code byte[]} instead of a ByteBuffer
   */
  public record Options(
      DecodingLimits limits,
      boolean ignoreUnknownFields,
      boolean base64Decimals,
      boolean likeJsonConverter) {
    static final Options STRICT = strict(DecodingLimits.DEFAULT);

    /**
     * Returns options that reject a field that the schema lacks, and that read text in a decimal
     * field as a number such as "12.50" and not as base64.
     */
    public static Options strict(DecodingLimits limits) {
      return new Options(limits, false, false, false);
    }
  }

  private final Options options;
  private final Map<Field, Supplier<@Nullable Object>> defaults;
  private final DecodingLimits.Budget budget;

  private SchemaCoercer(
      Options options,
      Map<Field, Supplier<@Nullable Object>> defaults,
      DecodingLimits.Budget budget) {
    this.options = options;
    this.defaults = defaults;
    this.budget = budget;
  }

  /**
   * Returns the value as Connect data of {@code schema}.
   *
   * @throws MisfitException if the schema cannot hold the value exactly
   */
  public static @Nullable Object coerce(@Nullable Object value, Schema schema) {
    return coerce(value, schema, Options.STRICT, Map.of());
  }

  /**
   * Returns the value as Connect data of {@code schema}, under the given options.
   *
   * @param defaults the fields' Avro defaults, some of which a Connect schema cannot carry
   */
  public static @Nullable Object coerce(
      @Nullable Object value,
      Schema schema,
      Options options,
      Map<Field, Supplier<@Nullable Object>> defaults) {
    return new SchemaCoercer(options, defaults, options.limits.newBudget())
        .coerceValue(value, schema, 0);
  }

  private @Nullable Object coerceValue(@Nullable Object value, Schema schema, int depth) {
    budget.countValues(1);
    if (value == null) {
      if (schema.isOptional()) {
        return null;
      } else if (options.likeJsonConverter && schema.defaultValue() != null) {
        return schema.defaultValue();
      }
      throw MisfitException.mismatch("must not be null");
    } else if (value instanceof Struct struct && struct.schema().equals(schema)) {
      return struct;
    }
    Object untyped = value instanceof Struct struct ? fieldsOf(struct, schema) : value;
    return switch (schema.type()) {
      case STRUCT ->
          AvroData.AVRO_TYPE_UNION.equals(schema.name())
              ? coerceUnion(untyped, schema, depth)
              : coerceStruct(
                  ScalarCoercion.requireType(Map.class, untyped, "an object"),
                  schema,
                  budget.enterContainer(depth));
      case ARRAY ->
          coerceArray(
              ScalarCoercion.requireType(List.class, untyped, "an array"),
              schema,
              budget.enterContainer(depth));
      case MAP -> coerceMap(untyped, schema, budget.enterContainer(depth));
      default -> {
        Object scalar = ScalarCoercion.coerce(untyped, schema, options.base64Decimals);
        yield (scalar instanceof byte[] bytes && !options.likeJsonConverter)
            ? ByteBuffer.wrap(bytes)
            : scalar;
      }
    };
  }

  /**
   * The struct's fields by name. A null field that the target schema lacks is left out, because
   * dropping it loses no data.
   */
  private static Map<String, @Nullable Object> fieldsOf(Struct struct, Schema target) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (Field field : struct.schema().fields()) {
      Object value =
          field.schema().isOptional() ? struct.getWithoutDefault(field.name()) : struct.get(field);
      if (value != null
          || target.type() != Schema.Type.STRUCT
          || target.field(field.name()) != null) {
        fields.put(field.name(), value);
      }
    }
    return fields;
  }

  private Struct coerceStruct(Map<?, ?> fields, Schema schema, int depth) {
    Struct struct = new Struct(schema);
    int matchedFields = 0;
    for (Field field : schema.fields()) {
      Object given = fields.get(field.name());
      try {
        if (given != null || fields.containsKey(field.name())) {
          matchedFields++;
          struct.put(field, coerceValue(given, field.schema(), depth));
        } else {
          struct.put(field, defaultForMissingField(field));
        }
      } catch (MisfitException e) {
        throw e.prependFieldToPath(field.name());
      }
    }
    if (matchedFields < fields.size() && !options.ignoreUnknownFields) {
      for (Object name : fields.keySet()) {
        if (!(name instanceof String text) || schema.field(text) == null) {
          throw MisfitException.mismatch("is not a field of the schema")
              .prependFieldToPath(String.valueOf(name));
        }
      }
    }
    return struct;
  }

  private @Nullable Object defaultForMissingField(Field field) {
    budget.countValues(1);
    Supplier<@Nullable Object> avroDefault = defaults.get(field);
    Object value = avroDefault == null ? field.schema().defaultValue() : avroDefault.get();
    if (value == null && !field.schema().isOptional()) {
      throw MisfitException.mismatch("is missing and has no default");
    }
    // Coerce a default that is a Struct to the field's schema. Such a Struct was created with the
    // SchemaBuilder as its schema, and not with the built schema, so Connect would reject it as it
    // is.
    return (value instanceof Struct struct) ? coerceValue(struct, field.schema(), 0) : value;
  }

  private List<@Nullable Object> coerceArray(List<?> items, Schema schema, int depth) {
    List<@Nullable Object> coerced = new ArrayList<>(items.size());
    for (Object item : items) {
      try {
        coerced.add(coerceValue(item, schema.valueSchema(), depth));
      } catch (MisfitException e) {
        throw e.prependIndexToPath(coerced.size());
      }
    }
    return coerced;
  }

  private Map<@Nullable Object, @Nullable Object> coerceMap(
      Object value, Schema schema, int depth) {
    Map<@Nullable Object, @Nullable Object> coerced = new LinkedHashMap<>();
    boolean textKeys =
        schema.keySchema().type() == Schema.Type.STRING && !schema.keySchema().isOptional();
    if (value instanceof List<?> pairs && !textKeys) {
      for (Object item : pairs) {
        if (!(item instanceof List<?> pair) || pair.size() != 2) {
          throw MisfitException.mismatch("expected a [key, value] pair")
              .prependIndexToPath(coerced.size());
        }
        coerceMapEntry(coerced, pair.get(0), pair.get(1), schema, depth);
      }
    } else {
      Map<?, ?> entries = ScalarCoercion.requireType(Map.class, value, "an object");
      entries.forEach((key, entry) -> coerceMapEntry(coerced, key, entry, schema, depth));
    }
    return coerced;
  }

  private void coerceMapEntry(
      Map<@Nullable Object, @Nullable Object> map,
      @Nullable Object key,
      @Nullable Object value,
      Schema schema,
      int depth) {
    try {
      int before = map.size();
      map.put(
          coerceValue(key, schema.keySchema(), depth),
          coerceValue(value, schema.valueSchema(), depth));
      if (map.size() == before) {
        throw MisfitException.mismatch("appears twice");
      }
    } catch (MisfitException e) {
      throw e.prependFieldToPath(String.valueOf(key));
    }
  }

  /**
   * Uses the branch that the value names, as in {@code {"long": 1}}, or else the first branch that
   * fits.
   */
  private Struct coerceUnion(Object value, Schema schema, int depth) {
    List<String> reasons = new ArrayList<>();
    Field named = value instanceof Map<?, ?> tagged ? findTaggedBranch(tagged, schema) : null;
    if (named != null) {
      Struct coerced =
          tryUnionBranch(((Map<?, ?>) value).get(named.name()), named, schema, depth, reasons);
      if (coerced != null) {
        return coerced;
      }
    }
    List<Field> branches = new ArrayList<>(schema.fields());
    branches.sort(Comparator.comparing(branch -> !isPreferredBranch(value, branch.schema())));
    // If unknown fields are ignored, make two passes over the branches, and reject unknown fields
    // in the first pass. A branch that keeps all of the value's fields is better than a branch that
    // drops some.
    Options keepAllFields =
        new Options(options.limits, false, options.base64Decimals, options.likeJsonConverter);
    for (SchemaCoercer coercer :
        options.ignoreUnknownFields
            ? List.of(new SchemaCoercer(keepAllFields, defaults, budget), this)
            : List.of(this)) {
      for (Field branch : branches) {
        Struct coerced = coercer.tryUnionBranch(value, branch, schema, depth, reasons);
        if (coerced != null) {
          return coerced;
        }
      }
    }
    throw MisfitException.mismatch(
        "fits no branch of the union (" + String.join("; ", reasons) + ")");
  }

  private @Nullable Struct tryUnionBranch(
      @Nullable Object value, Field branch, Schema union, int depth, List<String> reasons) {
    try {
      return new Struct(union).put(branch, coerceValue(value, branch.schema(), depth));
    } catch (MisfitException e) {
      if (e.isOverLimit()) {
        throw e;
      }
      String reason = e.prependFieldToPath(branch.name()).getMessage();
      reasons.add(reason.length() > 120 ? reason.substring(0, 120) + "..." : reason);
      return null;
    }
  }

  private static @Nullable Field findTaggedBranch(Map<?, ?> tagged, Schema union) {
    Field named = null;
    for (Map.Entry<?, ?> entry : tagged.entrySet()) {
      Field branch = union.field(String.valueOf(entry.getKey()));
      if (branch == null || (named != null && entry.getValue() != null)) {
        return null;
      }
      named = entry.getValue() == null ? named : branch;
    }
    return named;
  }

  /**
   * Whether to try this branch before the others. For example, 1.0 goes to a double branch before a
   * long branch, and text goes to a string branch before a bytes branch.
   */
  private static boolean isPreferredBranch(Object value, Schema branch) {
    return switch (branch.type()) {
      case INT8, INT16, INT32, INT64 -> value instanceof Long;
      case FLOAT32, FLOAT64, BYTES -> !(value instanceof Long || value instanceof String);
      default -> true;
    };
  }
}
