package io.sidetrack.connect.format.registry;

import io.sidetrack.connect.format.config.FallbackConverterConfig;
import org.jspecify.annotations.Nullable;

/** The types of registered schema that a built-in format reads, named as the registry does. */
public enum SchemaType {
  AVRO(FallbackConverterConfig.AVRO, "Avro"),
  JSON(FallbackConverterConfig.JSON_SCHEMA, "JSON Schema");

  /** The name in the {@code formats} setting. */
  final String format;

  final String displayName;

  SchemaType(String format, String displayName) {
    this.format = format;
    this.displayName = displayName;
  }

  /** The type with this {@code schemaType}, or null for any other, such as PROTOBUF. */
  static @Nullable SchemaType named(String name) {
    for (SchemaType type : values()) {
      if (type.name().equals(name)) {
        return type;
      }
    }
    return null;
  }
}
