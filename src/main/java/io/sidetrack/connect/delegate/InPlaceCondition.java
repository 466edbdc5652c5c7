package io.sidetrack.connect.delegate;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.letter.RecordBytes;
import org.apache.kafka.connect.sink.SinkRecord;

/** Tells which records keep their place in their partition: {@code sidetrack.ordering.in.place}. */
public interface InPlaceCondition {
  /** For the ordering {@code none}. */
  InPlaceCondition NONE =
      new InPlaceCondition() {
        @Override
        public boolean mayMatch(RecordBytes bytes) {
          return false;
        }

        @Override
        public boolean matches(SinkRecord converted) {
          return false;
        }
      };

  /** The default. It looks only at records with no key, so that the others cost nothing. */
  InPlaceCondition DEBEZIUM_TRUNCATE =
      new InPlaceCondition() {
        @Override
        public boolean mayMatch(RecordBytes bytes) {
          return bytes.key() == null;
        }

        @Override
        public boolean matches(SinkRecord converted) {
          return DebeziumChangeEvents.isTruncate(converted);
        }
      };

  static InPlaceCondition of(Expression condition) {
    return new UserInPlaceCondition(condition);
  }

  /** Whether a record with these bytes needs converting to tell. */
  default boolean mayMatch(RecordBytes bytes) {
    return true;
  }

  /** Tests a record that {@link #mayMatch}, after the converters and before the transforms. */
  boolean matches(SinkRecord converted);
}
