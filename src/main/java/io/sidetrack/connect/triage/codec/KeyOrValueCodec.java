package io.sidetrack.connect.triage.codec;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.chain.RecordCodec;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.util.KafkaHeaders;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Decodes and encodes either the keys or the values of one connector's records.
 *
 * <p>Many records are dead letters because the connector's converter cannot read them. So that
 * people can still see and correct such a record, it is decoded as JSON, text or bytes, whichever
 * fits.
 */
public final class KeyOrValueCodec {

  /**
   * How long {@link #decodeForDisplay} avoids an unreachable registry, so that a list does not wait
   * for a timeout on every record.
   */
  private static final Duration REGISTRY_RETRY_INTERVAL = Duration.ofSeconds(30);

  private final boolean isKey;
  private final RecordCodec connectorCodec;
  private final boolean formatIsGuessed;
  private final RecordCodec fallbackCodec = RecordCodec.of(Map.of(), false);
  private final RecordCodec textCodec = RecordCodec.of(Map.of("formats", "string"), false);

  /** Why the connector's converter could not be created in this process; null if it was. */
  private final @Nullable String converterProblem;

  /** Why {@link #connectorCodec} may not read as the connector does; null if it does. */
  private final @Nullable String whyNotConnectors;

  private volatile @Nullable RegistryOutage outage;

  private record RegistryOutage(String message, Instant until) {}

  /**
   * Decoded data, and the codec that decoded it. A correction of the data must be encoded with the
   * same codec.
   */
  record DecodeResult(RecordCodec codec, DecodedData decoded, @Nullable String problem) {
    DisplayedPayload toDisplayed() {
      return new DisplayedPayload(
          decoded.format(), RecordCodec.toJson(decoded.data()), problem, decoded.enveloped());
    }
  }

