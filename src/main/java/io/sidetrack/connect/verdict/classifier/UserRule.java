package io.sidetrack.connect.verdict.classifier;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Verdict;
import io.sidetrack.connect.verdict.reader.CauseChain;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;

/** One of the user's {@code sidetrack.rules}: a CEL condition, and the verdict if it is true. */
public record UserRule(String name, Expression when, Verdict verdict) {
  /**
   * The variables that a rule sees when there is no single record to read. Reading the key, value
   * or headers throws. Returning null would be wrong, because {@code value == null} must mean a
   * tombstone.
   */
  private static final RecordVariables NO_RECORD =
      RecordVariables.EMPTY
          .withKey(UserRule::throwNoRecord)
          .withValue(UserRule::throwNoRecord)
          .withHeaders(UserRule::throwNoRecord);

  /**
   * A warning for each place where the condition reads a field that {@code error} never has. These
   * are not validation errors, because a connector with such a rule may already be running, and
   * must be able to restart.
   */
  public List<String> warnings() {
    Map<String, Object> sample = buildErrorVariable(Failure.of("", ""), List.of());
    return when.describeUnknownErrorFields(sample.keySet()).stream()
        .map(
            mistake ->
                "The rule sidetrack.rules." + name + " cannot work as written. At " + mistake)
        .toList();
  }

  /** The variables that a rule's condition can read for this error. */
  static RecordVariables variablesFor(
      CauseChain causes, Failure failure, ErrorContext errorContext) {
    RecordVariables record =
        errorContext.records().size() == 1
            ? RecordVariables.of(errorContext.records().get(0))
            : NO_RECORD;
    RecordAddress origin = errorContext.origin();
    if (origin != null) {
      record = record.withPosition(origin.partition(), origin.offset());
    }
    return record
        .withTopic(errorContext.topic())
        .withError(buildErrorVariable(failure, causes.all()));
  }

  private static Map<String, Object> buildErrorVariable(Failure failure, List<Throwable> causes) {
    Map<String, Object> error = new HashMap<>(failure.expressionFields());
    error.put(
        "classes",
        causes.stream().flatMap(e -> ExceptionReflection.classNames(e).stream()).toList());
    error.put(
        "message", causes.stream().map(CauseChain::truncatedMessageOf).collect(joining("\n")));
    return error;
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private static <T> T throwNoRecord() {
    throw new DataException("no single record has failed");
  }
}
