package io.sidetrack.connect.letter.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Parses a dead letter written by Sidetrack, Kafka Connect, Kafka Streams or Spring Kafka into a
 * {@link FailedRecord}.
 */
public final class DeadLetterParser {
  /** Stands for a number whose header is absent or damaged. */
  static final long MISSING = -1;

  private static final String STREAMS_PREFIX = "__streams.errors.";
  private static final Pattern TOPIC_NAME = Pattern.compile("[a-zA-Z0-9._-]{1,249}");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

  /**
   * A parsed dead letter, and how much is really known of its origin, which is its address in the
   * source topic.
   *
   * @param failedRecord the record, with its original headers only. For a foreign dead letter,
   *     {@code failure} is never null, and {@code firstFailure} is the DLQ record's timestamp,
   *     because other tools do not store the time of the first failure.
   * @param topicKnown true if a header or the caller named the source topic. If false, the origin
   *     has the DLQ's own name as its topic.
   * @param originKnown true if the headers gave the source topic, partition and offset. If false,
   *     the origin has the dead letter's own partition and offset, which make a usable id but say
   *     nothing about the source.
   */
  public record ParsedDeadLetter(
      FailedRecord failedRecord,
      DlqHeaderFormat headerFormat,
      boolean topicKnown,
      boolean originKnown) {}

  /**
   * What another tool's error headers say. Missing text is empty, and a missing number is {@link
   * #MISSING}.
   *
   * @param writer the connector or consumer group that wrote the dead letter
   */
  private record ErrorHeaders(
      String topic,
      long partition,
      long offset,
      String writer,
      long task,
      int attempts,
      Failure failure) {}

  private DeadLetterParser() {}

  /** The same as {@link #parse(RawRecord, String)}, for a consumer's record. */
  public static ParsedDeadLetter parse(
      ConsumerRecord<byte[], byte[]> record, @Nullable String originTopic) {
    RecordAddress dlqAddress =
        new RecordAddress(record.topic(), record.partition(), record.offset());
    return parse(
        new RawRecord(
            dlqAddress, record.timestamp(), record.timestampType(), RecordBytes.of(record)),
        originTopic);
  }

  /**
   * Parses a dead letter. A damaged header of another tool is treated as missing.
   *
   * @param stored the DLQ record, with its address in the DLQ as its origin
   * @param originTopic the source topic to assume if the headers name none
   * @throws FormatException if Sidetrack wrote the record and it is damaged, or has a newer format
   *     version
   */
  public static ParsedDeadLetter parse(RawRecord stored, @Nullable String originTopic) {
    DlqHeaderFormat headerFormat = headerFormatOf(stored.bytes());
    List<Header> headers = new ArrayList<>(stored.bytes().headers());
    RawRecord withTimestamp = stored;
    ErrorHeaders errorHeaders;
    switch (headerFormat) {
      case SIDETRACK -> {
        return new ParsedDeadLetter(
            FailedRecordSerde.read(stored.bytes()), headerFormat, true, true);
      }
      case CONNECT ->
          errorHeaders =
              parseConnectHeaders(removeLastHeaders(headers, HeaderNames.CONNECT_PREFIX));
      case STREAMS ->
          errorHeaders = parseStreamsHeaders(removeLastHeaders(headers, STREAMS_PREFIX));
      case SPRING -> {
        SpringDlqHeaders spring = new SpringDlqHeaders(headers);
        headers = spring.originalHeaders();
        errorHeaders = parseSpringHeaders(spring);
        if (spring.timestamp() >= 0) {
          withTimestamp =
              new RawRecord(
                  stored.origin(), spring.timestamp(), spring.timestampType(), stored.bytes());
        }
      }
      default -> errorHeaders = parseConnectHeaders(Map.of());
    }
    RecordBytes original =
        new RecordBytes(stored.bytes().key(), stored.bytes().value(), List.copyOf(headers));
    return toDeadLetter(
        headerFormat,
        errorHeaders,
        withTimestamp.withBytes(original),
        stored.timestamp(),
        originTopic);
  }

  private static ParsedDeadLetter toDeadLetter(
      DlqHeaderFormat headerFormat,
      ErrorHeaders errorHeaders,
      RawRecord record,
      long deadLetteredAt,
      @Nullable String fallbackTopic) {
    RecordAddress dlqAddress = record.origin();
    boolean hasTopic = TOPIC_NAME.matcher(errorHeaders.topic()).matches();
    boolean hasOrigin =
        hasTopic && isNonNegativeInt(errorHeaders.partition()) && errorHeaders.offset() >= 0;
    String topic =
        hasTopic
            ? errorHeaders.topic()
            : fallbackTopic != null ? fallbackTopic : dlqAddress.topic();
    RecordAddress origin =
        hasOrigin
            ? new RecordAddress(topic, (int) errorHeaders.partition(), errorHeaders.offset())
            : new RecordAddress(topic, dlqAddress.partition(), dlqAddress.offset());
    FailedRecord failedRecord =
        new FailedRecord(
            new RawRecord(origin, record.timestamp(), record.timestampType(), record.bytes()),
            errorHeaders.writer(),
            isNonNegativeInt(errorHeaders.task()) ? (int) errorHeaders.task() : 0,
            Math.max(1, errorHeaders.attempts()),
            0,
            Math.max(0, deadLetteredAt),
            0,
            errorHeaders.failure(),
            null,
            false);
    return new ParsedDeadLetter(
        failedRecord, headerFormat, hasTopic || fallbackTopic != null, hasOrigin);
  }

