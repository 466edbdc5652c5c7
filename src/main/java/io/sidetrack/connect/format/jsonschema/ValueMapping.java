package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Converts the JSON at one place in a schema to Connect data. There is one subclass for each kind
 * of Connect schema. A mapping does not change once {@link JsonSchemaMapper} has returned it.
 */
abstract class ValueMapping {
  /** Long text counts as several values, since a union's branches may each scan it again. */
  private static final int CHARS_PER_VALUE = 256;

  /** How decimals, dates and times are written in JSON. */
  enum Notation {
    /** As in a record: times are numbers, and a decimal may be base64. */
    SERIALIZED,
    /** As a person writes them. */
    READABLE
  }

  /**
   * What every kind of mapping has.
   *
   * @param builder the Connect schema, to which a default or fields may still be added
   * @param nullable whether the JSON may be null. An optional Connect schema does not imply that,
   *     because a property may be allowed to be absent and not to be null.
   * @param jsonDefault the schema's {@code default}, as parsed
   */
  record Basis(
      SchemaBuilder builder,
      boolean nullable,
      Constraints constraints,
      @Nullable Object jsonDefault) {}

  private final Basis basis;
  private Schema schema;
  private boolean finished;
  private boolean recursive;
  private long size = 1;

  ValueMapping(Basis basis) {
    this.basis = basis;
    schema = basis.builder;
  }

  /** Converts JSON that is not null, and checks only its type and what it contains. */
  abstract Object convert(Object json, Conversion conversion, int depth);

  /** Does the work of {@link #rewrite} for JSON that is not null. */
  abstract Object rewriteContent(Object json, Notation target, Conversion conversion, int depth);

  abstract List<ValueMapping> children();

  /** The value to which the constraints apply. */
  Object constrainedValue(Object json, Object converted) {
    return json;
  }

  final Schema schema() {
    return schema;
  }

  /** How many Connect schemas a sink meets when it walks this one. */
  final long size() {
    return size;
  }

  /** Notes a further use of this mapping. If it is not finished, the use is inside it. */
  final ValueMapping reused() {
    recursive |= !finished;
    return this;
  }

  /** Completes the Connect schema, once all children are known. */
  final void finish() {
    size += children().stream().mapToLong(ValueMapping::size).sum();
    if (!holdsStructs()) {
      Object defaultValue =
          convertDefault(Conversion.ofFramedJson(DecodingLimits.DEFAULT, false), 0);
      if (defaultValue != null) {
        basis.builder.defaultValue(defaultValue);
      }
    }
    // A schema that contains itself stays a builder. A builder's equals and hashCode go by
    // identity, where those of a built schema would recurse without end.
    schema = recursive ? basis.builder : basis.builder.build();
    finished = true;
  }

  /** A default that holds a Struct is kept out of the Connect schema, where it breaks equals. */
  private boolean holdsStructs() {
    return schema.type() == Schema.Type.STRUCT
        || children().stream().anyMatch(ValueMapping::holdsStructs);
  }

  /** Returns the Connect data, or throws a {@link MisfitException} with the path to the fault. */
  final @Nullable Object toConnect(@Nullable Object json, Conversion conversion, int depth) {
    conversion
        .budget()
        .countValues(1L + (json instanceof String text ? text.length() / CHARS_PER_VALUE : 0));
    if (json == null) {
      return convertNull(conversion, depth);
    }
    Object converted = convert(json, conversion, depth);
    if (conversion.checksConstraints()) {
      basis.constraints.check(constrainedValue(json, converted), conversion.budget());
    }
    return converted;
  }

  private @Nullable Object convertNull(Conversion conversion, int depth) {
    if (basis.nullable) {
      return null;
    }
    Object substitute = conversion.checksConstraints() ? null : convertDefault(conversion, depth);
    if (substitute == null && (conversion.checksConstraints() || !schema.isOptional())) {
      throw MisfitException.mismatch("must not be null");
    }
    return substitute;
  }

  /** The value of a property that the JSON lacks. */
  final @Nullable Object valueIfAbsent(Conversion conversion, int depth) {
    conversion.budget().countValues(1);
    Object value = convertDefault(conversion, depth);
    if (value == null && !schema.isOptional()) {
      throw MisfitException.mismatch("is missing and has no default");
    }
    return value;
  }

  /** Converts the default each time, so that records never share a mutable value. */
  private @Nullable Object convertDefault(Conversion conversion, int depth) {
    try {
      return basis.jsonDefault == null
          ? null
          : convert(basis.jsonDefault, conversion.forDefault(), depth);
    } catch (MisfitException e) {
      if (e.isOverLimit()) {
        throw e;
      }
      // JSON Schema does not require a default to fit, and one that does not fit counts as none.
      return null;
    }
  }

  /**
   * Returns a copy of the JSON with its decimals, dates and times in another notation. Whatever the
   * schema does not describe is left as it is.
   */
  final @Nullable Object rewrite(
      @Nullable Object json, Notation target, Conversion conversion, int depth) {
    conversion.budget().countValues(1);
    return json == null ? null : rewriteContent(json, target, conversion, depth);
  }

  /** Rewrites each property of an object for which {@code mappingOf} has a mapping. */
  static Object rewriteProperties(
      Object json,
      Function<Object, @Nullable ValueMapping> mappingOf,
      Notation target,
      Conversion conversion,
      int depth) {
    if (!(json instanceof Map<?, ?> object)) {
      return json;
    }
    int innerDepth = conversion.budget().enterContainer(depth);
    Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
    for (Map.Entry<?, ?> entry : object.entrySet()) {
      ValueMapping mapping = mappingOf.apply(entry.getKey());
      Object value = entry.getValue();
      try {
        copy.put(
            entry.getKey(),
            mapping == null ? value : mapping.rewrite(value, target, conversion, innerDepth));
      } catch (MisfitException e) {
        throw e.prependFieldToPath(String.valueOf(entry.getKey()));
      }
    }
    return copy;
  }
}
