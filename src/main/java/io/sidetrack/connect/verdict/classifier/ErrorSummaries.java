package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import io.sidetrack.connect.verdict.reader.SidetrackErrorReader;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.io.IOException;
import java.util.Map;

/**
 * Builds a failure's summary from parts that cannot hold a record's values: the rule's meaning, the
 * code, names from the target's schema, and the place of the throw. The fingerprint is a hash of
 * the summary, so the wording must not change.
 */
final class ErrorSummaries {
  /** An exception's simple name, and the full name of the class that threw it. */
  private record Throw(String exception, String thrownBy) {}

  /**
   * The method and line that a summary shows for each of these exceptions from Sidetrack's own
   * code. They are fixed as they were in release 0.1.0 and replace the real method and line, so
   * that editing the code does not change a fingerprint that a user's rule may match.
   */
  private static final Map<Throw, String> RELEASED_THROW_SITES =
      Map.of(
          new Throw("RewindException", "io.sidetrack.connect.delegate.PutAttempt"),
          "Attempt.run:70",
          new Throw("ConnectException", "io.sidetrack.connect.delegate.DelegateTaskContext"),
          "DelegateContext.lambda$errantRecordReporter$2:129",
          new Throw("DataException", "io.sidetrack.connect.transforms.DescribeFailure"),
          "DescribeFailure.bytes:85",
          new Throw("NewerFormatException", "io.sidetrack.connect.letter.NewerFormatException"),
          "NewerFormatException.check:15");

  private ErrorSummaries() {}

  /** An empty code or detail is left out. */
  static String format(BuiltInRule rule, String code, String detail) {
    return rule.meaning()
        + (code.isEmpty() ? "" : " (" + code + ")")
        + (detail.isEmpty() ? "" : ": " + detail);
  }

  /**
   * The last part of the summary, such as a constraint's name, for an error whose rule was selected
   * by this signal. It may be empty.
   */
  static String detailOf(ErrorSignal signal) {
    Throwable error = signal.source();
    boolean byClass = signal.hasKind(ErrorSignal.Kind.CLASS);
    if (byClass && signal.hasCode()) {
      // This is one of Sidetrack's own exceptions, whose code says enough.
      return "";
    }
    return ErrorReaders.firstAnswer(reader -> reader.findSchemaNames(error))
        .or(() -> ErrorReaders.firstAnswer(reader -> reader.findFallbackDetail(error)))
        .orElse(byClass ? ExceptionReflection.className(error) : "");
  }

  /**
   * The last part of the summary for an error whose signals select no rule: the exception's class,
   * and the first frame of its stack trace that is outside the JDK. For a converter's error, the
   * frame's line number is left out.
   */
  static String classAndThrowSite(Throwable error, Stage stage) {
    String className = ExceptionReflection.className(error);
    if (!needsStackFrames(error, stage)) {
      return className;
    }
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getModuleName() == null) {
        String site = RELEASED_THROW_SITES.get(new Throw(className, frame.getClassName()));
        return className + " in " + (site != null ? site : formatFrame(frame, stage));
      }
    }
    return className;
  }

  private static String formatFrame(StackTraceElement frame, Stage stage) {
    String type = frame.getClassName().substring(frame.getClassName().lastIndexOf('.') + 1);
    String line = stage.isConverter() ? "" : ":" + frame.getLineNumber();
    return type + "." + frame.getMethodName() + line;
  }

  /**
   * Whether the exception's stack frames are worth reading. They add nothing to Sidetrack's own
   * data errors, or to the {@code IOException} of a converter's parser. Such errors also come in
   * large numbers, and reading a stack trace costs time.
   */
  static boolean needsStackFrames(Throwable error, Stage stage) {
    return !SidetrackErrorReader.isSelfExplanatory(error)
        && !(stage.isConverter() && error instanceof IOException);
  }
}
