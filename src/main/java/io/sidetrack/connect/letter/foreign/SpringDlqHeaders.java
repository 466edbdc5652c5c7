package io.sidetrack.connect.letter.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.record.Failure;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Reads the headers that Spring Kafka's {@code DeadLetterPublishingRecoverer} adds. Each pass
 * through one of Spring's retry topics appends another set of these headers. So the first set names
 * the real source topic, partition and offset, and the last set has the latest exception.
 */
record SpringDlqHeaders(List<Header> all) {
  private static final Pattern DLQ_HEADER_NAME =
      Pattern.compile("kafka_(?:dlt-)?((?:original|exception|key-exception)-.+)");

  /**
   * The prefixes of the headers in which Spring keeps its retry state. They are removed, because a
   * replayed record that kept them would resume its old back-off, or fail on its old exception.
   */
  private static final List<String> RETRY_STATE_PREFIXES =
      List.of("retry_topic-", "springDeserializerException");

  static boolean isDlqHeader(String name) {
    return name.startsWith("kafka_") && DLQ_HEADER_NAME.matcher(name).matches();
  }

  List<Header> originalHeaders() {
    return all.stream()
        .filter(
            header ->
                !isDlqHeader(header.key())
                    && RETRY_STATE_PREFIXES.stream().noneMatch(header.key()::startsWith))
        .toList();
  }

  String topic() {
    return decodeText(firstValue("original-topic"));
  }

  long partition() {
    return decodeNumber(firstValue("original-partition"));
  }

  long offset() {
    return decodeNumber(firstValue("original-offset"));
  }

  long timestamp() {
    return decodeNumber(firstValue("original-timestamp"));
  }

  TimestampType timestampType() {
    return decodeText(firstValue("original-timestamp-type"))
            .equals(TimestampType.LOG_APPEND_TIME.name)
        ? TimestampType.LOG_APPEND_TIME
        : TimestampType.CREATE_TIME;
  }

  String group() {
    return decodeText(firstValue("original-consumer-group"));
  }

  int attempts() {
    return values("original-topic").size();
  }

  Failure failure() {
    boolean keyFailed =
        values("exception-fqcn").isEmpty() && !values("key-exception-fqcn").isEmpty();
    String prefix = keyFailed ? "key-exception-" : "exception-";
    return ForeignFailureFactory.create(
        "",
        "",
        lastText(prefix + "fqcn"),
        lastText("exception-cause-fqcn"),
        lastText(prefix + "message"),
        lastText(prefix + "stacktrace"));
  }

  private byte @Nullable [] firstValue(String name) {
    List<byte[]> values = values(name);
    return values.isEmpty() ? null : values.get(0);
  }

  private String lastText(String name) {
    List<byte[]> values = values(name);
    return values.isEmpty() ? "" : decodeText(values.get(values.size() - 1));
  }

  private List<byte[]> values(String name) {
    return all.stream()
        .filter(header -> header.value() != null && isNamed(header, name))
        .map(Header::value)
        .toList();
  }

  private static boolean isNamed(Header header, String name) {
    if (!header.key().endsWith(name)) {
      return false;
    }
    Matcher matcher = DLQ_HEADER_NAME.matcher(header.key());
    return matcher.matches() && matcher.group(1).equals(name);
  }

  private static String decodeText(byte @Nullable [] value) {
    return value == null ? "" : new String(value, UTF_8);
  }

  /**
   * Decodes a big-endian int or long. Returns {@link DeadLetterParser#MISSING} for any other value.
   */
  private static long decodeNumber(byte @Nullable [] value) {
    if (value == null) {
      return DeadLetterParser.MISSING;
    }
    return switch (value.length) {
      case Integer.BYTES -> ByteBuffer.wrap(value).getInt();
      case Long.BYTES -> ByteBuffer.wrap(value).getLong();
      default -> DeadLetterParser.MISSING;
    };
  }
}
