package io.sidetrack.connect.format.jsonschema;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keywords in which Confluent's converter keeps a Connect schema's details: {@code
 * title}, {@code description} and those that start with {@code connect.}.
 */
final class ConnectAnnotations {
  private static final String TYPE = "connect.type";
  private static final String ENUM_PARAMETER = "io.confluent.connect.json.Enum";

  private static final Map<String, Schema.Type> LOGICAL_TYPES =
      Map.of(
          Decimal.LOGICAL_NAME,
          Schema.Type.BYTES,
          org.apache.kafka.connect.data.Date.LOGICAL_NAME,
          Schema.Type.INT32,
          Time.LOGICAL_NAME,
          Schema.Type.INT32,
          Timestamp.LOGICAL_NAME,
          Schema.Type.INT64);

  private ConnectAnnotations() {}

  static boolean isMap(MergedSchema schema) {
    return "map".equals(schema.first(TYPE, String.class));
  }

  /** A property's position among its Struct's fields, or null if none is given. */
  static @Nullable Long indexOf(List<Subschema> declarations) {
    return declarations.get(0).get("connect.index", Long.class);
  }

  static SchemaBuilder scalarBuilder(MergedSchema schema, JsonKind kind) {
    String declared = schema.first(TYPE, String.class);
    if (kind == JsonKind.BOOLEAN) {
      return SchemaBuilder.bool();
    } else if (kind == JsonKind.STRING) {
      return "bytes".equals(declared) ? SchemaBuilder.bytes() : stringBuilder(schema);
    }
    String logicalName = logicalNameOf(schema);
    if (logicalName != null) {
      return SchemaBuilder.type(LOGICAL_TYPES.get(logicalName));
    } else if (declared == null) {
      return kind == JsonKind.INTEGER ? SchemaBuilder.int64() : SchemaBuilder.float64();
    } else if (!declared.matches("int(8|16|32|64)|float(32|64)|bytes")) {
      throw new DataException("'" + declared + "' is not a " + TYPE + " for a number");
    }
    return SchemaBuilder.type(Schema.Type.valueOf(declared.toUpperCase(Locale.ROOT)));
  }

  private static SchemaBuilder stringBuilder(MergedSchema schema) {
    SchemaBuilder builder = SchemaBuilder.string();
    List<?> symbols = schema.first("enum", List.class);
    // Confluent's converter takes a constant for an enum of one symbol, unless it has a type.
    if (symbols == null && !schema.has("type") && schema.has("const")) {
      symbols = Collections.singletonList(schema.first("const", Object.class));
    }
    if (symbols != null) {
      builder.parameter(ENUM_PARAMETER, "");
      for (Object symbol : symbols) {
        String text = symbol == null ? "<NULL>" : symbol.toString();
        builder.parameter(ENUM_PARAMETER + "." + text, text);
      }
    }
    return builder;
  }

  /**
   * Gives the builder its name, version, documentation and parameters.
   *
   * @param registeredVersion the version that applies unless the schema has its own
   */
  static void applyTo(
      SchemaBuilder builder, MergedSchema schema, @Nullable Integer registeredVersion) {
    String logicalName = logicalNameOf(schema);
    String name = logicalName == null ? schema.first("title", String.class) : logicalName;
    // Connect refuses every value of a schema that has a logical type's name but another base type.
    if (name != null
        && builder.name() == null
        && LOGICAL_TYPES.getOrDefault(name, builder.type()) == builder.type()) {
      builder.name(name);
    }
    Long ownVersion = schema.first("connect.version", Long.class);
    if (ownVersion != null) {
      builder.version(ownVersion.intValue());
    } else if (registeredVersion != null) {
      builder.version(registeredVersion);
    }
    String description = schema.first("description", String.class);
    if (description != null) {
      builder.doc(description);
    }
    Map<?, ?> parameters = schema.first("connect.parameters", Map.class);
    if (parameters != null) {
      parameters.forEach((key, value) -> builder.parameter((String) key, String.valueOf(value)));
    }
  }

  /** Any part may name the logical type, since a {@code $ref} to it may have a title of its own. */
  private static @Nullable String logicalNameOf(MergedSchema schema) {
    return schema
        .all("title", String.class)
        .filter(LOGICAL_TYPES::containsKey)
        .findFirst()
        .orElse(null);
  }
}
