package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.avro.AvroFormat;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.config.RegistryConfigKeys;
import io.sidetrack.connect.format.json.JsonEnvelopeCodec;
import io.sidetrack.connect.format.json.JsonPayloadReader;
import io.sidetrack.connect.format.json.JsonPayloadWriter;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.schema.InferredSchemas;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import io.sidetrack.connect.util.KafkaHeaders;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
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
  private final FallbackConverterConfig settings;
  private final boolean isKey;
  private final Charset charset;
  private final FormatChain asWrittenChain;

  /** The connector's converter, if it is one that a built-in format is known to match. */
  private final @Nullable KnownConverter known;

  private final @Nullable KafkaJsonReader kafkaJson;
  private @Nullable SchemaCache schemaCache;
  private @Nullable FormatChain connectorChain;

  private RecordCodec(Map<String, ?> config, boolean isKey, @Nullable KnownConverter known) {
    this.settings = new FallbackConverterConfig(config);
    this.isKey = isKey;
    this.known = known;
    charset = known == null ? StandardCharsets.UTF_8 : known.charset(config);
    kafkaJson = known == KnownConverter.JSON ? new KafkaJsonReader(config, isKey) : null;
    schemaCache = FormatChain.createSchemaCacheIfNeeded(settings, isKey);
    asWrittenChain = new FormatChain(settings, isKey, schemaCache, ReadMode.AS_WRITTEN, charset);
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
    return new RecordCodec(settings, isKey, null);
  }

  /**
   * Creates a codec from any converter's class name and settings. The JSON, String, ByteArray, Avro
   * and JSON Schema converters, except Apicurio's, are replaced by built-in formats. Any other
   * converter must be on this process's class path.
   */
  public static RecordCodec forConverter(
      String converterClass, Map<String, ?> config, boolean isKey) {
    KnownConverter known = KnownConverter.resembling(converterClass);
    Map<String, Object> settings = new HashMap<>(config);
    if (known != null) {
      return new RecordCodec(
          known.toFallbackSettings(config), isKey, known.isNamedBy(converterClass) ? known : null);
    } else if (!KnownConverter.simpleName(converterClass).equals("FallbackConverter")) {
      config.forEach((key, value) -> settings.put("formats.converter." + key, value));
      settings.putAll(
          Map.of(
              FallbackConverterConfig.FORMATS,
              "converter",
              "formats.converter.type",
              converterClass));
    }
    return new RecordCodec(settings, isKey, null);
  }

  /**
   * Whether {@link #forConverter} replaces this class only because it is named like a known
   * converter. It may then read other bytes than the built-in format does.
   */
  public static boolean isLookalike(String converterClass) {
    KnownConverter known = KnownConverter.resembling(converterClass);
    return known != null && !known.isNamedBy(converterClass);
  }

  /**
   * Decodes a key or value. Pass the record's original topic, because the subject's name is derived
   * from it.
   */
  public DecodedData decode(String topic, Headers headers, byte @Nullable [] bytes) {
    return asWrittenChain.read(topic, headers, bytes);
  }

  /**
   * The value that the sink would get from the connector's converter. Plain JSON is coerced to the
   * configured schema, unless {@link #missingSchemaFile} names it.
   *
   * @throws DataException if the converter would refuse the bytes
   */
  public @Nullable Object readAsConnector(String topic, Headers headers, byte @Nullable [] bytes) {
    if (bytes == null || known == KnownConverter.STRING) {
      return bytes == null ? null : new String(bytes, charset);
    }
    return kafkaJson == null
        ? connectorChain().read(topic, headers, bytes).value()
        : kafkaJson.read(topic, bytes);
  }

  /**
   * Throws unless the connector's converter could read these bytes and lose nothing of them. That
   * is stricter than {@link #readAsConnector}: JsonConverter drops a field that the envelope's
   * schema lacks, and reads text in a number's field as 0.
   */
  public void requireReadableByConnector(String topic, Headers headers, byte @Nullable [] bytes) {
    connectorChain().read(topic, headers, bytes);
    if (kafkaJson != null && bytes != null) {
      kafkaJson.read(topic, bytes);
    }
  }

  /** Why the connector refuses data that {@link #decode} accepts; null if no reason is known. */
  public @Nullable String missingEnvelope(DecodedData decoded) {
    return requiresEnvelope() && decoded.format().equals("json") && !decoded.enveloped()
        ? KafkaJsonReader.NO_ENVELOPE
        : null;
  }

  public boolean requiresEnvelope() {
    return kafkaJson == null
        ? settings.isSetTo(FallbackConverterConfig.JSON_ENVELOPE, "always")
        : kafkaJson.requiresEnvelope();
  }

  /** The file that {@code json.schema.file} names, if it is not on this machine. */
  public @Nullable String missingSchemaFile() {
    String file = settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_FILE);
    return file != null && !Files.exists(Path.of(file)) ? file : null;
  }

  /** Whether the converter may take text that is not JSON. */
  public boolean readsText() {
    return !Set.of("json", FallbackConverterConfig.AVRO, FallbackConverterConfig.JSON_SCHEMA)
        .containsAll(settings.formats());
  }

  /** Whether the converter takes JSON that has no schema id. */
  public boolean readsPlainJson() {
    return settings.formats().contains("json");
  }

  public boolean readsOnlyAvro() {
    return settings.formats().equals(List.of(FallbackConverterConfig.AVRO));
  }

  /** Whether the converter would take this JSON for an envelope of schema and payload. */
  public boolean isEnvelope(String json) {
    return !settings.isSetTo(FallbackConverterConfig.JSON_ENVELOPE, "never")
        && JsonEnvelopeCodec.isEnvelope(parse(json));
  }

  /**
   * Encodes corrected data in the same form as {@code original}. JSON keeps its envelope or stays
   * plain, except that data with a schema gets an envelope if the converter needs one. Avro and
   * JSON Schema keep the schema id, in the payload or in the header, so the record's headers stay
   * valid for the result.
   */
  public byte @Nullable [] encode(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    // Copy the headers: formats may add or remove headers when they write, and the caller's headers
    // may be read-only.
    Headers copy = KafkaHeaders.copyOf(headers);
    DecodedData form =
        kafkaJson != null && requiresEnvelope() && data.schema() != null
            ? new DecodedData(data, "json", null, true)
            : original;
    // The Avro format would register a schema for data that has no original to take one from.
    boolean isNewAvro =
        original.format().equals("null")
            && settings.formats().get(0).equals(FallbackConverterConfig.AVRO);
    byte[] bytes =
        isNewAvro
            ? encodeUnderTopicsSubject(topic, copy, data)
            : asWrittenChain.writeLikeOriginal(topic, copy, form, data);
    connectorChain().read(topic, headers, bytes);
    return bytes;
  }

  /** Puts plain JSON in an envelope, with the types that a repair rule would give its fields. */
  public byte[] inInferredEnvelope(String json) {
    Object value = parse(json);
    Schema schema = InferredSchemas.of(value);
    return new JsonEnvelopeCodec().writeEnvelopeAround(schema, json);
  }

  /** Encodes text as the converter expects it. */
  public byte[] encodeText(String text) {
    return new EncodedStringFormat(charset)
        .write("", KafkaHeaders.empty(), new SchemaAndValue(null, text));
  }

  /** Encodes JSON as Avro, under the latest schema of the topic's subject. */
  public byte @Nullable [] encodeJsonAsAvro(String topic, Headers headers, String json) {
    return encodeUnderTopicsSubject(topic, headers, new SchemaAndValue(null, parse(json)));
  }

  private byte @Nullable [] encodeUnderTopicsSubject(
      String topic, Headers headers, SchemaAndValue data) {
    String subject = schemaCache().subjectOf(topic);
    try {
      return encodeAsAvro(subject, headers, data);
    } catch (RegistryUnavailableException e) {
      // No setting names this subject, so its absence is not an outage that someone will mend.
      if (e.code().equals("404")) {
        throw new DataException(
            "The converter reads Avro, and the registry has no subject "
                + subject
                + " to write it under",
            e);
      }
      throw e;
    }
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
   * An envelope carries its own schema, so that schema gains any field that the edit adds.
   */
  public SchemaAndValue fromJson(DecodedData original, String json) {
    Object value = parse(json);
    Schema schema = original.data().schema();
    if (schema == null || value == null) {
      return new SchemaAndValue(schema, value);
    }
    if (original.enveloped()) {
      schema = InferredSchemas.withFieldsOf(value, schema);
    }
    SchemaCoercer.Options strict = SchemaCoercer.Options.strict(settings.limits());
    return new SchemaAndValue(schema, SchemaCoercer.coerce(value, schema, strict, Map.of()));
  }

  private @Nullable Object parse(String json) {
    return JsonPayloadReader.read(
        json.getBytes(StandardCharsets.UTF_8), settings.limits(), /* exactFractions= */ true);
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
      ReadMode mode = missingSchemaFile() == null ? ReadMode.AS_CONFIGURED : ReadMode.AS_WRITTEN;
      connectorChain = new FormatChain(settings, isKey, schemaCache, mode, charset);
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
