package io.sidetrack.connect.verdict;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sidetrack.connect.letter.RecordAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The stage and the plugin that threw an exception, and the records that the plugin was given.
 *
 * @param component the class of the converter, transform or sink task
 * @param topic the source topic
 * @param records what that component was given: one record if it failed alone, and none if a
 *     converter failed
 * @param origin the failed record's place in its source topic, or null if no single record failed
 */
public record ErrorContext(
    Stage stage,
    String component,
    String topic,
    List<? extends ConnectRecord<?>> records,
    @Nullable RecordAddress origin) {

  /** If exactly one record failed, uses that record's topic, partition and offset as the origin. */
  public ErrorContext(
      Stage stage, String component, String topic, List<? extends ConnectRecord<?>> records) {
    this(stage, component, topic, records, originOf(topic, records));
  }

  private static @Nullable RecordAddress originOf(
      String topic, List<? extends ConnectRecord<?>> records) {
    return records.size() == 1
            && records.get(0) instanceof SinkRecord only
            && only.originalKafkaPartition() != null
        ? new RecordAddress(topic, only.originalKafkaPartition(), only.originalKafkaOffset())
        : null;
  }

  /**
   * Whether a key, value or header of any record contains this text, ignoring case. If so, an error
   * message with that text may just be quoting the record.
   */
  public boolean anyRecordContains(String text) {
    String sought = text.toLowerCase(Locale.ROOT);
    for (ConnectRecord<?> record : records) {
      if (containsText(record.key(), sought)
          || containsText(record.value(), sought)
          || containsText(record.headers(), sought)) {
        return true;
      }
    }
    return false;
  }

  private static boolean containsText(@Nullable Object data, String sought) {
    if (data instanceof String text) {
      return text.toLowerCase(Locale.ROOT).contains(sought);
    } else if (data instanceof byte[] bytes) {
      return containsText(new String(bytes, UTF_8), sought);
    } else if (data instanceof ByteBuffer bytes) {
      return containsText(UTF_8.decode(bytes.duplicate()).toString(), sought);
    } else if (data instanceof Struct struct) {
      return struct.schema().fields().stream()
          .anyMatch(field -> containsText(struct.get(field), sought));
    } else if (data instanceof Map<?, ?> map) {
      return containsText(map.keySet(), sought) || containsText(map.values(), sought);
    } else if (data instanceof Iterable<?> items) {
      for (Object item : items) {
        if (containsText(item, sought)) {
          return true;
        }
      }
    }
    return data instanceof Header header && containsText(header.value(), sought);
  }
}
