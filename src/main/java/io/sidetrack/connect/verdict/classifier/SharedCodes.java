package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Verdict;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells an outage from bad data where a target gives both the same code.
 *
 * <p>A driver's fields are asked first, because they do not depend on the server's language and no
 * record can write them. Words in a message count only if no record that was being delivered holds
 * them. Some sinks pass on the message alone, so those words also count in a chain with no code.
 */
final class SharedCodes {
  private static final ErrorHandling NO_PARTITION =
      ErrorHandling.hold(
          Ambiguity.REPEATABLE,
          "The table has no partition for the row. Create one, or a default partition.");
  private static final ErrorHandling WRAPAROUND =
      ErrorHandling.hold(
          Ambiguity.NONE,
          "The database takes no writes, so that its transaction ids do not wrap around. Run"
              + " VACUUM as the server's hint says.");
  private static final ErrorHandling SEQUENCE_EXHAUSTED =
      ErrorHandling.hold(
          Ambiguity.REPEATABLE,
          "A sequence has run out of values. Raise its limit, or give its column a wider type.");
  private static final ErrorHandling THROTTLED =
      ErrorHandling.hold(
          Ambiguity.LOAD, "The service is throttling the sink. If it lasts, raise the quota.");
  private static final ErrorHandling SHARD_LIMIT =
      ErrorHandling.hold(
          Ambiguity.REPEATABLE,
          "The cluster is at its shard limit, and cannot create the index. Delete indexes, add a"
              + " node or raise cluster.max_shards_per_node.");

  /** Parts of the error codes and messages with which AWS services throttle. */
  private static final List<String> THROTTLING =
      List.of("throttl", "rate exceeded", "throughputexceeded", "limitexceeded", "toomanyrequests");

  private final List<ErrorSignal> clues;
  private final CauseChain causes;
  private final ErrorContext errorContext;

  private SharedCodes(List<ErrorSignal> clues, CauseChain causes, ErrorContext errorContext) {
    this.clues = clues;
    this.causes = causes;
    this.errorContext = errorContext;
  }

  /** A hold if the error is an outage after all, and otherwise {@code usual}. */
  static ErrorHandling review(
      ErrorHandling usual, List<ErrorSignal> clues, CauseChain causes, ErrorContext errorContext) {
    SharedCodes error = new SharedCodes(clues, causes, errorContext);
    ErrorHandling outage = error.outage();
    if (outage != null) {
      return outage;
    }
    return usual.verdict() == Verdict.DEAD_LETTER && error.cannotBeToldApart()
        ? usual.with(Ambiguity.REPEATABLE)
        : usual;
  }

  private @Nullable ErrorHandling outage() {
    if (hasCodeOrNone("23514") && lacksPartition()) {
      return NO_PARTITION;
    } else if (hasCodeOrNone("54000") && preventsWraparound()) {
      return WRAPAROUND;
    } else if (hasCode("2200H")) {
      return SEQUENCE_EXHAUSTED;
    } else if (hasCode("400") && isThrottled()) {
      return THROTTLED;
    }
    return hasCodeOrNone("400", "illegal_argument_exception", "validation_exception")
            && says(List.of("this action would add", "shards open"))
        ? SHARD_LIMIT
        : null;
  }

  /** A broken CHECK names its constraint. A trigger's RAISE need not, but it is about its row. */
  private boolean lacksPartition() {
    List<Object> reports = postgresReports("23514");
    if (reports.stream()
        .anyMatch(report -> ExceptionReflection.callGetter(report, "getConstraint") != null)) {
      return false;
    }
    return reports.stream().anyMatch(report -> !routine(report).equals("exec_stmt_raise"))
        || says(List.of("no partition of relation"));
  }

  private boolean preventsWraparound() {
    return postgresReports("54000").stream()
            .map(SharedCodes::routine)
            .anyMatch(Set.of("GetNewTransactionId", "GetNewMultiXactId")::contains)
        || says(List.of("database is not accepting commands", "wraparound data loss"));
  }

  /** Version 2 of the AWS SDK has the first getter, and version 1 has the second. */
  private boolean isThrottled() {
    return sources("400")
            .anyMatch(
                error ->
                    Boolean.TRUE.equals(
                            ExceptionReflection.callGetter(error, "isThrottlingException"))
                        || (ExceptionReflection.callGetter(error, "getErrorCode")
                                instanceof String code
                            && THROTTLING.stream().anyMatch(lowerCase(code)::contains)))
        || says(THROTTLING);
  }

  /** Whether one of these codes comes with nothing that shows the record to be at fault. */
  private boolean cannotBeToldApart() {
    if (hasCode("54000")) {
      return postgresReports("54000").isEmpty()
          && !says(List.of("index row", "size", "too big", "too large", "too long"));
    }
    return hasCode("400")
        && clues.stream()
            .allMatch(signal -> signal.code().isEmpty() || signal.code().equals("400"));
  }

  private boolean hasCode(String code) {
    return sources(code).findAny().isPresent();
  }

  private boolean hasCodeOrNone(String... codes) {
    return Stream.of(codes).anyMatch(this::hasCode)
        || clues.stream().allMatch(signal -> signal.code().isEmpty());
  }

  /** A {@code Validate} rule's name is a code too, but it may be anything and is no target's. */
  private Stream<Throwable> sources(String code) {
    return clues.stream()
        .filter(signal -> signal.kind() != ErrorSignal.Kind.CLASS && signal.code().equals(code))
        .map(ErrorSignal::source)
        .distinct();
  }

  /** The fields that the server sent with this SQLState, as PostgreSQL's driver keeps them. */
  private List<Object> postgresReports(String state) {
    return sources(state)
        .map(error -> ExceptionReflection.callGetter(error, "getServerErrorMessage"))
        .filter(Objects::nonNull)
        .toList();
  }

  /** The function in the server's source that raised the error. */
  private static String routine(Object report) {
    return String.valueOf(ExceptionReflection.callGetter(report, "getRoutine"));
  }

  /** A converter's message is never believed, since there is no record to check it against. */
  private boolean says(List<String> phrases) {
    return !errorContext.stage().isConverter()
        && causes.all().stream()
            .map(error -> lowerCase(CauseChain.message(error)))
            .flatMap(message -> phrases.stream().filter(message::contains))
            .distinct()
            .anyMatch(phrase -> !errorContext.anyRecordContains(phrase));
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
