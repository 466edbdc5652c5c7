package io.sidetrack.connect.format.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.PayloadFormat.ReadResult;
import io.sidetrack.connect.format.PayloadFormat.Refusal;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.UndecodableException;
import io.sidetrack.connect.format.avro.AvroFormat;
import io.sidetrack.connect.format.avro.AvroSchemaParser;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.json.JsonFormat;
import io.sidetrack.connect.format.jsonschema.JsonSchemaFormat;
import io.sidetrack.connect.format.jsonschema.JsonSchemaParser;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.registry.SchemaType;
import io.sidetrack.connect.util.LargeStack;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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
  private static final Logger LOG = LoggerFactory.getLogger(FormatChain.class);
  private static final Refusal NO_SCHEMA_ID =
      Refusal.unknownFormat("no schema id in front or in a header");
  private static final Refusal HAS_SCHEMA_ID = Refusal.unknownFormat("it carries a schema id");

  /** A configured format, with the number of payloads that it has read. */
  private record NamedFormat(
      String name, PayloadFormat format, boolean isText, boolean needsSchemaId, LongAdder reads) {
    boolean shouldTry(boolean payloadHasSchemaId) {
      return payloadHasSchemaId ? !isText : !needsSchemaId;
    }

    /**
     * Reads or writes with as much stack as the record needs. Another converter gets no larger
     * stack, because {@code max.depth} does not limit it and its calls may not be safe to repeat.
     */
    <T> T call(Function<PayloadFormat, T> work) {
      return format instanceof ConverterPluginFormat
          ? work.apply(format)
          : LargeStack.retryOnOverflow(() -> work.apply(format));
    }
  }

  private final NamedFormat[] formats;
  private final boolean isKey;
  private final boolean expectsSchemaIds;

  public static FormatChain of(Map<String, ?> config, boolean isKey) {
    FallbackConverterConfig settings = new FallbackConverterConfig(config);
    return new FormatChain(
        settings, isKey, createSchemaCacheIfNeeded(settings, isKey), ReadMode.AS_CONFIGURED, UTF_8);
  }

  FormatChain(
      FallbackConverterConfig settings,
      boolean isKey,
      @Nullable SchemaCache schemaCache,
      ReadMode mode,
      Charset charset) {
    this.isKey = isKey;
    List<NamedFormat> built = new ArrayList<>();
    for (String name : settings.formats()) {
      PayloadFormat format;
      if (name.equals(FallbackConverterConfig.AVRO) && schemaCache != null) {
        format = new AvroFormat(settings, schemaCache, isKey, mode);
      } else if (name.equals(FallbackConverterConfig.JSON_SCHEMA)
          && settings.hasBuiltInFormat(name)
          && schemaCache != null) {
        format = new JsonSchemaFormat(schemaCache, isKey, mode);
      } else {
        format =
            switch (name) {
              case "json" -> new JsonFormat(settings, schemaCache, mode);
              case "string" ->
                  charset.equals(UTF_8) ? RawFormat.STRING : new EncodedStringFormat(charset);
              case "bytes" -> RawFormat.BYTES;
              default -> new ConverterPluginFormat(name, settings, isKey);
            };
      }
      boolean isText = name.equals("json") || name.equals("string");
      built.add(new NamedFormat(name, format, isText, format.needsSchemaId(), new LongAdder()));
    }
    formats = built.toArray(NamedFormat[]::new);
    expectsSchemaIds = built.stream().anyMatch(NamedFormat::needsSchemaId);
  }

  static @Nullable SchemaCache createSchemaCacheIfNeeded(
      FallbackConverterConfig settings, boolean isKey) {
    for (String name : List.of(FallbackConverterConfig.AVRO, FallbackConverterConfig.JSON_SCHEMA)) {
      if (settings.hasBuiltInFormat(name)) {
        return createSchemaCache(settings, isKey, "the format " + name);
      }
    }
    return settings.textOrNull(FallbackConverterConfig.JSON_SCHEMA_SUBJECT) == null
        ? null
        : createSchemaCache(settings, isKey, FallbackConverterConfig.JSON_SCHEMA_SUBJECT);
  }

  static SchemaCache createSchemaCache(
      FallbackConverterConfig settings, boolean isKey, String neededBy) {
    Map<SchemaType, SchemaCache.SchemaParser> parsers = new EnumMap<>(SchemaType.class);
    // Avro is parsed even if it is not in the list, for plain JSON and for corrections.
    parsers.put(SchemaType.AVRO, new AvroSchemaParser());
    if (settings.hasBuiltInFormat(FallbackConverterConfig.JSON_SCHEMA)) {
      parsers.put(SchemaType.JSON, new JsonSchemaParser(settings));
    }
    return new SchemaCache(settings, isKey, neededBy, parsers);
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
    boolean hasSchemaId =
        expectsSchemaIds
            && (SchemaId.hasMagicByte(bytes) || SchemaId.headerValue(headers, isKey) != null);
    Refusal[] refusals = new Refusal[formats.length];
    for (int i = 0; i < formats.length; i++) {
      NamedFormat candidate = formats[i];
      if (!candidate.shouldTry(hasSchemaId)) {
        continue;
      }
      ReadResult result = tryFormat(candidate, topic, headers, bytes);
      if (result instanceof DecodedData decoded) {
        candidate.reads.increment();
        return decoded;
      }
      refusals[i] = (Refusal) result;
      if (LOG.isDebugEnabled()) {
        logRefusal(i, refusals[i], topic, hasSchemaId);
      }
    }
    Arrays.setAll(
        refusals,
        i -> Objects.requireNonNullElse(refusals[i], hasSchemaId ? HAS_SCHEMA_ID : NO_SCHEMA_ID));
    if (LOG.isDebugEnabled()) {
      logUndecodable(topic, refusals, hasSchemaId);
    }
    throw newUndecodableException(topic, bytes, refusals);
  }

  private static ReadResult tryFormat(
      NamedFormat candidate, String topic, Headers headers, byte[] bytes) {
    try {
      return candidate.call(format -> format.read(topic, headers, bytes));
    } catch (MisfitException e) {
      return new Refusal(e.code(), e.getMessage());
    } catch (DataException e) {
      // Connect throws a DataException when it validates a Struct in which a field's logical type
      // does not match its base type, such as a Timestamp that is declared as a string.
      return new Refusal("schema-mismatch", String.valueOf(e.getMessage()));
    }
  }

  /**
   * Logs which format is tried after the format at {@code index}. In a topic of mixed formats, good
   * records are refused all the time for being of another format, so those refusals are logged only
   * at trace level. A converter is not told the partition or offset, so the topic is all that
   * identifies the record.
   */
  private void logRefusal(int index, Refusal refusal, String topic, boolean hasSchemaId) {
    for (int next = index + 1; next < formats.length; next++) {
      if (formats[next].shouldTry(hasSchemaId)) {
        String message = "Format {} refused the {} of a record in topic {} ({}). Trying {} next";
        Object[] arguments = {
          formats[index].name, keyOrValue(), topic, refusal.code(), formats[next].name
        };
        if (refusal.isUnknownFormat()) {
          LOG.trace(message, arguments);
        } else {
          LOG.debug(message, arguments);
        }
        return;
      }
    }
  }

  private void logUndecodable(String topic, Refusal[] refusals, boolean hasSchemaId) {
    StringJoiner results = new StringJoiner("; ");
    String notTried = "not tried, as the payload has " + (hasSchemaId ? "a" : "no") + " schema id";
    for (int i = 0; i < formats.length; i++) {
      results.add(
          formats[i].name
              + ": "
              + (formats[i].shouldTry(hasSchemaId) ? refusals[i].code() : notTried));
    }
    LOG.debug(
        "No format can read the {} of a record in topic {} ({})", keyOrValue(), topic, results);
  }

  private String keyOrValue() {
    return isKey ? "key" : "value";
  }

  /**
   * Builds the exception that gives each format's reason for refusing the bytes. Its error code
   * comes from the first format that recognised the bytes and found a fault in them. An empty
   * payload always has the code {@code empty}.
   */
  private UndecodableException newUndecodableException(
      String topic, byte[] bytes, Refusal[] refusals) {
    String code = bytes.length == 0 ? "empty" : Refusal.UNKNOWN_FORMAT;
    String what = (bytes.length == 0 ? "empty " : "") + keyOrValue();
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
    return data.value() == null
        ? null
        : formats[0].call(format -> format.write(topic, headers, data));
  }

  /**
   * Encodes in the format that read {@code original}, or in the first format if the original was
   * null.
   */
  byte @Nullable [] writeLikeOriginal(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    for (NamedFormat candidate : formats) {
      if (candidate.name.equals(original.format()) && data.value() != null) {
        return candidate.call(format -> format.writeLikeOriginal(topic, headers, original, data));
      }
    }
    return write(topic, headers, data);
  }

  /** How many records each format has read. Safe to call from any thread. */
  public Map<String, Long> formatsRead() {
    Map<String, Long> counts = new LinkedHashMap<>();
    for (NamedFormat candidate : formats) {
      counts.put(candidate.name, candidate.reads.sum());
    }
    return counts;
  }

  @Override
  public void close() {
    for (NamedFormat candidate : formats) {
      candidate.format.close();
    }
  }
}