  /**
   * Returns the header format of the tool that wrote the record last.
   *
   * <p>Each tool appends its headers to the existing ones, so a dead letter that failed again
   * elsewhere carries two formats. Connect's headers need care, because Sidetrack itself writes one
   * set of them after its version header. Connect therefore counts as the later writer only if a
   * second set follows that header.
   */
  public static DlqHeaderFormat headerFormatOf(RecordBytes recordBytes) {
    DlqHeaderFormat last = DlqHeaderFormat.NONE;
    int connectHeaderSets = 0;
    for (Header header : recordBytes.headers()) {
      String name = header.key();
      if (name.equals(HeaderNames.VERSION)) {
        last = DlqHeaderFormat.SIDETRACK;
        connectHeaderSets = 0;
      } else if (name.startsWith(HeaderNames.CONNECT_PREFIX)) {
        connectHeaderSets += name.equals(HeaderNames.TOPIC) ? 1 : 0;
        last =
            last == DlqHeaderFormat.SIDETRACK && connectHeaderSets <= 1
                ? last
                : DlqHeaderFormat.CONNECT;
      } else if (name.startsWith(STREAMS_PREFIX)) {
        last = DlqHeaderFormat.STREAMS;
      } else if (SpringDlqHeaders.isDlqHeader(name)) {
        last = DlqHeaderFormat.SPRING;
      }
    }
    return last;
  }

  /**
   * For each header name with this prefix, removes the last header of that name. Returns the
   * removed values by name.
   */
  private static Map<String, String> removeLastHeaders(List<Header> headers, String prefix) {
    Map<String, String> removed = new HashMap<>();
    for (int i = headers.size() - 1; i >= 0; i--) {
      Header header = headers.get(i);
      if (header.key().startsWith(prefix) && !removed.containsKey(header.key())) {
        removed.put(header.key(), header.value() == null ? "" : new String(header.value(), UTF_8));
        headers.remove(i);
      }
    }
    return removed;
  }

  private static ErrorHeaders parseConnectHeaders(Map<String, String> added) {
    return new ErrorHeaders(
        headerText(added, HeaderNames.TOPIC),
        parseNumberHeader(added, HeaderNames.PARTITION),
        parseNumberHeader(added, HeaderNames.OFFSET),
        headerText(added, HeaderNames.CONNECTOR),
        parseNumberHeader(added, HeaderNames.TASK),
        1,
        ForeignFailureFactory.create(
            headerText(added, HeaderNames.STAGE),
            headerText(added, HeaderNames.COMPONENT),
            headerText(added, HeaderNames.EXCEPTION_CLASS),
            "",
            headerText(added, HeaderNames.MESSAGE),
            headerText(added, HeaderNames.STACK_TRACE)));
  }

  private static ErrorHeaders parseStreamsHeaders(Map<String, String> added) {
    // Streams writes the exception's toString(), which is its class and then its message.
    String exceptionClass = headerText(added, STREAMS_PREFIX + "exception").split(":", 2)[0];
    return new ErrorHeaders(
        headerText(added, STREAMS_PREFIX + "topic"),
        parseNumberHeader(added, STREAMS_PREFIX + "partition"),
        parseNumberHeader(added, STREAMS_PREFIX + "offset"),
        "",
        0,
        1,
        ForeignFailureFactory.create(
            "",
            "",
            exceptionClass,
            "",
            headerText(added, STREAMS_PREFIX + "message"),
            headerText(added, STREAMS_PREFIX + "stacktrace")));
  }

  private static ErrorHeaders parseSpringHeaders(SpringDlqHeaders added) {
    return new ErrorHeaders(
        added.topic(),
        added.partition(),
        added.offset(),
        added.group(),
        0,
        added.attempts(),
        added.failure());
  }

  private static String headerText(Map<String, String> added, String name) {
    return added.getOrDefault(name, "");
  }

  private static long parseNumberHeader(Map<String, String> added, String name) {
    String text = headerText(added, name);
    return NUMBER.matcher(text).matches() ? Long.parseLong(text) : MISSING;
  }

  private static boolean isNonNegativeInt(long number) {
    return number >= 0 && number <= Integer.MAX_VALUE;
  }
}
