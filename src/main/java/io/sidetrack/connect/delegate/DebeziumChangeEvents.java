package io.sidetrack.connect.delegate;

import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Recognises Debezium's change events by their {@code op} field, with or without a schema. */
final class DebeziumChangeEvents {
  private static final String OPERATION = "op";

  private DebeziumChangeEvents() {}

  static boolean isTruncate(SinkRecord record) {
    return "t".equals(operationOf(record.value()));
  }

  static boolean isDelete(SinkRecord record) {
    return "d".equals(operationOf(record.value()));
  }

  private static @Nullable Object operationOf(@Nullable Object value) {
    if (value instanceof Struct struct) {
      return struct.schema().field(OPERATION) == null ? null : struct.get(OPERATION);
    }
    return value instanceof Map<?, ?> map ? map.get(OPERATION) : null;
  }
}
