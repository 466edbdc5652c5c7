package io.sidetrack.connect.verdict.classifier;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;

/** One of {@code sidetrack.rules}. */
public record UserRule(String name, Expression when, Verdict verdict) {
  /** Reading the record is an error, not null: {@code value == null} must mean a tombstone. */
  private static final RecordVariables NO_RECORD =
      RecordVariables.EMPTY
          .withKey(UserRule::absent)
          .withValue(UserRule::absent)
          .withHeaders(UserRule::absent);

  /**
   * A sentence for each read of a field that {@code error} never has. These are warnings and not
   * validation errors, because a connector with such a rule may be running, and must start again.
   */
  public List<String> warnings() {
    Map<String, Object> sample = error(Failure.of("", ""), List.of());
    return when.unknownErrorFields(sample.keySet()).stream()
        .map(
            mistake ->
                "The rule sidetrack.rules." + name + " cannot work as written. At " + mistake)
        .toList();
  }

  static RecordVariables scope(CauseChain causes, Failure failure, ErrorContext errorContext) {
    RecordVariables record =
        errorContext.records().size() == 1
            ? RecordVariables.of(errorContext.records().get(0))
            : NO_RECORD;
    RecordAddress origin = errorContext.origin();
    if (origin != null) {
      record = record.withPosition(origin.partition(), origin.offset());
    }
    return record.withTopic(errorContext.topic()).withError(error(failure, causes.all()));
  }

  private static Map<String, Object> error(Failure failure, List<Throwable> causes) {
    Map<String, Object> error = new HashMap<>(failure.expressionFields());
    error.put(
        "classes",
        causes.stream().flatMap(e -> ExceptionReflection.classNames(e).stream()).toList());
    error.put("message", causes.stream().map(CauseChain::message).collect(joining("\n")));
    return error;
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private static <T> T absent() {
    throw new DataException("no single record has failed");
  }
}
