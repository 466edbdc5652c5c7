package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.config.FallbackConverterConfig;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The converters whose records the tools decode and encode with a built-in format. */
enum KnownConverter {
  JSON("org.apache.kafka.connect.json.JsonConverter", "json"),
  STRING("org.apache.kafka.connect.storage.StringConverter", "string"),
  BYTE_ARRAY("org.apache.kafka.connect.converters.ByteArrayConverter", "bytes"),
  AVRO("io.confluent.connect.avro.AvroConverter", FallbackConverterConfig.AVRO),
  JSON_SCHEMA("io.confluent.connect.json.JsonSchemaConverter", FallbackConverterConfig.JSON_SCHEMA);

  private static final String ENCODING = "converter.encoding";

  private final String className;
  private final String format;

  KnownConverter(String className, String format) {
    this.className = className;
    this.format = format;
  }

  /**
   * The converter with this simple name or alias, whatever its package. Apicurio's converters have
   * the same simple names and another framing, so they are not known.
   */
  static @Nullable KnownConverter resembling(String converterClass) {
    for (KnownConverter known : values()) {
      if (simpleName(known.className).equals(simpleName(converterClass))
          && !converterClass.startsWith("io.apicurio")) {
        return known;
      }
    }
    return null;
  }

  /** The class's name without its package. A worker's alias may leave out "Converter". */
  static String simpleName(String converterClass) {
    String name = converterClass.substring(converterClass.lastIndexOf('.') + 1);
    return name.endsWith("Converter") ? name : name + "Converter";
  }

  /** Whether the name means this very converter, and not another maker's of the same name. */
  boolean isNamedBy(String converterClass) {
    return converterClass.equals(className) || !converterClass.contains(".");
  }

  /** The settings of the fallback converter that match this converter's. */
  Map<String, Object> toFallbackSettings(Map<String, ?> config) {
    Map<String, Object> settings = new HashMap<>(config);
    settings.put(FallbackConverterConfig.FORMATS, format);
    // Confluent's converters check no constraints unless they are told to, and ignore extra bytes.
    settings.putIfAbsent(FallbackConverterConfig.AVRO_ALLOW_TRAILING_BYTES, "true");
    settings.putIfAbsent(FallbackConverterConfig.JSON_FAIL_INVALID, "false");
    if (!KafkaJsonReader.expectsEnvelope(config)) {
      settings.put(FallbackConverterConfig.JSON_ENVELOPE, "never");
    }
    return settings;
  }

  /** The encoding of text, which only StringConverter lets a user choose. */
  Charset charset(Map<String, ?> config) {
    Object name = this == STRING ? config.get(ENCODING) : null;
    try {
      return name == null ? StandardCharsets.UTF_8 : Charset.forName(name.toString().strip());
    } catch (IllegalArgumentException e) {
      throw new ConfigException(ENCODING, name, "Java has no such encoding");
    }
  }
}
