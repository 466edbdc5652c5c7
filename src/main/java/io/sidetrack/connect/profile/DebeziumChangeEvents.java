package io.sidetrack.connect.profile;

import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Recognises Debezium's change events by their {@code op} field, with or without a schema. This is
 * part of no {@link SinkProfile}, because a source writes these events and any sink may read them.
 */
public final class DebeziumChangeEvents {
  private static final String OPERATION_FIELD = "op";

  private DebeziumChangeEvents() {}

  public static boolean isTruncate(SinkRecord record) {
    return "t".equals(operationOf(record.value()));
  }

  public static boolean isDelete(SinkRecord record) {
    return "d".equals(operationOf(record.value()));
  }

  private static @Nullable Object operationOf(@Nullable Object value) {
    if (value instanceof Struct struct) {
      return struct.schema().field(OPERATION_FIELD) == null ? null : struct.get(OPERATION_FIELD);
    }
    return value instanceof Map<?, ?> map ? map.get(OPERATION_FIELD) : null;
  }
}