  /** Takes the connector's converter settings, under {@code key.converter} and so on. */
  KeyOrValueCodec(Map<String, ?> settings, Map<String, ?> registrySettings, boolean isKey) {
    this.isKey = isKey;
    String prefix = name() + ".converter";
    Map<String, Object> converterSettings = new HashMap<>();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith(prefix + ".") && !key.equals(prefix + ".")) {
            converterSettings.put(key.substring(prefix.length() + 1), value);
          }
        });
    converterSettings.putAll(registrySettings);
    Object converter = settings.get(prefix);
    RecordCodec codec;
    String problem = null;
    try {
      codec =
          converter == null
              ? RecordCodec.of(converterSettings, isKey)
              : RecordCodec.forConverter(converter.toString().strip(), converterSettings, isKey);
    } catch (KafkaException e) {
      codec = RecordCodec.of(Map.of(), isKey);
      problem = "The " + name() + " converter cannot be set up here: " + withoutInternalKey(e);
    }
    this.connectorCodec = codec;
    this.converterProblem = problem;
    this.formatIsGuessed = converter == null || problem != null;
    if (converter == null) {
      whyNotConnectors = "The converter that will read the " + name() + " is not known.";
    } else if (problem == null && RecordCodec.isLookalike(converter.toString().strip())) {
      whyNotConnectors = "The %s converter, %s, is not at hand.".formatted(name(), converter);
    } else {
      whyNotConnectors = problem == null ? null : problem.replaceFirst("\\.?$", ".");
    }
  }

  /** A missing converter is reported under a key of the fallback converter, which no user set. */
  private static String withoutInternalKey(KafkaException e) {
    return String.valueOf(e.getMessage())
        .replaceFirst(
            "Invalid value (\\S+) for configuration formats\\.converter\\.type: .*",
            "$1 is not installed");
  }

  boolean isKey() {
    return isKey;
  }

  RecordCodec connectorCodec() {
    return connectorCodec;
  }

  /** "key" or "value". */
  public String name() {
    return isKey ? "key" : "value";
  }

  /**
   * The record's key or value as Connect data.
   *
   * @throws RegistryUnavailableException if it needs a schema registry that is unreachable
   */
  public DecodedData decode(RawRecord record) {
    return decodeWithFallback(record).decoded;
  }

  /**
   * The record's key or value for a person to read. This never fails: while the schema registry is
   * unreachable, Avro is shown as bytes.
   */
  public DisplayedPayload decodeForDisplay(RawRecord record) {
    RegistryOutage lastOutage = outage;
    DecodeResult result;
    if (lastOutage != null && Instant.now().isBefore(lastOutage.until)) {
      result = decodeWithoutConverter(record, lastOutage.message);
    } else {
      try {
        result = decodeWithFallback(record);
      } catch (RegistryUnavailableException e) {
        outage =
            new RegistryOutage(
                String.valueOf(e.getMessage()), Instant.now().plus(REGISTRY_RETRY_INTERVAL));
        result = decodeWithoutConverter(record, e.getMessage());
      }
    }
    return result.toDisplayed();
  }

  /**
   * Like {@link #decodeForDisplay}, but it asks the registry even if that has just failed.
   *
   * @throws RegistryUnavailableException if it needs a schema registry that is unreachable, because
   *     nobody can edit what would be shown instead
   */
  public DisplayedPayload decodeForEditing(RawRecord record) {
    DecodeResult result = decodeWithFallback(record);
    if (result.decoded.schemaId() != null) {
      outage = null;
    }
    return result.toDisplayed();
  }

  DecodeResult decodeWithFallback(RawRecord record) {
    try {
      DecodedData decoded = connectorCodec.decode(topic(record), headers(record), bytes(record));
      // If the converter gives only raw bytes, try to decode them as JSON or text, which people can
      // read. A sink that takes raw bytes may still be sent JSON or text.
      return decoded.format().equals("bytes") || (formatIsGuessed && isBareScalar(decoded))
          ? decodeWithoutConverter(record, converterProblem)
          : new DecodeResult(
              connectorCodec,
              decoded,
              converterProblem == null
                  ? connectorCodec.missingEnvelope(decoded)
                  : converterProblem);
    } catch (DataException e) {
      return decodeWithoutConverter(record, e.getMessage());
    }
  }

  private DecodeResult decodeWithoutConverter(RawRecord record, @Nullable String problem) {
    byte[] bytes = bytes(record);
    DecodedData decoded;
    try {
      decoded = fallbackCodec.decode(topic(record), KafkaHeaders.empty(), bytes);
    } catch (DataException e) {
      SchemaAndValue data = new SchemaAndValue(Schema.OPTIONAL_BYTES_SCHEMA, bytes);
      decoded = new DecodedData(data, "bytes", null, false);
    }
    return isBareScalar(decoded)
        ? new DecodeResult(
            textCodec, textCodec.decode(topic(record), KafkaHeaders.empty(), bytes), problem)
        : new DecodeResult(fallbackCodec, decoded, problem);
  }

  /**
   * Whether the data parsed as a lone JSON number, string or boolean. Such data, like the key 42,
   * is more likely to be plain text, so it is treated as text unless the connector's converter
   * reads it as JSON.
   */
  private static boolean isBareScalar(DecodedData decoded) {
    return decoded.format().equals("json")
        && !decoded.enveloped()
        && !(decoded.value() instanceof Map || decoded.value() instanceof List);
  }

  /** Encodes corrected data in the format that the record's key or value came in. */
  byte @Nullable [] encode(RawRecord record, SchemaAndValue data) {
    return encode(record, decodeWithFallback(record), headers(record), data);
  }

  byte @Nullable [] encode(
      RawRecord record, DecodeResult original, Headers headers, SchemaAndValue data) {
    // With no converter to ask, text that replaces a null is written as text and not as JSON.
    if (converterProblem != null && bytes(record) == null && data.value() instanceof String text) {
      return connectorCodec.encodeText(text);
    }
    return original.codec.encode(topic(record), headers, original.decoded, data);
  }

  byte @Nullable [] encodeAsAvro(String subject, Headers headers, SchemaAndValue data) {
    return connectorCodec.encodeAsAvro(subject, headers, data);
  }

  /**
   * Decodes a corrected record's key or value as the connector would. What the correction has
   * changed must also be read without loss.
   *
   * @return a sentence that says why this is not a full check, or null if it is
   * @throws DataException if the connector could not read it
   */
  @Nullable String check(RawRecord before, RawRecord corrected) {
    byte[] bytes = bytes(corrected);
    if (bytes == null || converterProblem != null) {
      return bytes == null ? null : whyNotConnectors;
    }
    boolean changed = !Arrays.equals(bytes(before), bytes);
    try {
      if (changed) {
        connectorCodec.requireReadableByConnector(topic(corrected), headers(corrected), bytes);
      } else if (whyNotConnectors == null) {
        connectorCodec.readAsConnector(topic(corrected), headers(corrected), bytes);
      }
    } catch (DataException e) {
      throw new DataException(
          "The connector could not read the %s%s. %s"
              .formatted(
                  name(),
                  changed ? "" : ", which this correction leaves as it is",
                  String.valueOf(e.getMessage())
                      .replaceFirst("^Cannot read the (key|value) of a record in topic \\S+ ", "")),
          e);
    }
    String file = connectorCodec.missingSchemaFile();
    return file == null || decode(corrected).schemaId() != null
        ? whyNotConnectors
        : "The %s's schema is in %s, which is not on this machine.".formatted(name(), file);
  }

  /**
   * Whether the sink would get null. Besides null bytes, a converter may read the JSON {@code null}
   * or an envelope with no payload in that way.
   */
  boolean readsAsNull(RawRecord record) {
    try {
      return connectorCodec.readAsConnector(topic(record), headers(record), bytes(record)) == null;
    } catch (DataException unreadable) {
      return false;
    }
  }

  /** The bytes of the record's key or value. */
  public byte @Nullable [] bytes(RawRecord record) {
    return isKey ? record.bytes().key() : record.bytes().value();
  }

  private static String topic(RawRecord record) {
    return record.origin().topic();
  }

  private static Headers headers(RawRecord record) {
    return KafkaHeaders.copyOf(record.bytes().headers());
  }

  void close() {
    connectorCodec.close();
    fallbackCodec.close();
    textCodec.close();
  }
}
