package io.sidetrack.connect.transforms;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.version.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Turns a dead letter from Sidetrack or from another tool into a flat row that any sink can store.
 * The row's key is the dead letter's topic, partition and offset in the DLQ. The row has no headers
 * and is never a tombstone, because many sinks reject tombstones.
 */
public final class DescribeFailure<R extends ConnectRecord<R>>
    implements Transformation<R>, Versioned {
  public static final String ORIGIN_TOPIC = "origin.topic";

  public static final ConfigDef CONFIG_DEF =
      new ConfigDef()
          .define(
              ORIGIN_TOPIC,
              ConfigDef.Type.STRING,
              "",
              ConfigDef.Importance.LOW,
              "The topic that the failed records came from. It is used for dead letters whose headers do not name their topic.");

  private @Nullable String originTopic;

  @Override
  public void configure(Map<String, ?> settings) {
    String topic = new AbstractConfig(CONFIG_DEF, settings, false).getString(ORIGIN_TOPIC);
    originTopic = topic == null || topic.isEmpty() ? null : topic;
  }

  @Override
  public R apply(R record) {
    if (!(record instanceof SinkRecord deadLetter)) {
      throw new DataException("DescribeFailure belongs on a sink connector that reads a DLQ");
    }
    RawRecord stored = toRawRecord(deadLetter);
    return record.newRecord(
        record.topic(),
        record.kafkaPartition(),
        Schema.STRING_SCHEMA,
        stored.origin().toString(),
        FailureRow.SCHEMA,
        FailureRow.of(stored, originTopic),
        record.timestamp(),
        new ConnectHeaders());
  }

  private static RawRecord toRawRecord(SinkRecord record) {
    List<Header> headers = new ArrayList<>();
    record
        .headers()
        .forEach(h -> headers.add(KafkaHeaders.header(h.key(), requireBytes(h.value(), "header"))));
    return new RawRecord(
        new RecordAddress(
            record.originalTopic(), record.originalKafkaPartition(), record.originalKafkaOffset()),
        Objects.requireNonNullElse(record.timestamp(), RawRecord.NO_TIMESTAMP),
        record.timestampType(),
        new RecordBytes(
            requireBytes(record.key(), "key"), requireBytes(record.value(), "value"), headers));
  }

  private static byte @Nullable [] requireBytes(@Nullable Object data, String part) {
    if (data == null || data instanceof byte[]) {
      return (byte[]) data;
    }
    throw new DataException(
        "DescribeFailure needs a letter's own bytes, and its %s is a %s. Set %s.converter to org.apache.kafka.connect.converters.ByteArrayConverter, and put this transform first."
            .formatted(part, data.getClass().getSimpleName(), part));
  }

  @Override
  public ConfigDef config() {
    return CONFIG_DEF;
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void close() {}
}
