package io.sidetrack.connect.format.config;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The settings of the fallback converter. */
public final class FallbackConverterConfig extends AbstractConfig {
  public static final String FORMATS = "formats";
  public static final String AVRO = "avro";
  public static final String JSON_SCHEMA = "json-schema";
  public static final String JSON_FAIL_INVALID = "json.fail.invalid.schema";
  public static final String JSON_ENVELOPE = "json.envelope";
  public static final String JSON_SCHEMA_SUBJECT = "json.schema.subject";
  public static final String JSON_SCHEMA_FILE = "json.schema.file";
  public static final String JSON_UNKNOWN_FIELDS = "json.unknown.fields";
  public static final String JSON_DECIMAL_FORMAT = "json.decimal.format";
  public static final String AVRO_ALLOW_TRAILING_BYTES = "avro.allow.trailing.bytes";
  public static final String AUTO_REGISTER = "auto.register.schemas";
  public static final String USE_LATEST = "use.latest.version";
  private static final String MAX_DEPTH = "max.depth";
  private static final String MAX_VALUES = "max.values";
  private static final Set<String> BUILT_IN_FORMATS =
      Set.of(AVRO, JSON_SCHEMA, "json", "string", "bytes");

  public static final ConfigDef CONFIG_DEF =
      RegistryConfigKeys.addTo(
          new ConfigDef()
              .define(
                  FORMATS,
                  LIST,
                  "avro,json",
                  ConfigDef.LambdaValidator.with(
                      FallbackConverterConfig::validateFormats,
                      () -> "avro, json-schema, json, string, bytes or aliases"),
                  HIGH,
                  "The formats to try, in order: avro, json-schema, json, string or bytes. The first is also used for writing, which json-schema cannot do. Any other name is an alias: formats.<alias>.type"
                      + " names a Converter class, and the other formats.<alias>.* keys are its settings.")
              .define(
                  JSON_ENVELOPE,
                  STRING,
                  "auto",
                  CaseInsensitiveValidString.in("auto", "always", "never"),
                  MEDIUM,
                  "Whether JSON is in the envelope of Kafka's JsonConverter, {\"schema\":...,\"payload\":...}. With auto, both kinds are read and plain JSON is written.")
              .define(
                  JSON_SCHEMA_SUBJECT,
                  STRING,
                  null,
                  HIGH,
                  "Give plain JSON the latest schema of this subject, and fail a record that does not fit it. The schema is Avro, or may be a JSON Schema if formats has json-schema. ${topic} stands for the record's topic.")
              .define(
                  JSON_SCHEMA_FILE,
                  STRING,
                  null,
                  MEDIUM,
                  "Give plain JSON the Avro schema in this file on the worker, and fail a record that does not fit it.")
              .define(
                  JSON_UNKNOWN_FIELDS,
                  STRING,
                  "fail",
                  CaseInsensitiveValidString.in("fail", "ignore"),
                  MEDIUM,
                  "What to do with a JSON field that the schema lacks: fail the record, or ignore the field.")
              .define(
                  JSON_DECIMAL_FORMAT,
                  STRING,
                  "numeric",
                  CaseInsensitiveValidString.in("numeric", "base64"),
                  LOW,
                  "How to read a string in a decimal field of plain JSON: as digits, or as the base64 that Kafka's JsonConverter writes by default.")
              .define(
                  JSON_FAIL_INVALID,
                  BOOLEAN,
                  true,
                  MEDIUM,
                  "Fail a record that breaks a constraint of its JSON Schema, such as minimum or pattern. With false, a record fails only if its Connect schema cannot hold it.")
              .define(
                  AVRO_ALLOW_TRAILING_BYTES,
                  BOOLEAN,
                  false,
                  LOW,
                  "Ignore bytes after an Avro value, as Confluent's converter does.")
              .define(
                  MAX_DEPTH,
                  INT,
                  DecodingLimits.DEFAULT.maxDepth(),
                  Range.between(1, 500),
                  LOW,
                  "The deepest nesting of records, arrays and maps in one key or value.")
              .define(
                  MAX_VALUES,
                  INT,
                  DecodingLimits.DEFAULT.maxValues(),
                  Range.atLeast(1),
                  LOW,
                  "The most fields, items and entries in one key or value.")
              .define(
                  AUTO_REGISTER,
                  BOOLEAN,
                  true,
                  LOW,
                  "When writing Avro, register a schema that the topic's subject lacks.")
              .define(
                  USE_LATEST,
                  BOOLEAN,
                  false,
                  LOW,
                  "Read and write Avro under the latest schema of the topic's subject, and register nothing."));

