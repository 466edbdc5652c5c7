package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.avro.AvroFormat;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import io.sidetrack.connect.format.json.JsonPayloadReader;
import io.sidetrack.connect.format.json.JsonPayloadWriter;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import io.sidetrack.connect.util.KafkaHeaders;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/**
 * Decodes, displays and re-encodes keys or values outside a converter, for the CLI, the console and
 * the reprocessor. The built-in formats are safe to share between threads, and re-encoding with
 * them never writes to the registry.
 *
 * <p>JSON with no envelope is decoded as it was written: it is not coerced to a schema, and numbers
 * keep every digit. So a record that does not fit the connector's schema can still be shown and
 * corrected, and a correction changes only the fields that it names. The result is checked against
 * the schema when it is encoded.
 *
 * <p>A fault in the record or in the correction throws a {@code DataException} with a one-line
 * message. An outage throws a {@link RegistryUnavailableException}.
 */
public final class RecordCodec implements AutoCloseable {
  private static final Map<String, String> FORMAT_BY_CONVERTER =
      Map.of(
          "JsonConverter",
          "json",
          "StringConverter",
          "string",
          "ByteArrayConverter",
          "bytes",
          "AvroConverter",
          FallbackConverterConfig.AVRO,
          "JsonSchemaConverter",
          FallbackConverterConfig.JSON_SCHEMA);

  private final FallbackConverterConfig settings;
  private final boolean isKey;
  private final FormatChain asWrittenChain;
  private @Nullable SchemaCache schemaCache;
  private @Nullable FormatChain connectorChain;

  private RecordCodec(Map<String, ?> config, boolean isKey) {
    this.settings = new FallbackConverterConfig(config);
    this.isKey = isKey;
    schemaCache = FormatChain.createSchemaCacheIfNeeded(settings, isKey);
    asWrittenChain = new FormatChain(settings, isKey, schemaCache, ReadMode.AS_WRITTEN);
  }

  /**
   * Creates a codec from the fallback converter's settings. If {@code formats} is unset, the codec
   * tries Avro and JSON Schema (if a registry URL is set), then JSON, text and bytes.
   */
  public static RecordCodec of(Map<String, ?> config, boolean isKey) {
    Map<String, Object> settings = new HashMap<>(config);
    settings.putIfAbsent(
        FallbackConverterConfig.FORMATS,
        (config.containsKey(RegistryConfigKeys.URL) ? "avro,json-schema," : "")
            + "json,string,bytes");
    return new RecordCodec(settings, isKey);
  }

  /**
   * Creates a codec from any converter's class name and settings. The JSON, String, ByteArray, Avro
   * and JSON Schema converters, except Apicurio's, are replaced by built-in formats. Any other
   * converter must be on this process's class path.
   */
  public static RecordCodec forConverter(
      String converterClass, Map<String, ?> config, boolean isKey) {
    String name = converterClass.substring(converterClass.lastIndexOf('.') + 1);
    name = name.endsWith("Converter") ? name : name + "Converter";
    Map<String, Object> settings = new HashMap<>(config);
    if (FORMAT_BY_CONVERTER.containsKey(name) && !converterClass.startsWith("io.apicurio")) {
      settings.put(FallbackConverterConfig.FORMATS, FORMAT_BY_CONVERTER.get(name));
      // Confluent's converter checks no constraints unless it is told to.
      settings.putIfAbsent(FallbackConverterConfig.JSON_FAIL_INVALID, "false");
      if (String.valueOf(config.get("schemas.enable")).equalsIgnoreCase("false")) {
        settings.put(FallbackConverterConfig.JSON_ENVELOPE, "never");
      }
    } else if (!name.equals("FallbackConverter")) {
      config.forEach((key, value) -> settings.put("formats.converter." + key, value));
      settings.putAll(
          Map.of(
              FallbackConverterConfig.FORMATS,
              "converter",
              "formats.converter.type",
              converterClass));
    }
    return new RecordCodec(settings, isKey);
  }

  /**
   * Decodes a key or value. Pass the record's original topic, because the subject's name is derived
   * from it.
   */
  public DecodedData decode(String topic, Headers headers, byte @Nullable [] bytes) {
    return asWrittenChain.read(topic, headers, bytes);
  }

  /**
   * Throws unless the connector's converter could read these bytes. That includes coercing plain
   * JSON to the configured schema, unless the schema is in a file that is not on this machine.
   */
  public void requireReadableByConnector(String topic, Headers headers, byte @Nullable [] bytes) {
    connectorChain().read(topic, headers, bytes);
  }

  /**
   * Encodes corrected data in the same form as {@code original}. JSON keeps its envelope or stays
   * plain. Avro and JSON Schema keep the schema id, in the payload or in the header, so the
   * record's headers stay valid for the result.
   */
  public byte @Nullable [] encode(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    // Copy the headers: formats may add or remove headers when they write, and the caller's headers
    // may be read-only.
    Headers copy = KafkaHeaders.copyOf(headers);
    byte[] bytes = asWrittenChain.writeLikeOriginal(topic, copy, original, data);
    requireReadableByConnector(topic, headers, bytes);
    return bytes;
  }

  /** Encodes as Avro under the subject's latest schema, and removes any stale schema id header. */
  public byte @Nullable [] encodeAsAvro(String subject, Headers headers, SchemaAndValue data) {
    if (data.value() == null) {
      return null;
    }
    byte[] bytes =
        AvroFormat.writeAsLatest(schemaCache(), subject, data, settings.plainJsonOptions());
    headers.remove(SchemaId.headerName(isKey));
    return bytes;
  }

  /**
   * JSON for display and editing: decimals are exact, times are in ISO 8601, and bytes are in
   * base64.
   */
  public static String toJson(SchemaAndValue data) {
    return new String(
        JsonPayloadWriter.write(data, JsonPayloadWriter.Style.READABLE), StandardCharsets.UTF_8);
  }

  /**
   * Parses an edited result of {@link #toJson}, and coerces it to the schema of {@code original}.
   */
  public SchemaAndValue fromJson(DecodedData original, String json) {
    Object value =
        JsonPayloadReader.read(
            json.getBytes(StandardCharsets.UTF_8), settings.limits(), /* exactFractions= */ true);
    Schema schema = original.data().schema();
    if (schema == null || value == null) {
      return new SchemaAndValue(schema, value);
    }
    SchemaCoercer.Options strict = SchemaCoercer.Options.strict(settings.limits());
    return new SchemaAndValue(schema, SchemaCoercer.coerce(value, schema, strict, Map.of()));
  }

  private synchronized SchemaCache schemaCache() {
    if (schemaCache == null) {
      schemaCache = FormatChain.createSchemaCache(settings, isKey, "writing Avro");
    }
    return schemaCache;
  }

  /**
   * Returns the chain that reads as the connector's converter does. If the file that {@code
   * json.schema.file} names is not on this machine, the chain reads in {@link ReadMode#AS_WRITTEN}
   * mode instead. JSON is then checked against that schema only when the connector delivers the
   * record.
   */
  private synchronized FormatChain connectorChain() {
    if (connectorChain == null) {
      String file = settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_FILE);
      boolean fileIsMissing = file != null && !Files.exists(Path.of(file));
      connectorChain =
          new FormatChain(
              settings,
              isKey,
              schemaCache,
              fileIsMissing ? ReadMode.AS_WRITTEN : ReadMode.AS_CONFIGURED);
    }
    return connectorChain;
  }

  @Override
  public synchronized void close() {
    asWrittenChain.close();
    if (connectorChain != null) {
      connectorChain.close();
    }
  }
}
