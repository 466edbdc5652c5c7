package io.sidetrack.connect.letter;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import org.apache.kafka.common.TopicPartition;

/**
 * The topic, partition and offset of a Kafka record, written as {@code topic-partition@offset}. A
 * record's address in its source topic is called its origin, and serves as its id.
 */
public record RecordAddress(String topic, int partition, long offset) {
  public RecordAddress(TopicPartition partition, long offset) {
    this(partition.topic(), partition.partition(), offset);
  }

  /**
   * Parses {@code topic-partition@offset}.
   *
   * @throws IllegalArgumentException if the text has another form
   */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static RecordAddress parse(String text) {
    int atSign = text.lastIndexOf('@');
    int dash = text.lastIndexOf('-', atSign);
    try {
      if (dash > 0) {
        return new RecordAddress(
            text.substring(0, dash),
            Integer.parseInt(text, dash + 1, atSign, 10),
            Long.parseLong(text, atSign + 1, text.length(), 10));
      }
    } catch (NumberFormatException e) {
      throw malformedAddressException(text);
    }
    throw malformedAddressException(text);
  }

  private static IllegalArgumentException malformedAddressException(String text) {
    return new IllegalArgumentException(
        "'" + text + "' is not a record's id. Write topic-partition@offset, as in orders-0@42.");
  }

  public TopicPartition topicPartition() {
    return new TopicPartition(topic, partition);
  }

  @JsonValue
  @Override
  public String toString() {
    return topic + '-' + partition + '@' + offset;
  }
}
