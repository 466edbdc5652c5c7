package io.sidetrack.connect.delegate;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.profile.DebeziumChangeEvents;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The condition {@code sidetrack.ordering.in.place}. A record that matches affects more than its
 * own key, as a truncate does, and so keeps its place in its partition: it waits for the cases
 * before it, and no later record passes it.
 */
public interface InPlaceCondition {
  /** Matches no record. It is used with {@code sidetrack.ordering=none}. */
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

  /**
   * The default, which matches Debezium's truncate events. They have no key, so a record with a key
   * need not be converted to test it.
   */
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

  /** A cheap test before conversion. If it is false, the record cannot match. */
  default boolean mayMatch(RecordBytes bytes) {
    return true;
  }

  /** Tests a record that {@link #mayMatch}, after the converters and before the transforms. */
  boolean matches(SinkRecord converted);
}
