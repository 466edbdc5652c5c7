package io.sidetrack.connect.transforms;

import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.sink.SinkRecord;

/** Names a record in the transforms' log messages. */
final class RecordIds {
  private RecordIds() {}

  /**
   * A sink record's original {@code topic-partition@offset}. A source record has no offset yet, so
   * only its topic is named.
   */
  static String describe(ConnectRecord<?> record) {
    return record instanceof SinkRecord sink && sink.originalKafkaPartition() != null
        ? sink.originalTopic()
            + "-"
            + sink.originalKafkaPartition()
            + "@"
            + sink.originalKafkaOffset()
        : "a record of topic " + record.topic();
  }
}
