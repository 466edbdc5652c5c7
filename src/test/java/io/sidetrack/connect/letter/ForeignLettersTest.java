package io.sidetrack.connect.letter;

import static io.sidetrack.connect.letter.Wire.header;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.letter.ForeignLetters.Found;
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

class ForeignLettersTest {
  private static final List<Header> OWN = List.of(header("trace", "t-1"));
  private static final Address ORIGIN = new Address("orders", 2, 42);

  @Test
  void readsConnects() {
    Found found = read(OWN, connect("orders", "For input string: \"x7\""));

    assertThat(found.dialect()).isEqualTo(Dialect.CONNECT);
    assertIsTheOrder(found);
    assertThat(found.letter().connector()).isEqualTo("shop");
    assertThat(found.letter().failure().stage()).isEqualTo("VALUE_CONVERTER");
    assertThat(found.letter().failure().rootCause())
        .isEqualTo("java.lang.NumberFormatException: For input string: \"x7\"");
  }

  @Test
  void readsStreams() {
    Found found = read(OWN, streams());

    assertThat(found.dialect()).isEqualTo(Dialect.STREAMS);
    assertIsTheOrder(found);
    assertThat(found.letter().failure().rootCause()).isEqualTo("a.Bad: no amount");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kafka_dlt-", "kafka_"})
  void takesSpringsFirstOrigin(String prefix) {
    Found found =
        read(
            OWN,
            spring(prefix, "orders", 42),
            List.of(header("retry_topic-attempts", "x")),
            spring(prefix, "orders-retry-0", 3));

    assertThat(found.dialect()).isEqualTo(Dialect.SPRING);
    assertIsTheOrder(found);
    assertThat(found.letter().record().timestamp()).isEqualTo(500);
    assertThat(found.letter().attempts()).isEqualTo(2);
    assertThat(found.letter().failure().rootCause()).isEqualTo("a.Cause: Listener failed");
  }

  @Test
  void aBareLetterTakesTheTopicGiven() {
    Found given = ForeignLetters.read(stored(OWN), "orders");

    assertThat(given.dialect()).isEqualTo(Dialect.NONE);
    assertThat(given.letter().origin()).hasToString("orders-1@9");
    assertThat(given.topicKnown()).isTrue();
    assertThat(given.originKnown()).isFalse();
    assertThat(read(OWN).topicKnown()).isFalse();
  }

  @Test
  void theLastWriterCounts() {
    assertIsTheOrder(read(ours(OWN)));
    assertThat(read(ours(connect("older", "x"))).dialect()).isEqualTo(Dialect.SIDETRACK);
    assertThat(read(ours(streams())).dialect()).isEqualTo(Dialect.SIDETRACK);

    Found twice = read(ours(OWN), connect("shop-dlq", "x"));
    assertThat(twice.dialect()).isEqualTo(Dialect.CONNECT);
    assertThat(twice.letter().origin().topic()).isEqualTo("shop-dlq");
    assertThat(twice.letter().record().wire().headers()).isEqualTo(ours(OWN));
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
  void likeFailuresShareAFingerprint(String message, String summary) {
    Failure failure = read(connect("orders", message)).letter().failure();

    assertThat(failure.summary()).isEqualTo("java.lang.NumberFormatException: " + summary);
    assertThat(read(connect("orders", message.replace("ann", "bo"))).letter().failure())
        .extracting(Failure::fingerprint)
        .isEqualTo(failure.fingerprint())
        .isNotEqualTo(read(connect("orders", "other")).letter().failure().fingerprint());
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

        Letter letter = read(damaged).letter();
        assertThat(Address.parse(letter.origin().toString())).isEqualTo(letter.origin());
        assertThat(letter.record().wire().headers()).isEmpty();
      }
    }
    assertThat(read(connect("not a topic", "x")).originKnown()).isFalse();
  }

  @Test
  void oneOfOursThatIsDamagedSaysHow() {
    assertThatThrownBy(() -> read(List.of(header(HeaderNames.VERSION, 1))))
        .isInstanceOf(FormatException.class)
        .hasMessageContaining(HeaderNames.ORIGINAL_HEADERS);
  }

  private static void assertIsTheOrder(Found found) {
    assertThat(found.originKnown()).isTrue();
    assertThat(found.letter().origin()).isEqualTo(ORIGIN);
    assertThat(found.letter().record().wire().headers()).isEqualTo(OWN);
    assertThat(found.letter().record().wire().value()).asString(UTF_8).isEqualTo("v");
  }

  private static List<Header> ours(List<Header> original) {
    RawRecord record =
        new RawRecord(ORIGIN, 500, TimestampType.CREATE_TIME, stored(original).wire());
    Letter letter =
        new Letter(record, "shop", 0, 1, 0, 600, 0, Failure.of("gap", "A gap"), null, false);
    return Letters.write(letter, Letters.DEFAULT_HEADER_BYTES).headers();
  }

  private static List<Header> connect(String topic, String cause) {
    return List.of(
        header(HeaderNames.TOPIC, topic),
        header(HeaderNames.PARTITION, 2),
        header(HeaderNames.OFFSET, 42),
        header(HeaderNames.CONNECTOR, "shop"),
        header(HeaderNames.TASK, 1),
        header(HeaderNames.STAGE, "VALUE_CONVERTER"),
        header(HeaderNames.COMPONENT, "a.Converter"),
        header(HeaderNames.EXCEPTION_CLASS, "a.DataException"),
        new RecordHeader(HeaderNames.MESSAGE, null),
        header(
            HeaderNames.STACK_TRACE,
            "a.DataException\r\n\tat a.B.c(B.java:1)\r\nCaused by: java.lang.NumberFormatException: "
                + cause
                + "\r\n\t... 3 more\r\n"));
  }

  private static List<Header> streams() {
    return List.of(
        header("__streams.errors.exception", "a.Bad: no amount"),
        header("__streams.errors.message", "no amount"),
        header("__streams.errors.stacktrace", "a.Bad: no amount\n\tat a.B.c(B.java:1)\n"),
        header("__streams.errors.topic", "orders"),
        header("__streams.errors.partition", 2),
        header("__streams.errors.offset", 42));
  }

  private static List<Header> spring(String prefix, String topic, long offset) {
    return List.of(
        header(prefix + "exception-fqcn", "a.ListenerFailed"),
        header(prefix + "exception-cause-fqcn", "a.Cause"),
        header(prefix + "exception-message", "Listener failed"),
        header(prefix + "original-topic", topic),
        new RecordHeader(prefix + "original-partition", new byte[] {0, 0, 0, 2}),
        new RecordHeader(
            prefix + "original-offset", ByteBuffer.allocate(8).putLong(offset).array()),
        new RecordHeader(
            prefix + "original-timestamp", ByteBuffer.allocate(8).putLong(500).array()));
  }

  @SafeVarargs
  private static Found read(List<Header>... parts) {
    return ForeignLetters.read(stored(Stream.of(parts).flatMap(List::stream).toList()), null);
  }

  private static RawRecord stored(List<Header> headers) {
    Wire wire = new Wire(null, "v".getBytes(UTF_8), headers);
    return new RawRecord(new Address("dlq", 1, 9), 700, TimestampType.CREATE_TIME, wire);
  }
}
