package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.verdict.reader.CauseChain;
import java.util.List;

/**
 * Builds the {@link Failure} that goes into a failed record's headers. Its texts are cut short, and
 * have the connector's secrets taken out.
 *
 * @param includeValues whether exceptions' messages, which may quote rows, are kept
 */
record FailureFormatter(SecretRedactor secrets, boolean includeValues) {
  private static final int MESSAGE_CHARS = 4096;
  private static final int TRACED_MESSAGE_CHARS = 200;
  private static final int TRACED_CAUSES = 6;
  private static final int TRACED_FRAMES = 6;

  Failure toFailure(CauseChain causes, RuleMatch match, ErrorContext errorContext) {
    String summary = secrets.redact(match.summary());
    String stage = errorContext.stage().name();
    return new Failure(
        stage,
        errorContext.component(),
        causes.outermost().getClass().getName(),
        includeValues ? redactAndTruncateMessage(causes.outermost(), MESSAGE_CHARS) : summary,
        includeValues
            ? formatClassAndMessage(match.decisiveCause(), MESSAGE_CHARS)
            : match.decisiveCause().getClass().getName() + ": " + summary,
        formatStackTrace(causes, match.decisiveCause(), errorContext),
        match.code(),
        summary,
        Failure.fingerprintOf(stage, errorContext.component(), match.summary()));
  }

  /**
   * Writes a short stack trace: a line for each of the first few causes, and the top frames of
   * {@code decisiveCause}, which is the exception that the failure's code and summary describe.
   */
  private String formatStackTrace(
      CauseChain causes, Throwable decisiveCause, ErrorContext errorContext) {
    StringBuilder trace = new StringBuilder();
    List<Throwable> all = causes.all();
    for (int i = 0; i < all.size(); i++) {
      Throwable cause = all.get(i);
      boolean decisive = cause.equals(decisiveCause);
      if (i < TRACED_CAUSES || decisive) {
        trace
            .append(i == 0 ? "" : "\nCaused by: ")
            .append(formatClassAndMessage(cause, TRACED_MESSAGE_CHARS));
      }
      if (decisive && ErrorSummaries.needsStackFrames(cause, errorContext.stage())) {
        StackTraceElement[] frames = cause.getStackTrace();
        for (int f = 0; f < Math.min(frames.length, TRACED_FRAMES); f++) {
          trace.append("\n\tat ").append(frames[f]);
        }
      }
    }
    return trace.toString();
  }

  private String formatClassAndMessage(Throwable error, int maxChars) {
    String message = includeValues ? redactAndTruncateMessage(error, maxChars) : "";
    return error.getClass().getName() + (message.isEmpty() ? "" : ": " + message);
  }

  /** Redacts before it truncates, because a secret that was cut in two would not be found. */
  private String redactAndTruncateMessage(Throwable error, int maxChars) {
    String raw = error.getMessage();
    String clean = raw == null ? "" : secrets.redact(raw);
    if (clean.length() <= maxChars) {
      return clean;
    }
    int end = Character.isLowSurrogate(clean.charAt(maxChars)) ? maxChars - 1 : maxChars;
    return clean.substring(0, end) + "...";
  }
}
