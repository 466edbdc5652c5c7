package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.format.chain.RecordCodec;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.util.KafkaHeaders;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Reads and corrects the keys, or the values, of one connector's records. Many letters are dead
 * because the connector cannot read them, so those are read as JSON, text or bytes, whichever fits.
 * A correction is still checked against the connector's formats.
 */
public final class KeyOrValueCodec {
  private static final Duration REGISTRY_RETRY_INTERVAL = Duration.ofSeconds(30);

  private final boolean isKey;
  private final RecordCodec connectorCodec;
  private final boolean formatIsGuessed;
  private final RecordCodec fallbackCodec = RecordCodec.of(Map.of(), false);
  private final RecordCodec textCodec = RecordCodec.of(Map.of("formats", "string"), false);
  private final @Nullable String converterProblem;
  private volatile @Nullable RegistryOutage outage;

  private record RegistryOutage(String message, Instant until) {}

  private record DecodeResult(RecordCodec codec, DecodedData decoded, @Nullable String problem) {}

  /** Takes the connector's converter settings, under {@code key.converter} and so on. */
  KeyOrValueCodec(Map<String, ?> settings, Map<String, ?> registry, boolean isKey) {
    this.isKey = isKey;
    String prefix = name() + ".converter";
    Map<String, Object> own = new HashMap<>();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith(prefix + ".") && !key.equals(prefix + ".")) {
            own.put(key.substring(prefix.length() + 1), value);
          }
        });
    own.putAll(registry);
    Object converter = settings.get(prefix);
    RecordCodec codec;
    String problem = null;
    try {
      codec =
          converter == null
              ? RecordCodec.of(own, isKey)
              : RecordCodec.forConverter(converter.toString(), own, isKey);
    } catch (KafkaException e) {
      codec = RecordCodec.of(Map.of(), isKey);
      problem = "The " + name() + " converter cannot be set up here: " + e.getMessage();
    }
    this.connectorCodec = codec;
    this.converterProblem = problem;
    this.formatIsGuessed = converter == null || problem != null;
  }

  /** "key" or "value". */
  public String name() {
    return isKey ? "key" : "value";
  }

  /**
   * The part as Connect data.
   *
   * @throws RegistryUnavailableException if it needs a registry that is out of reach
   */
  public DecodedData decode(RawRecord record) {
    return decodeWithFallback(record).decoded;
  }

  /** Never fails. Without its registry, Avro is shown as bytes. */
  public DisplayedPayload display(RawRecord record) {
    RegistryOutage known = outage;
    DecodeResult reading;
    if (known != null && Instant.now().isBefore(known.until)) {
      reading = decodeWithoutConverter(record, known.message);
    } else {
      try {
        reading = decodeWithFallback(record);
      } catch (RegistryUnavailableException e) {
        outage =
            new RegistryOutage(
                String.valueOf(e.getMessage()), Instant.now().plus(REGISTRY_RETRY_INTERVAL));
        reading = decodeWithoutConverter(record, e.getMessage());
      }
    }
    return toDisplayed(reading);
  }

  private static DisplayedPayload toDisplayed(DecodeResult reading) {
    DecodedData decoded = reading.decoded;
    return new DisplayedPayload(
        decoded.format(), RecordCodec.toJson(decoded.data()), reading.problem);
  }

  private DecodeResult decodeWithFallback(RawRecord record) {
    try {
      DecodedData decoded = connectorCodec.decode(topic(record), headers(record), bytes(record));
      // Bytes that a sink takes as they are may still be text, which people can read.
      return decoded.format().equals("bytes") || (formatIsGuessed && isBareScalar(decoded))
          ? decodeWithoutConverter(record, converterProblem)
          : new DecodeResult(connectorCodec, decoded, converterProblem);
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

  /** With no converter to say so, the key 42 is more likely text than a JSON number. */
  private static boolean isBareScalar(DecodedData decoded) {
    return decoded.format().equals("json")
        && !decoded.enveloped()
        && !(decoded.value() instanceof Map || decoded.value() instanceof List);
  }

  /** The bytes for an edit of what {@link #display} gave: the same ones, if nothing has changed. */
  byte @Nullable [] encodeEdit(RawRecord record, JsonNode edit) {
    DecodeResult reading = decodeWithFallback(record);
    if (edit.equals(toDisplayed(reading).tree())) {
      return bytes(record);
    }
    if (edit.isNull()) {
      return null;
    }
    String format = reading.decoded.format();
    if (!Set.of("string", "bytes", "null").contains(format)) {
      return encode(record, reading, reading.codec.fromJson(reading.decoded, edit.toString()));
    }
    // Text that is replaced with an object, as when broken JSON is mended, is written as JSON.
    String typed = edit.isTextual() ? edit.asText() : edit.toString();
    return requireReadable(
        record,
        format.equals("bytes") && edit.isTextual() ? decodeBase64(typed) : typed.getBytes(UTF_8));
  }

  private byte[] decodeBase64(String typed) {
    try {
      return Base64.getDecoder().decode(typed);
    } catch (IllegalArgumentException e) {
      throw new DataException("The " + name() + " is bytes, so its text must be base64", e);
    }
  }

  /** Corrected data, in the format that the part came in. */
  byte @Nullable [] encode(RawRecord record, SchemaAndValue data) {
    return encode(record, decodeWithFallback(record), data);
  }

  private byte @Nullable [] encode(RawRecord record, DecodeResult reading, SchemaAndValue data) {
    return requireReadable(
        record, reading.codec.encode(topic(record), headers(record), reading.decoded, data));
  }

  byte @Nullable [] encodeAsAvro(String subject, Headers headers, SchemaAndValue data) {
    return connectorCodec.encodeAsAvro(subject, headers, data);
  }

  private byte @Nullable [] requireReadable(RawRecord record, byte @Nullable [] corrected) {
    if (converterProblem != null) {
      throw new DataException(converterProblem);
    }
    connectorCodec.check(topic(record), headers(record), corrected);
    return corrected;
  }

  private byte @Nullable [] bytes(RawRecord record) {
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
