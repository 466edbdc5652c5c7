package io.sidetrack.connect.expression;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Values;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The variables that an expression can read for one record: {@code topic}, {@code partition},
 * {@code offset}, {@code key}, {@code value}, {@code headers} and {@code error}. The key, value and
 * headers are computed only when an expression first reads them, and are then kept for later reads.
 * Each {@code with} method returns a changed copy.
 */
public final class RecordVariables {
  /** A null key and value, no headers, no error, no position and an empty topic name. */
  public static final RecordVariables EMPTY =
      new RecordVariables(
          "",
          null,
          new LazyValue(() -> null),
          new LazyValue(() -> null),
          new LazyValue(Map::of),
          Map.of());

  private record Position(int partition, long offset) {}

  private final String topic;
  private final @Nullable Position position;
  private final LazyValue key;
  private final LazyValue value;
  private final LazyValue headers;
  private final Map<String, ?> error;

  private RecordVariables(
      String topic,
      @Nullable Position position,
      LazyValue key,
      LazyValue value,
      LazyValue headers,
      Map<String, ?> error) {
    this.topic = topic;
    this.position = position;
    this.key = key;
    this.value = value;
    this.headers = headers;
    this.error = error;
  }

  public static RecordVariables of(ConnectRecord<?> record) {
    return new RecordVariables(
        record.topic(),
        positionOf(record),
        new LazyValue(record::key),
        new LazyValue(record::value),
        new LazyValue(() -> headersOf(record)),
        Map.of());
  }

  public RecordVariables withTopic(String topic) {
    return new RecordVariables(topic, position, key, value, headers, error);
  }

  /**
   * Sets {@code partition} and {@code offset}. If they are not set, reading either throws an {@link
   * ExpressionException}.
   */
  public RecordVariables withPosition(int partition, long offset) {
    return new RecordVariables(topic, new Position(partition, offset), key, value, headers, error);
  }

  /** Sets {@code key} to Connect data: a Struct, a Map, a primitive, null and so on. */
  public RecordVariables withKey(Supplier<? extends @Nullable Object> key) {
    return new RecordVariables(topic, position, new LazyValue(key), value, headers, error);
  }

  /** Sets {@code value} to Connect data: a Struct, a Map, a primitive, null and so on. */
  public RecordVariables withValue(Supplier<? extends @Nullable Object> value) {
    return new RecordVariables(topic, position, key, new LazyValue(value), headers, error);
  }

  /**
   * Sets {@code headers}, which expressions see as UTF-8 text. If a name is repeated, its last
   * header is used.
   */
  public RecordVariables withHeaders(Iterable<? extends Header> headers) {
    return new RecordVariables(
        topic, position, key, value, new LazyValue(() -> headersOf(headers)), error);
  }

  /** Sets {@code error}. Its entries may be any Connect data, lists included. */
  public RecordVariables withError(Map<String, ?> error) {
    return new RecordVariables(topic, position, key, value, headers, error);
  }

  Optional<Object> resolve(String variable) {
    return Optional.ofNullable(
        switch (variable) {
          case "topic" -> CelValues.toCel(topic);
          case "partition" -> CelValues.toCel(requirePosition().partition());
          case "offset" -> CelValues.toCel(requirePosition().offset());
          case "key" -> key.get();
          case "value" -> value.get();
          case "headers" -> headers.get();
          case "error" -> CelValues.toCel(error);
          default -> null;
        });
  }

  private Position requirePosition() {
    if (position == null) {
      throw new ExpressionException("the record's partition and offset are not known here");
    }
    return position;
  }

  /** Null for a source connector's record, which is not in Kafka yet. */
  private static @Nullable Position positionOf(ConnectRecord<?> record) {
    return record instanceof SinkRecord sinkRecord && sinkRecord.originalKafkaPartition() != null
        ? new Position(sinkRecord.originalKafkaPartition(), sinkRecord.originalKafkaOffset())
        : null;
  }

  private static Map<String, @Nullable String> headersOf(ConnectRecord<?> record) {
    Map<String, @Nullable String> texts = new LinkedHashMap<>();
    record.headers().forEach(header -> texts.put(header.key(), headerText(header.value())));
    return texts;
  }

  private static Map<String, @Nullable String> headersOf(Iterable<? extends Header> headers) {
    Map<String, @Nullable String> texts = new LinkedHashMap<>();
    headers.forEach(header -> texts.put(header.key(), headerText(header.value())));
    return texts;
  }

  /**
   * Returns a header's value as text. Expressions see headers as text so that they work the same
   * with any header converter. Different header converters infer different types for the same
   * bytes.
   */
  private static @Nullable String headerText(@Nullable Object header) {
    return header instanceof byte[] bytes
        ? new String(bytes, StandardCharsets.UTF_8)
        : Values.convertToString(null, header);
  }

  private static final class LazyValue {
    private final Supplier<? extends @Nullable Object> supplier;
    private @Nullable Object celValue;

    LazyValue(Supplier<? extends @Nullable Object> supplier) {
      this.supplier = supplier;
    }

    Object get() {
      if (celValue == null) {
        celValue = CelValues.toCel(supplier.get());
      }
      return celValue;
    }
  }
}
