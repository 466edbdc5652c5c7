package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.util.KafkaHeaders;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The key, value and headers of one Kafka record, as bytes. */
public record RecordBytes(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
  public static RecordBytes of(ConsumerRecord<byte[], byte[]> record) {
    return new RecordBytes(record.key(), record.value(), Arrays.asList(record.headers().toArray()));
  }

  /**
   * Returns the value of the last header with this name as text, or null if there is no such header
   * or its value is null.
   */
  public @Nullable String lastHeaderText(String name) {
    for (int i = headers.size() - 1; i >= 0; i--) {
      Header header = headers.get(i);
      if (header.key().equals(name)) {
        return header.value() == null ? null : new String(header.value(), UTF_8);
      }
    }
    return null;
  }

  /** Whether the other record has the same key, value and headers, byte for byte. */
  public boolean hasSameContent(RecordBytes other) {
    return Arrays.equals(key, other.key)
        && Arrays.equals(value, other.value)
        && hasSameHeaders(other);
  }

  public boolean hasSameHeaders(RecordBytes other) {
    return headers.size() == other.headers.size()
        && IntStream.range(0, headers.size())
            .allMatch(i -> isSameHeader(headers.get(i), other.headers.get(i)));
  }

  private static boolean isSameHeader(Header one, Header other) {
    return one.key().equals(other.key()) && Arrays.equals(one.value(), other.value());
  }

  /** Estimates how many bytes the record takes in memory and in a topic. */
  public int size() {
    int size = length(key) + length(value);
    for (Header header : headers) {
      size += header.key().length() + length(header.value());
    }
    return size;
  }

  /** Creates a header that holds the value's {@code toString()} in UTF-8. */
  public static Header textHeader(String name, Object value) {
    return KafkaHeaders.header(name, value.toString().getBytes(UTF_8));
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
