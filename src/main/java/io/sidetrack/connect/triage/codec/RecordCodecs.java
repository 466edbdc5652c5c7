package io.sidetrack.connect.triage.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Utf8;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.util.LargeStack;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Values;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decodes and corrects whole records, with one connector's key and value converters. A key or value
 * that a correction does not change keeps its original bytes. The class is thread-safe with the
 * built-in formats.
 *
 * <p>Its methods throw {@code DataException} if a correction cannot be applied, and {@link #check}
 * throws it if the connector could not read the result. They throw {@code RetriableException} if
 * the schema registry is unreachable.
 */
public final class RecordCodecs implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RecordCodecs.class);

  private final Supplier<? extends Map<String, ?>> converters;
  private final ConverterOverrides overrides;
  private final Map<String, ?> registrySettings;

  /** Every codec made so far. One that is outdated stays open, as a thread may still use it. */
  private final Map<CodecSettings, KeyOrValueCodec> created;

  private @Nullable Current current;

  private record CodecSettings(Map<String, ?> converters, boolean isKey) {}

  /** The codecs for the connector's present settings, each pair with the key's codec first. */
  private record Current(
      Map<String, ?> converters,
      List<KeyOrValueCodec> correcting,
      List<KeyOrValueCodec> checking) {}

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
    this(() -> converters, ConverterOverrides.NONE, registrySettings);
  }

  /**
   * Creates codecs that follow the connector's settings. A console or a reprocessor outlives a
   * change of the connector's converter, and must then check corrections with the new one.
   */
  public RecordCodecs(
      Supplier<? extends Map<String, ?>> converters,
      ConverterOverrides overrides,
      Map<String, ?> registrySettings) {
    this(converters, overrides, registrySettings, new ConcurrentHashMap<>());
  }

  private RecordCodecs(
      Supplier<? extends Map<String, ?>> converters,
      ConverterOverrides overrides,
      Map<String, ?> registrySettings,
      Map<CodecSettings, KeyOrValueCodec> created) {
    this.created = created;
    this.converters = converters;
    this.overrides = overrides;
    this.registrySettings = registrySettings;
  }

  /** Other codecs for the same connector. They are closed together with these. */
  public RecordCodecs withOverrides(ConverterOverrides newOverrides) {
    return new RecordCodecs(converters, newOverrides, registrySettings, created);
  }

  public KeyOrValueCodec keyCodec() {
    return current().correcting.get(0);
  }

  public KeyOrValueCodec valueCodec() {
    return current().correcting.get(1);
  }

  private Current current() {
    // The supplier may take the journal's lock, so it is called before this object's is taken.
    Map<String, ?> settings = converters.get();
    synchronized (this) {
      if (current == null || !current.converters.equals(settings)) {
        current =
            new Current(
                settings,
                codecsFor(overrides.forCorrecting(settings)),
                codecsFor(overrides.forChecking(settings)));
      }
      return current;
    }
  }

  private List<KeyOrValueCodec> codecsFor(Map<String, ?> settings) {
    return Stream.of(true, false)
        .map(
            isKey ->
                created.computeIfAbsent(
                    new CodecSettings(settings, isKey),
                    absent -> new KeyOrValueCodec(settings, registrySettings, isKey)))
        .toList();
  }

  /** Encodes a person's edits. A null argument leaves that key, value or headers unchanged. */
  public RecordBytes encodeEdits(
      RawRecord record,
      @Nullable PayloadEdit newKey,
      @Nullable PayloadEdit newValue,
      @Nullable List<Header> newHeaders) {
    RecordBytes old = record.bytes();
    Headers headers = KafkaHeaders.copyOf(newHeaders == null ? old.headers() : newHeaders);
    byte[] key =
        newKey == null ? old.key() : new EditEncoder(keyCodec(), record, headers).encode(newKey);
    byte[] value =
        newValue == null
            ? old.value()
            : new EditEncoder(valueCodec(), record, headers).encode(newValue);
    return new RecordBytes(key, value, List.of(headers.toArray()));
  }

  /**
   * Checks a correction by decoding the bytes that would be sent, key and value both, as the
   * connector would. Every correction of the CLI, the console and the reprocessor passes through
   * here. Bytes that are the record's own are no correction, and always pass.
   *
   * @throws DataException if the connector could not read the key or the value
   */
  public CorrectionCheck check(RawRecord record, RecordBytes corrected) {
    if (record.bytes().hasSameContent(corrected)) {
      return CorrectionCheck.NO_WARNINGS;
    }
    RawRecord after = record.withBytes(corrected);
    String unchecked =
        current().checking.stream()
            .flatMap(part -> Stream.ofNullable(part.check(record, after)))
            .collect(Collectors.joining(" "));
    boolean delete = isNewDelete(record, after);
    log.debug(
        "The correction of {} passes (fully checked={}, delete={})",
        Quoting.forLog(record.origin()),
        unchecked.isEmpty(),
        delete);
    return new CorrectionCheck(delete, unchecked.isEmpty() ? null : unchecked);
  }

  /**
   * Checks a correction that starts from the original of an edited record. The original itself is
   * never refused, because it must be possible to take back an edit of an unreadable record.
   *
   * @param record the record as it is now, with the edit that failed
   */
  public CorrectionCheck checkRestored(
      RawRecord record, RecordBytes original, RecordBytes corrected) {
    RawRecord before = record.withBytes(original);
    RawRecord after = record.withBytes(corrected);
    boolean delete = isNewDelete(record, after);
    if (!original.hasSameContent(corrected)) {
      return new CorrectionCheck(delete, check(before, corrected).unchecked());
    }
    List<String> doubts = new ArrayList<>();
    for (KeyOrValueCodec part : current().checking) {
      try {
        Optional.ofNullable(part.check(before, before)).ifPresent(doubts::add);
      } catch (DataException e) {
        doubts.add(
            "The original %s is sent as it came, although the connector could not read it."
                .formatted(part.name()));
      }
    }
    return new CorrectionCheck(delete, doubts.isEmpty() ? null : String.join(" ", doubts));
  }

  /** Whether the sink gets a null value for this record. */
  public boolean isDelete(RawRecord record) {
    return current().checking.get(1).readsAsNull(record);
  }

  private boolean isNewDelete(RawRecord before, RawRecord after) {
    return isDelete(after)
        && !(Arrays.equals(before.bytes().key(), after.bytes().key()) && isDelete(before));
  }

  /**
   * Runs repair rules or transforms over the decoded record, and encodes the result in the record's
   * original format. The correction sees header values as bytes. If it changes the topic, partition
   * or timestamp, that change is ignored. It can run twice for a deeply nested record.
   *
   * @param avroSubject if set, the value is written as Avro under this subject's latest schema
   * @return nothing if the correction returned null
   */
  public Optional<RecordBytes> correct(
      RawRecord record,
      Function<SinkRecord, @Nullable SinkRecord> correction,
      @Nullable String avroSubject) {
    return LargeStack.retryOnOverflow(
        () -> decodeCorrectAndEncode(record, correction, avroSubject));
  }

  private Optional<RecordBytes> decodeCorrectAndEncode(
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
      RawRecord after = record.withBytes(corrected);
      if (!Arrays.equals(part.bytes(record), part.bytes(after))) {
        changes.addAll(FieldChange.between(part, record, after));
      }
    }
    List<FieldChange> byName =
        FieldChange.between("headers", headersAsJson(record.bytes()), headersAsJson(corrected));
    changes.addAll(byName);
    if (byName.isEmpty() && !record.bytes().hasSameHeaders(corrected)) {
      changes.add(new FieldChange("headers", listHeaders(record.bytes()), listHeaders(corrected)));
    }
    return changes;
  }

  /** Shows what the last text of each name cannot: repeated names, order, and binary values. */
  private static String listHeaders(RecordBytes recordBytes) {
    ArrayNode headers = JsonNodeFactory.instance.arrayNode();
    for (Header header : recordBytes.headers()) {
      byte[] value = header.value();
      if (value == null || Utf8.isWellFormed(value)) {
        headers.addObject().put(header.key(), value == null ? null : new String(value, UTF_8));
      } else {
        headers.addObject().putObject(header.key()).put("base64", value);
      }
    }
    return headers.toString();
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
    created.values().forEach(KeyOrValueCodec::close);
  }
}
