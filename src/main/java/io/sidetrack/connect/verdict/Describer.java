package io.sidetrack.connect.verdict;

import io.sidetrack.connect.letter.Failure;
import java.util.List;

/**
 * Writes a finding down as a {@link Failure}, briefly and with no secrets.
 *
 * @param includeValues whether exceptions' messages, which may quote rows, are kept
 */
record Describer(Secrets secrets, boolean includeValues) {
  private static final int MESSAGE_CHARS = 4096;
  private static final int TRACED_MESSAGE_CHARS = 200;
  private static final int TRACED_CAUSES = 6;
  private static final int TRACED_FRAMES = 6;

  Failure describe(Causes causes, Finding finding, Scene scene) {
    String summary = secrets.scrub(finding.summary());
    String stage = scene.stage().name();
    return new Failure(
        stage,
        scene.component(),
        causes.outermost().getClass().getName(),
        includeValues ? message(causes.outermost(), MESSAGE_CHARS) : summary,
        includeValues
            ? heading(finding.telling(), MESSAGE_CHARS)
            : finding.telling().getClass().getName() + ": " + summary,
        trace(causes, finding.telling(), scene),
        finding.code(),
        summary,
        Failure.fingerprintOf(stage, scene.component(), finding.summary()));
  }

  /** A line for each cause, and the top frames of the one that matters. */
  private String trace(Causes causes, Throwable telling, Scene scene) {
    StringBuilder trace = new StringBuilder();
    List<Throwable> all = causes.all();
    for (int i = 0; i < all.size(); i++) {
      Throwable cause = all.get(i);
      boolean tells = cause.equals(telling);
      if (i < TRACED_CAUSES || tells) {
        trace.append(i == 0 ? "" : "\nCaused by: ").append(heading(cause, TRACED_MESSAGE_CHARS));
      }
      if (tells && Finding.needsFrames(cause, scene)) {
        StackTraceElement[] frames = cause.getStackTrace();
        for (int f = 0; f < Math.min(frames.length, TRACED_FRAMES); f++) {
          trace.append("\n\tat ").append(frames[f]);
        }
      }
    }
    return trace.toString();
  }

  private String heading(Throwable error, int maxChars) {
    String message = includeValues ? message(error, maxChars) : "";
    return error.getClass().getName() + (message.isEmpty() ? "" : ": " + message);
  }

  /** Scrubs first: a secret that was cut in two would not be found. */
  private String message(Throwable error, int maxChars) {
    String raw = error.getMessage();
    String clean = raw == null ? "" : secrets.scrub(raw);
    if (clean.length() <= maxChars) {
      return clean;
    }
    int end = Character.isLowSurrogate(clean.charAt(maxChars)) ? maxChars - 1 : maxChars;
    return clean.substring(0, end) + "...";
  }
}
