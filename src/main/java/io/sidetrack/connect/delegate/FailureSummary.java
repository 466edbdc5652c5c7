package io.sidetrack.connect.delegate;

import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;

/** Says why a task or a connector has failed, in words that hold no row value and no secret. */
public final class FailureSummary {
  /** The packages whose own messages name only topics, settings and formats. */
  private static final List<String> PACKAGES_WITH_SAFE_MESSAGES =
      Stream.of("store", "letter").map(name -> "io.sidetrack.connect." + name + ".").toList();

  private FailureSummary() {}

  public static String of(Throwable error, DelegateConfig config) {
    if (error instanceof TaskFailureException deliberate) {
      return deliberate.summary();
    } else if (hasSafeMessage(error)) {
      return String.valueOf(error.getMessage());
    }
    try {
      return new ErrorClassifier(List.of(), config.newSecretRedactor(), false)
          .classifyTaskFailure(error, "")
          .failure()
          .summary();
    } catch (RuntimeException | LinkageError sinkCannotBeLoaded) {
      // Only the sink's class can tell which of its settings are secrets.
      return "The sink's connector class cannot be loaded: " + error.getClass().getName();
    }
  }

  private static boolean hasSafeMessage(Throwable error) {
    StackTraceElement[] frames = error.getStackTrace();
    return error instanceof ConnectException
        && error.getCause() == null
        && frames.length > 0
        && PACKAGES_WITH_SAFE_MESSAGES.stream().anyMatch(frames[0].getClassName()::startsWith);
  }
}
