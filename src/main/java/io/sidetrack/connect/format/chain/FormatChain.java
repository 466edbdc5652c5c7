package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.PayloadFormat.ReadResult;
import io.sidetrack.connect.format.PayloadFormat.Refusal;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.avro.AvroFormat;
import io.sidetrack.connect.format.avro.AvroSchemaCache;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.json.JsonFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a key or value with the first configured format that accepts it, and encodes with the
 * first format in the list.
 *
 * <p>A payload that carries a schema id is not offered to {@code json} or {@code string}, so that
 * damaged Avro is never read as text. A payload without an id is not offered to a format that needs
 * an id. A registry outage ends the search at once, because a later format would misread the bytes.
 * The chain is thread-safe if all of its formats are built in.
 */
public final class FormatChain implements AutoCloseable {
  private static final Refusal NO_ID =
      Refusal.unknownFormat("no schema id in front or in a header");
  private static final Refusal HAS_ID = Refusal.unknownFormat("it carries a schema id");

  /** A configured format, with the number of payloads that it has read. */
  private record NamedFormat(
      String name, PayloadFormat format, boolean isText, boolean needsSchemaId, LongAdder reads) {}

  private final NamedFormat[] formats;
  private final boolean isKey;
  private final boolean expectsSchemaIds;

  public static FormatChain of(Map<String, ?> config, boolean isKey) {
    FallbackConverterConfig settings = new FallbackConverterConfig(config);
    return new FormatChain(settings, isKey, createSchemaCacheIfNeeded(settings, isKey), false);
  }

  FormatChain(
      FallbackConverterConfig settings,
      boolean isKey,
      @Nullable AvroSchemaCache schemaCache,
      boolean asWritten) {
    this.isKey = isKey;
    List<NamedFormat> built = new ArrayList<>();
    for (String name : settings.formats()) {
      PayloadFormat format;
      if (name.equals("avro") && schemaCache != null) {
        format = new AvroFormat(settings, schemaCache, isKey, asWritten);
      } else {
        format =
            switch (name) {
              case "json" -> new JsonFormat(settings, schemaCache, asWritten);
              case "string" -> RawFormat.STRING;
              case "bytes" -> RawFormat.BYTES;
              default -> new ConverterPluginFormat(name, settings, isKey);
            };
      }
      boolean text = name.equals("json") || name.equals("string");
      built.add(new NamedFormat(name, format, text, format.needsSchemaId(), new LongAdder()));
    }
    formats = built.toArray(NamedFormat[]::new);
    expectsSchemaIds = built.stream().anyMatch(NamedFormat::needsSchemaId);
  }

  static @Nullable AvroSchemaCache createSchemaCacheIfNeeded(
      FallbackConverterConfig settings, boolean isKey) {
    if (settings.formats().contains("avro")) {
      return new AvroSchemaCache(settings, isKey, "the format avro");
    }
    return settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_SUBJECT) == null
        ? null
        : new AvroSchemaCache(settings, isKey, FallbackConverterConfig.JSON_SCHEMA_SUBJECT);
  }

  /**
   * Decodes a key or value.
   *
   * @throws UndecodableException if every format refuses the bytes. The message gives each format's
   *     reason.
   * @throws RegistryUnavailableException if the registry is unavailable, so the same bytes may be
   *     readable later
   */
  public DecodedData read(String topic, Headers headers, byte @Nullable [] bytes) {
    if (bytes == null) {
      return DecodedData.NULL;
    }
    boolean hasId =
        expectsSchemaIds
            && (SchemaId.hasMagicByte(bytes) || SchemaId.headerValue(headers, isKey) != null);
    Refusal[] refusals = new Refusal[formats.length];
    for (int i = 0; i < formats.length; i++) {
      NamedFormat link = formats[i];
      if (hasId ? link.isText : link.needsSchemaId) {
        continue;
      }
      ReadResult outcome = tryFormat(link, topic, headers, bytes);
      if (outcome instanceof DecodedData decoded) {
        link.reads.increment();
        return decoded;
      }
      refusals[i] = (Refusal) outcome;
    }
    Arrays.setAll(refusals, i -> Objects.requireNonNullElse(refusals[i], hasId ? HAS_ID : NO_ID));
    throw newUndecodableException(topic, bytes, refusals);
  }

  private static ReadResult tryFormat(
      NamedFormat link, String topic, Headers headers, byte[] bytes) {
    try {
      return link.format.read(topic, headers, bytes);
    } catch (MisfitException e) {
      return new Refusal(e.code(), e.getMessage());
    } catch (DataException e) {
      // Connect's own validation of a Struct throws this when a schema's logical name contradicts
      // its type.
      return new Refusal("schema-mismatch", String.valueOf(e.getMessage()));
    }
  }

  private UndecodableException newUndecodableException(
      String topic, byte[] bytes, Refusal[] refusals) {
    String code = bytes.length == 0 ? "empty" : Refusal.UNKNOWN_FORMAT;
    String what = (bytes.length == 0 ? "empty " : "") + (isKey ? "key" : "value");
    StringJoiner message =
        new StringJoiner(
            "; ", "Cannot read the " + what + " of a record in topic " + topic + ". ", "");
    for (int i = 0; i < formats.length; i++) {
      message.add(formats[i].name + ": " + refusals[i].reason());
      code = code.equals(Refusal.UNKNOWN_FORMAT) ? refusals[i].code() : code;
    }
    return new UndecodableException(code, message.toString());
  }

  /** Encodes in the first format. A null value stays a tombstone. */
  public byte @Nullable [] write(String topic, Headers headers, SchemaAndValue data) {
    return data.value() == null ? null : formats[0].format.write(topic, headers, data);
  }

  /**
   * Encodes in the format that read {@code original}, or in the first format if the original was
   * null.
   */
  byte @Nullable [] rewrite(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    for (NamedFormat link : formats) {
      if (link.name.equals(original.format()) && data.value() != null) {
        return link.format.rewrite(topic, headers, original, data);
      }
    }
    return write(topic, headers, data);
  }

  /** How many records each format has read. Safe to call from any thread. */
  public Map<String, Long> formatsRead() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (NamedFormat link : formats) {
      counts.put(link.name, link.reads.sum());
    }
    return counts;
  }

  @Override
  public void close() {
    for (NamedFormat link : formats) {
      link.format.close();
    }
  }
}
