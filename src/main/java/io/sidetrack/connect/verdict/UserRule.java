package io.sidetrack.connect.verdict;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.Scope;
import io.sidetrack.connect.letter.Failure;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;

/** One of {@code sidetrack.rules}. */
public record UserRule(String name, Expression when, Verdict verdict) {
  /** Reading the record is an error, not null: {@code value == null} must mean a tombstone. */
  private static final Scope NO_RECORD =
      Scope.EMPTY
          .withKey(UserRule::absent)
          .withValue(UserRule::absent)
          .withHeaders(UserRule::absent);

  /** A condition with no answer, such as one on a field that the record lacks, does not match. */
  boolean matches(Scope scope) {
    try {
      return when.test(scope);
    } catch (ExpressionException e) {
      return false;
    }
  }

  static Scope scope(Causes causes, Failure failure, Scene scene) {
    Scope record = scene.records().size() == 1 ? Scope.of(scene.records().get(0)) : NO_RECORD;
    Map<String, Object> error = new HashMap<>(failure.fields());
    error.put("classes", causes.all().stream().flatMap(e -> Foreign.names(e).stream()).toList());
    error.put("message", causes.all().stream().map(Causes::message).collect(joining("\n")));
    return record.withTopic(scene.topic()).withError(error);
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private static <T> T absent() {
    throw new DataException("no single record has failed");
  }
}
