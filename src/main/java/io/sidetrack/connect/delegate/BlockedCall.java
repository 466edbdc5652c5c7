package io.sidetrack.connect.delegate;

import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A call into the sink's task that has not returned, and where its thread is. A stack frame holds
 * no record's data, so events may carry these texts.
 *
 * @param method the method of {@code SinkTask} that was called
 * @param waited how long the call had lasted at least
 * @param frames the thread's stack, from the top down
 */
record BlockedCall(
    String taskClassName, String method, Duration waited, List<StackTraceElement> frames) {

  /** The reason to hold the whole sink. */
  ClassifiedError toHoldError() {
    return toHoldError(
        "Look for a lock or a dead connection at the target. Delivery goes on when the call returns"
            + " or, for start, open and stop, after sidetrack.lifecycle.timeout. Raise that if such a"
            + " call is only slow. A timeout in the"
            + " sink's own settings prevents a hang. The worker's log has the thread's stack.");
  }

  /** The reason to hold the whole sink while no more instances of its task may be started. */
  ClassifiedError toThreadLimitError() {
    return toHoldError(
        DelegateTaskLauncher.MAX_THREADS_LEFT_BEHIND
            + " instances of the sink's task hang, so no more are started until one returns. Mend"
            + " the target, and then restart the task. Only a restart of the worker frees their"
            + " threads.");
  }

  private ClassifiedError toHoldError(String advice) {
    return new ClassifiedError(
        Verdict.HOLD,
        ClassifiedError.Trait.WHOLE_SINK,
        ClassifiedError.Ambiguity.NONE,
        Failure.of(HoldEvents.BLOCKED, summary()),
        advice);
  }

  /** Names the innermost frame outside the JDK, and the innermost frame of the sink's own code. */
  String summary() {
    Optional<StackTraceElement> innermost =
        frames.stream().filter(frame -> frame.getModuleName() == null).findFirst();
    Optional<StackTraceElement> inSink =
        frames.stream().filter(frame -> frame.getClassName().startsWith(vendor())).findFirst();
    String time =
        waited.toMillisPart() == 0 ? waited.toSeconds() + " s" : waited.toMillis() + " ms";
    return "The sink's %s has not returned for %s".formatted(method, time)
        + innermost.map(frame -> ". It waits in " + format(frame)).orElse("")
        + inSink
            .filter(frame -> !innermost.equals(Optional.of(frame)))
            .map(frame -> ", called from " + format(frame))
            .orElse("");
  }

  String stackTrace() {
    return frames.stream().map(frame -> "\n\tat " + frame).collect(Collectors.joining());
  }

  /** The first two parts of the task's package, such as {@code io.debezium.}. */
  private String vendor() {
    return taskClassName.replaceFirst("^([^.]+\\.[^.]+\\.).*", "$1");
  }

  private static String format(StackTraceElement frame) {
    return frame.getClassName() + "." + frame.getMethodName();
  }
}
