package io.sidetrack.connect.format.json;

import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code json} format. JSON in the envelope of Kafka's JsonConverter takes the envelope's
 * schema. Plain JSON is coerced to the schema that {@code json.schema.subject} or {@code
 * json.schema.file} names, and is schemaless if neither is set.
 */
public final class JsonFormat implements PayloadFormat {
  private static final Logger LOG = LoggerFactory.getLogger(JsonFormat.class);
  private static final Refusal NOT_JSON = Refusal.unknownFormat("does not look like JSON");

  /**
   * When a record does not fit the subject's cached latest schema, that schema is fetched again if
   * it has been cached for at least this long.
   */
  private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final JsonEnvelopeCodec envelopes = new JsonEnvelopeCodec();
  private final BoundedCache<String, String> subjectsByTopic = new BoundedCache<>(10_000);
  private final boolean mayHaveEnvelope;
  private final boolean mustHaveEnvelope;
  private final boolean asWritten;
  private final SchemaCoercer.Options plainOptions;
  private final SchemaCoercer.Options envelopeOptions;
  private final @Nullable FileSchema fileSchema;
  private final @Nullable String subjectTemplate;
  private final @Nullable SchemaCache schemaCache;

  public JsonFormat(
      FallbackConverterConfig settings, @Nullable SchemaCache schemaCache, ReadMode mode) {
    this.schemaCache = schemaCache;
    asWritten = mode == ReadMode.AS_WRITTEN;
    mayHaveEnvelope = !settings.isSetTo(FallbackConverterConfig.JSON_ENVELOPE, "never");
    mustHaveEnvelope = settings.isSetTo(FallbackConverterConfig.JSON_ENVELOPE, "always");
    plainOptions = settings.plainJsonOptions();
    envelopeOptions = settings.envelopeOptions();
    subjectTemplate =
        asWritten ? null : settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_SUBJECT);
    String file = asWritten ? null : settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_FILE);
    if (subjectTemplate != null && file != null) {
      throw new ConfigException(
          "Set only one of "
              + FallbackConverterConfig.JSON_SCHEMA_SUBJECT
              + " and "
              + FallbackConverterConfig.JSON_SCHEMA_FILE);
    }
    fileSchema = file == null ? null : new FileSchema(file, schemaCache);
  }

  @Override
  public ReadResult read(String topic, Headers headers, byte[] bytes) {
    if (!JsonPayloadReader.looksLikeJson(bytes)) {
      return NOT_JSON;
    }
    JsonEnvelopeCodec.Prefix prefix = envelopes.findKnownPrefix(bytes);
    if (prefix == null) {
      return readWholeDocument(topic, bytes);
    }
    Object payload;
    try {
      payload =
          JsonPayloadReader.read(
              bytes,
              prefix.bytes().length,
              bytes.length - 1,
              plainOptions.limits(),
              /* exactFractions= */ true);
    } catch (MisfitException e) {
      // The text after the known prefix was not one valid JSON value, so parse the whole document
      // instead. The document may still be valid, with more fields after the payload. If it is
      // invalid, the error's line and column must count from the start of the document.
      return readWholeDocument(topic, bytes);
    }
    return decodeEnvelopePayload(payload, prefix.schema());
  }

  private ReadResult readWholeDocument(String topic, byte[] bytes) {
    // How to parse numbers such as 1.10 depends on whether the data has a schema: coercion to a
    // schema needs the exact digits, while schemaless data needs doubles. An envelope's schema is
    // known only after parsing, so guess from the first bytes whether there is a schema, and parse
    // again if the guess was wrong.
    boolean alwaysExact = asWritten || subjectTemplate != null || fileSchema != null;
    boolean exactFractions = alwaysExact || JsonEnvelopeCodec.startsLikeEnvelope(bytes);
    Object json = JsonPayloadReader.read(bytes, plainOptions.limits(), exactFractions);
    boolean isEnvelope = mayHaveEnvelope && JsonEnvelopeCodec.isEnvelope(json);
    if (mustHaveEnvelope && !isEnvelope) {
      return new Refusal(
          "malformed",
          "has no envelope, and " + FallbackConverterConfig.JSON_ENVELOPE + " is always");
    }
    Object schemaJson = isEnvelope ? envelopeField(json, "schema") : null;
    if (!alwaysExact && exactFractions != (schemaJson != null)) {
      json = JsonPayloadReader.read(bytes, plainOptions.limits(), !exactFractions);
    }
    Object payload = isEnvelope ? envelopeField(json, "payload") : json;
    if (schemaJson == null) {
      return new DecodedData(coerceToConfiguredSchema(topic, payload), "json", null, isEnvelope);
    }
    Schema schema = envelopes.toConnectSchema(schemaJson);
    envelopes.rememberPrefix(bytes, schema);
    return decodeEnvelopePayload(payload, schema);
  }

  private DecodedData decodeEnvelopePayload(@Nullable Object payload, Schema schema) {
    return new DecodedData(
        new SchemaAndValue(
            schema, SchemaCoercer.coerce(payload, schema, envelopeOptions, Map.of())),
        "json",
        null,
        true);
  }

  private static @Nullable Object envelopeField(@Nullable Object envelope, String name) {
    return envelope instanceof Map<?, ?> map ? map.get(name) : null;
  }

  private SchemaAndValue coerceToConfiguredSchema(String topic, @Nullable Object json) {
    if (fileSchema != null) {
      return fileSchema.forTopic(topic).coerce(json, plainOptions);
    } else if (subjectTemplate == null || schemaCache == null) {
      return new SchemaAndValue(null, json);
    }
    String subject = subjectsByTopic.get(topic);
    if (subject == null) {
      subject = subjectTemplate.replace("${topic}", topic);
      subjectsByTopic.put(topic, subject);
    }
    SchemaCache.LatestSchema latest = schemaCache.latestSchema(subject);
    try {
      return latest.schema().coerce(json, plainOptions);
    } catch (MisfitException e) {
      // Refresh the subject's latest schema, and try again if it has changed. The producer may be
      // using a version that was registered after the cached schema was fetched.
      SchemaCache.LatestSchema fresh = schemaCache.latestSchema(subject, RECHECK_NANOS);
      if (fresh.refreshFailure() != null) {
        LOG.debug(
            "JSON in topic {} does not fit schema {}, and the registry cannot tell whether that is still the latest, which counts as an outage",
            topic,
            latest.id());
        throw fresh.refreshFailure();
      } else if (fresh.id().equals(latest.id())) {
        throw e;
      }
      LOG.debug(
          "JSON in topic {} does not fit schema {}. Trying schema {}, the new latest of its subject",
          topic,
          latest.id(),
          fresh.id());
      return fresh.schema().coerce(json, plainOptions);
    }
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    return write(data, mustHaveEnvelope);
  }

  private byte[] write(SchemaAndValue data, boolean inEnvelope) {
    return inEnvelope
        ? envelopes.writeEnvelope(data)
        : JsonPayloadWriter.write(
            data,
            plainOptions.base64Decimals()
                ? JsonPayloadWriter.Style.RECORD_WITH_BASE64_DECIMALS
                : JsonPayloadWriter.Style.RECORD);
  }

  @Override
  public byte[] writeLikeOriginal(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    return write(data, original.enveloped());
  }
}