  public FallbackConverterConfig(Map<String, ?> settings) {
    // The last argument turns off logging of the settings, because a registry URL may hold a
    // password.
    super(CONFIG_DEF, withUnprefixedRegistryKeys(settings), false);
  }

  /**
   * Lets any setting also be given with {@code schema.registry.} before its name. If both forms are
   * set, the one without the prefix wins.
   */
  private static Map<String, Object> withUnprefixedRegistryKeys(Map<String, ?> settings) {
    Map<String, Object> merged = new HashMap<>(settings);
    for (String name : CONFIG_DEF.names()) {
      Object prefixed = settings.get(RegistryConfigKeys.PREFIX + name);
      if (prefixed != null) {
        merged.putIfAbsent(name, prefixed);
      }
    }
    return merged;
  }

  private static void validateFormats(String key, @Nullable Object value) {
    List<String> names =
        normalizeFormatNames(value == null ? List.of() : (List<?>) value, name -> false);
    if (names.isEmpty() || Set.copyOf(names).size() < names.size()) {
      throw new ConfigException(key, value, "list at least one format, and each only once");
    }
    for (int i = 0; i < names.size() - 1; i++) {
      if (names.get(i).equals("bytes")
          || (names.get(i).equals("string") && !names.get(i + 1).equals("bytes"))) {
        throw new ConfigException(
            key,
            value,
            names.get(i)
                + "  accepts almost any record, so the formats after it would not be tried; put it last");
      }
    }
  }

  private static List<String> normalizeFormatNames(List<?> formats, Predicate<String> isAlias) {
    return formats.stream()
        .map(String::valueOf)
        .filter(name -> !name.isEmpty())
        .map(
            name ->
                BUILT_IN_FORMATS.contains(name.toLowerCase(Locale.ROOT)) && !isAlias.test(name)
                    ? name.toLowerCase(Locale.ROOT)
                    : name)
        .toList();
  }

  public List<String> formats() {
    return normalizeFormatNames(getList(FORMATS), this::isJsonSchemaAlias);
  }

  /** Whether {@code formats} has this name, and it stands for the built-in format. */
  public boolean hasBuiltInFormat(String name) {
    return formats().contains(name) && !isJsonSchemaAlias(name);
  }

  /** Configs that are older than the built-in {@code json-schema} may use its name as an alias. */
  private boolean isJsonSchemaAlias(String name) {
    return name.equalsIgnoreCase(JSON_SCHEMA)
        && originals().containsKey(FORMATS + "." + name + ".type");
  }

  public DecodingLimits limits() {
    return new DecodingLimits(getInt(MAX_DEPTH), getInt(MAX_VALUES));
  }

  /** How JSON without an envelope is coerced to a schema. */
  public SchemaCoercer.Options plainJsonOptions() {
    return new SchemaCoercer.Options(
        limits(),
        ignoresUnknownFields(),
        isSetTo(JSON_DECIMAL_FORMAT, "base64"),
        /* likeJsonConverter= */ false);
  }

  /** How the payload of an envelope is coerced to the envelope's schema. */
  public SchemaCoercer.Options envelopeOptions() {
    return new SchemaCoercer.Options(
        limits(),
        ignoresUnknownFields(),
        /* base64Decimals= */ true,
        /* likeJsonConverter= */ true);
  }

  private boolean ignoresUnknownFields() {
    return isSetTo(JSON_UNKNOWN_FIELDS, "ignore");
  }

  public boolean isSetTo(String key, String choice) {
    return choice.equalsIgnoreCase(getString(key));
  }

  /** The value of a string or password setting, or null if it is unset or blank. */
  public @Nullable String textOrNull(String key) {
    Object value = get(key);
    String text = value instanceof Password password ? password.value() : (String) value;
    return (text == null || text.isBlank()) ? null : text;
  }

  public String requireText(String key, String because) {
    String text = textOrNull(key);
    if (text == null) {
      throw new ConfigException("Set " + key + ", because " + because);
    }
    return text;
  }
}
