package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.Quoting;
import org.jspecify.annotations.Nullable;

/**
 * The target's own words for one failure of a cause, such as the message that a trigger raised.
 * They may quote row values, so they are only for display, and never for an event or a fingerprint.
 */
public final class ExampleMessage {
  private static final int MAX_CHARACTERS = 300;

  private ExampleMessage() {}

  /**
   * Returns the first line of the root cause's message. It is null if the connector keeps no
   * messages, or if the summary already names what the message is about, such as a constraint.
   */
  public static @Nullable String of(@Nullable Failure failure) {
    if (failure == null) {
      return null;
    }
    String summary = failure.summary();
    String message =
        failure
            .rootCause()
            .replaceFirst("^[\\w$]++(\\.[\\w$]++)++(: |$)", "")
            .strip()
            .lines()
            .findFirst()
            .orElse("");
    String lastWord = summary.substring(summary.lastIndexOf(' ') + 1);
    boolean namesTheSame = lastWord.startsWith("\"") && message.contains(lastWord);
    return summary.contains(message) || namesTheSame
        ? null
        : Quoting.oneLine(message, MAX_CHARACTERS);
  }
}
