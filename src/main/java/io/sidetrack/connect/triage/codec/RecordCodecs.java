package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.util.KafkaHeaders;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Values;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Decodes and corrects whole records, with one connector's key and value converters. A key or value
 * that a correction does not change keeps its original bytes. The class is thread-safe with the
 * built-in formats.
 *
 * <p>Its methods throw {@code DataException} if a correction cannot be applied, or if the connector
 * could not read the result. They throw {@code RetriableException} if the schema registry is
 * unreachable.
 */
public final class RecordCodecs implements AutoCloseable {
  private final Map<String, ?> converters;
  private final Map<String, ?> registrySettings;
  private @Nullable KeyOrValueCodec keyCodec;
  private @Nullable KeyOrValueCodec valueCodec;

  /**
   * Creates no converter until a record is decoded.
   *
   * @param converters {@code key.converter}, {@code value.converter} and their settings, as the
   *     connector has stored them in its journal. Where no converter is named, the format is
   *     guessed from the bytes.
   * @param registrySettings settings that override those of both converters, such as {@code
   *     schema.registry.url} and the credentials, which the journal never holds
   */
  public RecordCodecs(Map<String, ?> converters, Map<String, ?> registrySettings) {
    this.converters = converters;
    this.registrySettings = registrySettings;
  }

  public synchronized KeyOrValueCodec keyCodec() {
    if (keyCodec == null) {
      keyCodec = new KeyOrValueCodec(converters, registrySettings, true);
    }
    return keyCodec;
  }

  public synchronized KeyOrValueCodec valueCodec() {
    if (valueCodec == null) {
      valueCodec = new KeyOrValueCodec(converters, registrySettings, false);
    }
    return valueCodec;
  }

  /**
   * Encodes a person's edits of the JSON that {@link KeyOrValueCodec#decodeForDisplay} gave. A null
   * argument leaves that key or value unchanged.
   */
  public RecordBytes encodeEdits(
      RawRecord record, @Nullable JsonNode newKey, @Nullable JsonNode newValue) {
    RecordBytes recordBytes = record.bytes();
    return new RecordBytes(
        newKey == null ? recordBytes.key() : keyCodec().encodeEdit(record, newKey),
        newValue == null ? recordBytes.value() : valueCodec().encodeEdit(record, newValue),
        recordBytes.headers());
  }

  /**
   * Runs repair rules or transforms over the decoded record, and encodes the result in the record's
   * original format. The correction sees header values as bytes. If it changes the topic, partition
   * or timestamp, that change is ignored.
   *
   * @param avroSubject if set, the value is written as Avro under this subject's latest schema
   * @return nothing if the correction returned null
   */
  public Optional<RecordBytes> correct(
      RawRecord record,
      Function<SinkRecord, @Nullable SinkRecord> correction,
      @Nullable String avroSubject) {
    SinkRecord after = correction.apply(decodeRecord(record));
    if (after == null) {
      return Optional.empty();
    }
    // The record is decoded again to get the original for comparison, because a transform may have
    // changed the first decoded copy in place.
    SinkRecord before = decodeRecord(record);
    RecordBytes recordBytes = record.bytes();
    Headers headers = headersOf(after);
    SchemaAndValue newKey = new SchemaAndValue(after.keySchema(), after.key());
    SchemaAndValue newValue = new SchemaAndValue(after.valueSchema(), after.value());
    byte[] keyBytes =
        Objects.deepEquals(before.key(), after.key())
            ? recordBytes.key()
            : keyCodec().encode(record, newKey);
    byte[] valueBytes = recordBytes.value();
    if (avroSubject != null) {
      valueBytes = valueCodec().encodeAsAvro(avroSubject, headers, newValue);
    } else if (!Objects.deepEquals(before.value(), after.value())) {
      valueBytes = valueCodec().encode(record, newValue);
    }
    return Optional.of(new RecordBytes(keyBytes, valueBytes, List.of(headers.toArray())));
  }

  private SinkRecord decodeRecord(RawRecord record) {
    SchemaAndValue keyData = keyCodec().decode(record).data();
    SchemaAndValue valueData = valueCodec().decode(record).data();
    ConnectHeaders headers = new ConnectHeaders();
    for (Header header : record.bytes().headers()) {
      headers.add(header.key(), header.value(), Schema.OPTIONAL_BYTES_SCHEMA);
    }
    return new SinkRecord(
        record.origin().topic(),
        record.origin().partition(),
        keyData.schema(),
        keyData.value(),
        valueData.schema(),
        valueData.value(),
        record.origin().offset(),
        record.timestamp() == RawRecord.NO_TIMESTAMP ? null : record.timestamp(),
        record.timestampType(),
        headers);
  }

  private static Headers headersOf(SinkRecord record) {
    Headers headers = KafkaHeaders.empty();
    for (var header : record.headers()) {
      Object data = header.value();
      headers.add(
          header.key(),
          data == null || data instanceof byte[]
              ? (byte[]) data
              : Values.convertToString(header.schema(), data).getBytes(UTF_8));
    }
    return headers;
  }

  /** What a correction changes in the key, the value and the headers. */
  public List<FieldChange> diff(RawRecord record, RecordBytes corrected) {
    List<FieldChange> changes = new ArrayList<>();
    for (KeyOrValueCodec part : List.of(keyCodec(), valueCodec())) {
      changes.addAll(
          FieldChange.between(
              part.name(),
              part.decodeForDisplay(record).tree(),
              part.decodeForDisplay(record.withBytes(corrected)).tree()));
    }
    changes.addAll(
        FieldChange.between("headers", headersAsJson(record.bytes()), headersAsJson(corrected)));
    return changes;
  }

  private static JsonNode headersAsJson(RecordBytes recordBytes) {
    ObjectNode headers = JsonNodeFactory.instance.objectNode();
    recordBytes
        .headers()
        .forEach(header -> headers.put(header.key(), recordBytes.lastHeaderText(header.key())));
    return headers;
  }

  @Override
  public synchronized void close() {
    if (keyCodec != null) {
      keyCodec.close();
    }
    if (valueCodec != null) {
      valueCodec.close();
    }
  }
}
