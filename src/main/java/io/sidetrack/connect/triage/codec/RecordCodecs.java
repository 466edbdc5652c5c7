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
 * Decodes and corrects whole records. It is thread-safe with the built-in formats. What a
 * correction does not touch stays byte for byte. A correction that cannot be made, or that the
 * connector could not read, is a {@code DataException}; a registry out of reach is a {@code
 * RetriableException}.
 */
public final class RecordCodecs implements AutoCloseable {
  private final Map<String, ?> converters;
  private final Map<String, ?> registry;
  private @Nullable KeyOrValueCodec key;
  private @Nullable KeyOrValueCodec value;

  /**
   * Sets nothing up until a record is decoded.
   *
   * @param converters {@code key.converter}, {@code value.converter} and their settings, as {@link
   *     Description#formats} has them. With none, it reads whatever it can.
   * @param registry settings for both that win over those, such as {@code schema.registry.url} and
   *     the credentials, which no journal holds
   */
  public RecordCodecs(Map<String, ?> converters, Map<String, ?> registry) {
    this.converters = converters;
    this.registry = registry;
  }

  public synchronized KeyOrValueCodec key() {
    if (key == null) {
      key = new KeyOrValueCodec(converters, registry, true);
    }
    return key;
  }

  public synchronized KeyOrValueCodec value() {
    if (value == null) {
      value = new KeyOrValueCodec(converters, registry, false);
    }
    return value;
  }

  /** Takes edits of what {@link KeyOrValueCodec#display} gave. Null leaves that part as it is. */
  public RecordBytes edit(
      RawRecord record, @Nullable JsonNode newKey, @Nullable JsonNode newValue) {
    RecordBytes recordBytes = record.bytes();
    return new RecordBytes(
        newKey == null ? recordBytes.key() : key().encodeEdit(record, newKey),
        newValue == null ? recordBytes.value() : value().encodeEdit(record, newValue),
        recordBytes.headers());
  }

  /**
   * Runs rules or transforms over the decoded record, whose headers are bytes, and encodes the
   * result as it came. A change of topic, partition or timestamp is ignored.
   *
   * @param avroSubject if set, the value is written as Avro under this subject's latest schema
   * @return nothing if the correction gave null
   */
  public Optional<RecordBytes> correct(
      RawRecord record,
      Function<SinkRecord, @Nullable SinkRecord> correction,
      @Nullable String avroSubject) {
    SinkRecord after = correction.apply(decodeRecord(record));
    if (after == null) {
      return Optional.empty();
    }
    // Decoded anew, because a transform may change its input in place.
    SinkRecord before = decodeRecord(record);
    RecordBytes recordBytes = record.bytes();
    Headers headers = headersOf(after);
    SchemaAndValue newKey = new SchemaAndValue(after.keySchema(), after.key());
    SchemaAndValue newValue = new SchemaAndValue(after.valueSchema(), after.value());
    byte[] keyBytes =
        Objects.deepEquals(before.key(), after.key())
            ? recordBytes.key()
            : key().encode(record, newKey);
    byte[] valueBytes = recordBytes.value();
    if (avroSubject != null) {
      valueBytes = value().encodeAsAvro(avroSubject, headers, newValue);
    } else if (!Objects.deepEquals(before.value(), after.value())) {
      valueBytes = value().encode(record, newValue);
    }
    return Optional.of(new RecordBytes(keyBytes, valueBytes, List.of(headers.toArray())));
  }

  private SinkRecord decodeRecord(RawRecord record) {
    SchemaAndValue keyData = key().decode(record).data();
    SchemaAndValue valueData = value().decode(record).data();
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
    for (KeyOrValueCodec part : List.of(key(), value())) {
      changes.addAll(
          FieldChange.between(
              part.name(),
              part.display(record).tree(),
              part.display(record.withBytes(corrected)).tree()));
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
    if (key != null) {
      key.close();
    }
    if (value != null) {
      value.close();
    }
  }
}
