package io.sidetrack.connect.delegate;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The user's {@code sidetrack.ordering.in.place}. A record for which the condition cannot be
 * evaluated does not match.
 */
final class UserInPlaceCondition implements InPlaceCondition {
  private static final Logger log = LoggerFactory.getLogger(UserInPlaceCondition.class);

  private final Expression condition;
  private boolean warned;

  UserInPlaceCondition(Expression condition) {
    this.condition = condition;
  }

  @Override
  public boolean matches(SinkRecord converted) {
    try {
      return condition.test(RecordVariables.of(converted));
    } catch (ExpressionException notEvaluable) {
      // A tombstone has no fields, so it gets no warning. The exception is left out of the log,
      // since its message can quote values.
      if (!warned && converted.value() != null) {
        warned = true;
        log.warn(
            "sidetrack.ordering.in.place has no answer for {}@{}, so that record does not keep its place. Check the condition's spelling, and guard a field that some records lack with has(). This is logged once for each task.",
            SinkBatch.partitionOf(converted),
            converted.originalKafkaOffset());
      }
      return false;
    }
  }
}
