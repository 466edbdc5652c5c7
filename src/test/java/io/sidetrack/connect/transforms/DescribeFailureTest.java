package io.sidetrack.connect.transforms;

import static io.sidetrack.connect.rig.KafkaTestClient.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import java.nio.ByteBuffer;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DescribeFailureTest {
  private final DescribeFailure<SinkRecord> transform = new DescribeFailure<>();

  @Test
  void describesOneOfOurs() {
    RecordBytes original =
        new RecordBytes(bytes("k"), bytes("{\"é\":1}"), List.of(header("trace", "abc")));
    RawRecord record =
        new RawRecord(
            new RecordAddress("orders", 2, 42), 1000, TimestampType.CREATE_TIME, original);
    Failure failure =
        new Failure("TASK_PUT", "Sink", "Oops", "outer", "root", "at x", "23514", "check", "f00d");
    FailedRecord failedRecord =
        new FailedRecord(record, "shop", 0, 4, 1, 2000, 0, failure, null, false);

    assertThat(row(FailedRecordSerde.write(failedRecord, 2048), 3000))
        .containsAllEntriesOf(
            Map.of(
                "letter",
                "dlq-0@7",
                "id",
                "orders-2@42",
                "dialect",
                "sidetrack",
                "connector",
                "shop",
                "origin_topic",
                "orders",
                "origin_partition",
                2,
                "origin_offset",
                42L,
                "origin_time",
                new Date(1000),
                "first_failure_time",
                new Date(2000),
                "letter_time",
                new Date(3000)))
        .containsAllEntriesOf(
            Map.of(
                "attempts", 4,
                "replays", 1,
                "stage", "TASK_PUT",
                "code", "23514",
                "message", "outer",
                "root_cause", "root",
                "record_key", "k",
                "payload", "{\"é\":1}",
                "payload_encoding", "text",
                "headers", "[{\"name\":\"trace\",\"value\":\"abc\",\"encoding\":\"text\"}]"));
  }

  @ParameterizedTest
  @CsvSource({
    "connect, __connect.errors., exception.message",
    "streams, __streams.errors., message"
  })
  void describesTextDialects(String dialect, String prefix, String message) {
    assertThat(
            row(
                header(prefix + "topic", "orders"),
                header(prefix + "partition", 1),
                header(prefix + "offset", 5),
                header(prefix + message, "bad \0 byte")))
        .containsEntry("dialect", dialect)
        .containsEntry("id", "orders-1@5")
        .containsEntry("message", "bad \uFFFD byte")
        .containsEntry("headers", "[]");
  }

  @Test
  void describesSprings() {
    assertThat(
            row(
                header("kafka_dlt-original-topic", "orders"),
                new RecordHeader("kafka_dlt-original-partition", new byte[] {0, 0, 0, 1}),
                new RecordHeader(
                    "kafka_dlt-original-offset", ByteBuffer.allocate(8).putLong(5).array()),
                header("kafka_dlt-exception-message", "no")))
        .containsEntry("dialect", "spring")
        .containsEntry("id", "orders-1@5")
        .containsEntry("message", "no");
  }

  @Test
  void inventsNoOriginForABareTombstone() {
    assertThat(row()).containsEntry("origin_topic", null).containsEntry("payload", null);

    transform.configure(Map.of("origin.topic", "orders"));
    assertThat(row()).containsEntry("origin_topic", "orders").containsEntry("origin_offset", null);
  }

  @ParameterizedTest
  @CsvSource({"610062, YQBi, base64", "c328, wyg=, base64", "eda080, 7aCA, base64", "'', '', text"})
  void bytesThatADatabaseRefusesBecomeBase64(String hex, String text, String encoding) {
    byte[] bytes = HexFormat.of().parseHex(hex);

    assertThat(row(new RecordBytes(bytes, bytes, List.of(new RecordHeader("h", bytes))), 1))
        .containsEntry("record_key", text)
        .containsEntry("record_key_encoding", encoding)
        .containsEntry("payload", text)
        .containsEntry("payload_encoding", encoding)
        .containsEntry(
            "headers",
            "[{\"name\":\"h\",\"value\":\"%s\",\"encoding\":\"%s\"}]".formatted(text, encoding));
  }

  @Test
  void aTimeBeyondSqlIsNull() {
    assertThat(row(new RecordBytes(null, null, List.of()), Long.MAX_VALUE))
        .containsEntry("letter_time", null);
  }

  @Test
  void aDamagedLetterIsStillARow() {
    assertThat(row(header(HeaderNames.VERSION, 1))).containsEntry("code", "damaged-letter");
  }

  @Test
  void namesTheConverterThatItNeeds() {
    SinkRecord decoded = new SinkRecord("dlq", 0, null, null, null, "text", 0);
    assertThatThrownBy(() -> transform.apply(decoded))
        .hasMessageContainingAll("value.converter", "ByteArrayConverter");
  }

  private static Header header(String name, Object value) {
    return new RecordHeader(name, bytes(value.toString()));
  }

  private Map<String, Object> row(Header... headers) {
    return row(new RecordBytes(null, null, List.of(headers)), 1);
  }

  private Map<String, Object> row(RecordBytes recordBytes, long time) {
    SinkRecord letter =
        new SinkRecord(
            "dlq",
            0,
            null,
            recordBytes.key(),
            null,
            recordBytes.value(),
            7,
            time,
            TimestampType.CREATE_TIME);
    recordBytes
        .headers()
        .forEach(h -> letter.headers().add(h.key(), h.value(), Schema.OPTIONAL_BYTES_SCHEMA));
    SinkRecord described = transform.apply(letter);
    assertThat(described.key()).isEqualTo("dlq-0@7");
    assertThat(described.headers()).isEmpty();

    Struct struct = (Struct) described.value();
    struct.validate();
    Map<String, Object> row = new HashMap<>();
    struct.schema().fields().forEach(field -> row.put(field.name(), struct.get(field)));
    return row;
  }
}
