package io.sidetrack.connect.triage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.format.Decoded;
import io.sidetrack.connect.format.RecordCodec;
import io.sidetrack.connect.format.RegistryUnavailableException;
import io.sidetrack.connect.letter.RawRecord;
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
public final class PartCodec {
  private static final Duration OUTAGE_MEMORY = Duration.ofSeconds(30);

  private final boolean isKey;
  private final RecordCodec connectors;
  private final boolean guessing;
  private final RecordCodec plain = RecordCodec.of(Map.of(), false);
  private final RecordCodec text = RecordCodec.of(Map.of("formats", "string"), false);
  private final @Nullable String unusable;
  private volatile @Nullable Outage outage;

  private record Outage(String message, Instant until) {}

  private record Reading(RecordCodec codec, Decoded decoded, @Nullable String problem) {}

  /** Takes the connector's converter settings, under {@code key.converter} and so on. */
  PartCodec(Map<String, ?> settings, Map<String, ?> registry, boolean isKey) {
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
    this.connectors = codec;
    this.unusable = problem;
    this.guessing = converter == null || problem != null;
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
  public Decoded decode(RawRecord record) {
    return read(record).decoded;
  }

  /** Never fails. Without its registry, Avro is shown as bytes. */
  public Shown show(RawRecord record) {
    Outage known = outage;
    Reading reading;
    if (known != null && Instant.now().isBefore(known.until)) {
      reading = readPlain(record, known.message);
    } else {
      try {
        reading = read(record);
      } catch (RegistryUnavailableException e) {
        outage = new Outage(String.valueOf(e.getMessage()), Instant.now().plus(OUTAGE_MEMORY));
        reading = readPlain(record, e.getMessage());
      }
    }
    return shown(reading);
  }

  private static Shown shown(Reading reading) {
    Decoded decoded = reading.decoded;
    return new Shown(decoded.format(), RecordCodec.toJson(decoded.data()), reading.problem);
  }

  private Reading read(RawRecord record) {
    try {
      Decoded decoded = connectors.decode(topic(record), headers(record), bytes(record));
      // Bytes that a sink takes as they are may still be text, which people can read.
      return decoded.format().equals("bytes") || (guessing && isBareScalar(decoded))
          ? readPlain(record, unusable)
          : new Reading(connectors, decoded, unusable);
    } catch (DataException e) {
      return readPlain(record, e.getMessage());
    }
  }

  private Reading readPlain(RawRecord record, @Nullable String problem) {
    byte[] bytes = bytes(record);
    Decoded decoded;
    try {
      decoded = plain.decode(topic(record), KafkaHeaders.empty(), bytes);
    } catch (DataException e) {
      SchemaAndValue data = new SchemaAndValue(Schema.OPTIONAL_BYTES_SCHEMA, bytes);
      decoded = new Decoded(data, "bytes", null, false);
    }
    return isBareScalar(decoded)
        ? new Reading(text, text.decode(topic(record), KafkaHeaders.empty(), bytes), problem)
        : new Reading(plain, decoded, problem);
  }

  /** With no converter to say so, the key 42 is more likely text than a JSON number. */
  private static boolean isBareScalar(Decoded decoded) {
    return decoded.format().equals("json")
        && !decoded.enveloped()
        && !(decoded.value() instanceof Map || decoded.value() instanceof List);
  }

  /** The bytes for an edit of what {@link #show} gave: the same ones, if nothing has changed. */
  byte @Nullable [] edited(RawRecord record, JsonNode edit) {
    Reading reading = read(record);
    if (edit.equals(shown(reading).tree())) {
      return bytes(record);
    }
    if (edit.isNull()) {
      return null;
    }
    String format = reading.decoded.format();
    if (!Set.of("string", "bytes", "null").contains(format)) {
      return encoded(record, reading, reading.codec.fromJson(reading.decoded, edit.toString()));
    }
    // Text that is replaced with an object, as when broken JSON is mended, is written as JSON.
    String typed = edit.isTextual() ? edit.asText() : edit.toString();
    return checked(
        record, format.equals("bytes") && edit.isTextual() ? base64(typed) : typed.getBytes(UTF_8));
  }

  private byte[] base64(String typed) {
    try {
      return Base64.getDecoder().decode(typed);
    } catch (IllegalArgumentException e) {
      throw new DataException("The " + name() + " is bytes, so its text must be base64", e);
    }
  }

  /** Corrected data, in the format that the part came in. */
  byte @Nullable [] encoded(RawRecord record, SchemaAndValue data) {
    return encoded(record, read(record), data);
  }

  private byte @Nullable [] encoded(RawRecord record, Reading reading, SchemaAndValue data) {
    return checked(
        record, reading.codec.encode(topic(record), headers(record), reading.decoded, data));
  }

  byte @Nullable [] asAvro(String subject, Headers headers, SchemaAndValue data) {
    return connectors.encodeAsAvro(subject, headers, data);
  }

  private byte @Nullable [] checked(RawRecord record, byte @Nullable [] corrected) {
    if (unusable != null) {
      throw new DataException(unusable);
    }
    connectors.check(topic(record), headers(record), corrected);
    return corrected;
  }

  private byte @Nullable [] bytes(RawRecord record) {
    return isKey ? record.wire().key() : record.wire().value();
  }

  private static String topic(RawRecord record) {
    return record.origin().topic();
  }

  private static Headers headers(RawRecord record) {
    return KafkaHeaders.copyOf(record.wire().headers());
  }

  void close() {
    connectors.close();
    plain.close();
    text.close();
  }
}
