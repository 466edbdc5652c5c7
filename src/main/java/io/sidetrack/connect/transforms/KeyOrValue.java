package io.sidetrack.connect.transforms;

import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.SchemaAndValue;

/** The key or the value of a record. */
enum KeyOrValue {
  KEY,
  VALUE;

  SchemaAndValue readFrom(ConnectRecord<?> record) {
    return this == KEY
        ? new SchemaAndValue(record.keySchema(), record.key())
        : new SchemaAndValue(record.valueSchema(), record.value());
  }

  <R extends ConnectRecord<R>> R replaceIn(R record, SchemaAndValue data) {
    SchemaAndValue key = this == KEY ? data : KEY.readFrom(record);
    SchemaAndValue value = this == VALUE ? data : VALUE.readFrom(record);
    return record.newRecord(
        record.topic(),
        record.kafkaPartition(),
        key.schema(),
        key.value(),
        value.schema(),
        value.value(),
        record.timestamp());
  }
}
