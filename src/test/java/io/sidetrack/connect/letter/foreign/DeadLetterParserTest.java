package io.sidetrack.connect.letter.foreign;

import static io.sidetrack.connect.letter.RecordBytes.textHeader;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DeadLetterParser.ParsedDeadLetter;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DeadLetterParserTest {
  private static final List<Header> OWN = List.of(textHeader("trace", "t-1"));
  private static final RecordAddress ORIGIN = new RecordAddress("orders", 2, 42);

  @Test
  void readsConnectHeaders() {
    ParsedDeadLetter found = read(OWN, connect("orders", "For input string: \"x7\""));

    assertThat(found.headerFormat()).isEqualTo(DlqHeaderFormat.CONNECT);
    assertIsTheOrder(found);
    assertThat(found.failedRecord().connector()).isEqualTo("shop");
    assertThat(found.failedRecord().failure().stage()).isEqualTo("VALUE_CONVERTER");
    assertThat(found.failedRecord().failure().rootCause())
        .isEqualTo("java.lang.NumberFormatException: For input string: \"x7\"");
  }

  @Test
  void readsStreamsHeaders() {
    ParsedDeadLetter found = read(OWN, streams());

    assertThat(found.headerFormat()).isEqualTo(DlqHeaderFormat.STREAMS);
    assertIsTheOrder(found);
    assertThat(found.failedRecord().failure().rootCause()).isEqualTo("a.Bad: no amount");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kafka_dlt-", "kafka_"})
  void takesSpringsFirstOrigin(String prefix) {
    ParsedDeadLetter found =
        read(
            OWN,
            spring(prefix, "orders", 42),
            List.of(textHeader("retry_topic-attempts", "x")),
            spring(prefix, "orders-retry-0", 3));

    assertThat(found.headerFormat()).isEqualTo(DlqHeaderFormat.SPRING);
    assertIsTheOrder(found);
    assertThat(found.failedRecord().record().timestamp()).isEqualTo(500);
    assertThat(found.failedRecord().attempts()).isEqualTo(2);
    assertThat(found.failedRecord().failure().rootCause()).isEqualTo("a.Cause: Listener failed");
  }

  @Test
  void aDeadLetterWithoutHeadersTakesTheGivenTopic() {
    ParsedDeadLetter given = DeadLetterParser.parse(stored(OWN), "orders");

    assertThat(given.headerFormat()).isEqualTo(DlqHeaderFormat.NONE);
    assertThat(given.failedRecord().origin()).hasToString("orders-1@9");
    assertThat(given.topicKnown()).isTrue();
    assertThat(given.originKnown()).isFalse();
    assertThat(read(OWN).topicKnown()).isFalse();
  }

  @Test
  void theLastWriterCounts() {
    assertIsTheOrder(read(ours(OWN)));
    assertThat(read(ours(connect("older", "x"))).headerFormat())
        .isEqualTo(DlqHeaderFormat.SIDETRACK);
    assertThat(read(ours(streams())).headerFormat()).isEqualTo(DlqHeaderFormat.SIDETRACK);

    ParsedDeadLetter twice = read(ours(OWN), connect("shop-dlq", "x"));
    assertThat(twice.headerFormat()).isEqualTo(DlqHeaderFormat.CONNECT);
    assertThat(twice.failedRecord().origin().topic()).isEqualTo("shop-dlq");
    assertThat(twice.failedRecord().record().bytes().headers()).isEqualTo(ours(OWN));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          For input string: "ann"                      | For input string: ?
          Unrecognized token 'ann': it can't be read   | Unrecognized token ?: it can't be read
          Key (mail)=(ann (jr)) exists                 | Key ? exists
          no order A-17 for ann@example.com, id=7      | no order ? for ? id=?
          row violates check constraint "amount_1"     | row violates check constraint "amount_1"
          cut short: {"name": ann                      | cut short: ?
          """)
  void similarFailuresShareAFingerprint(String message, String summary) {
    Failure failure = read(connect("orders", message)).failedRecord().failure();

    assertThat(failure.summary()).isEqualTo("java.lang.NumberFormatException: " + summary);
    assertThat(read(connect("orders", message.replace("ann", "bo"))).failedRecord().failure())
        .extracting(Failure::fingerprint)
        .isEqualTo(failure.fingerprint())
        .isNotEqualTo(read(connect("orders", "other")).failedRecord().failure().fingerprint());
  }

  @Test
  void damagedForeignHeadersCountAsMissing() {
    Random random = new Random(1);
    for (List<Header> whole :
        List.of(connect("orders", "x"), streams(), spring("kafka_", "orders", 1))) {
      for (int round = 0; round < 500; round++) {
        List<Header> damaged = new ArrayList<>(whole);
        int victim = random.nextInt(whole.size());
        byte[] noise = new byte[random.nextInt(10)];
        random.nextBytes(noise);
        damaged.set(victim, new RecordHeader(whole.get(victim).key(), round < 50 ? null : noise));

        FailedRecord failedRecord = read(damaged).failedRecord();
        assertThat(RecordAddress.parse(failedRecord.origin().toString()))
            .isEqualTo(failedRecord.origin());
        assertThat(failedRecord.record().bytes().headers()).isEmpty();
      }
    }
    assertThat(read(connect("not a topic", "x")).originKnown()).isFalse();
  }

  @Test
  void aDamagedSidetrackDeadLetterNamesTheBadHeader() {
    assertThatThrownBy(() -> read(List.of(textHeader(HeaderNames.VERSION, 1))))
        .isInstanceOf(FormatException.class)
        .hasMessageContaining(HeaderNames.ORIGINAL_HEADERS);
  }

  private static void assertIsTheOrder(ParsedDeadLetter found) {
    assertThat(found.originKnown()).isTrue();
    assertThat(found.failedRecord().origin()).isEqualTo(ORIGIN);
    assertThat(found.failedRecord().record().bytes().headers()).isEqualTo(OWN);
    assertThat(found.failedRecord().record().bytes().value()).asString(UTF_8).isEqualTo("v");
  }

  private static List<Header> ours(List<Header> original) {
    RawRecord record =
        new RawRecord(ORIGIN, 500, TimestampType.CREATE_TIME, stored(original).bytes());
    FailedRecord failedRecord =
        new FailedRecord(record, "shop", 0, 1, 0, 600, 0, Failure.of("gap", "A gap"), null, false);
    return FailedRecordSerde.write(failedRecord, FailedRecordSerde.DEFAULT_HEADER_BYTES).headers();
  }

  private static List<Header> connect(String topic, String cause) {
    return List.of(
        textHeader(HeaderNames.TOPIC, topic),
        textHeader(HeaderNames.PARTITION, 2),
        textHeader(HeaderNames.OFFSET, 42),
        textHeader(HeaderNames.CONNECTOR, "shop"),
        textHeader(HeaderNames.TASK, 1),
        textHeader(HeaderNames.STAGE, "VALUE_CONVERTER"),
        textHeader(HeaderNames.COMPONENT, "a.Converter"),
        textHeader(HeaderNames.EXCEPTION_CLASS, "a.DataException"),
        new RecordHeader(HeaderNames.MESSAGE, null),
        textHeader(
            HeaderNames.STACK_TRACE,
            "a.DataException\r\n\tat a.B.c(B.java:1)\r\nCaused by: java.lang.NumberFormatException: "
                + cause
                + "\r\n\t... 3 more\r\n"));
  }

  private static List<Header> streams() {
    return List.of(
        textHeader("__streams.errors.exception", "a.Bad: no amount"),
        textHeader("__streams.errors.message", "no amount"),
        textHeader("__streams.errors.stacktrace", "a.Bad: no amount\n\tat a.B.c(B.java:1)\n"),
        textHeader("__streams.errors.topic", "orders"),
        textHeader("__streams.errors.partition", 2),
        textHeader("__streams.errors.offset", 42));
  }

  private static List<Header> spring(String prefix, String topic, long offset) {
    return List.of(
        textHeader(prefix + "exception-fqcn", "a.ListenerFailed"),
        textHeader(prefix + "exception-cause-fqcn", "a.Cause"),
        textHeader(prefix + "exception-message", "Listener failed"),
        textHeader(prefix + "original-topic", topic),
        new RecordHeader(prefix + "original-partition", new byte[] {0, 0, 0, 2}),
        new RecordHeader(
            prefix + "original-offset", ByteBuffer.allocate(8).putLong(offset).array()),
        new RecordHeader(
            prefix + "original-timestamp", ByteBuffer.allocate(8).putLong(500).array()));
  }

  @SafeVarargs
  private static ParsedDeadLetter read(List<Header>... parts) {
    return DeadLetterParser.parse(stored(Stream.of(parts).flatMap(List::stream).toList()), null);
  }

  private static RawRecord stored(List<Header> headers) {
    RecordBytes recordBytes = new RecordBytes(null, "v".getBytes(UTF_8), headers);
    return new RawRecord(
        new RecordAddress("dlq", 1, 9), 700, TimestampType.CREATE_TIME, recordBytes);
  }
}
