package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.FixedThrowSite;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import io.sidetrack.connect.verdict.reader.SidetrackErrorReader;
import io.sidetrack.connect.verdict.rule.BuiltInRule;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.io.IOException;

/**
 * Builds a failure's summary from parts that cannot hold a record's values: the rule's meaning, the
 * code, names from the target's schema, and the place of the throw. The fingerprint is a hash of
 * the summary, so the wording must not change.
 */
final class ErrorSummaries {
  private ErrorSummaries() {}

  /** An empty code or detail is left out. */
  static String format(BuiltInRule rule, String code, String detail) {
    return rule.meaning()
        + (code.isEmpty() ? "" : " (" + code + ")")
        + (detail.isEmpty() ? "" : ": " + detail);
  }

  /**
   * The detail for an error that a signal identified, such as a constraint's name. May be empty.
   */
  static String detailOf(ErrorSignal signal) {
    Throwable error = signal.source();
    boolean byClass = signal.is(ErrorSignal.Kind.CLASS);
    if (byClass && signal.hasCode()) {
      // This is one of Sidetrack's own exceptions, whose code says enough.
      return "";
    }
    return ErrorReaders.firstAnswer(reader -> reader.findSchemaNames(error))
        .or(() -> ErrorReaders.firstAnswer(reader -> reader.findFallbackDetail(error)))
        .orElse(byClass ? ExceptionReflection.className(error) : "");
  }

  /**
   * The detail for an error that no signal identified: the exception's class, and the first frame
   * of its stack trace that is outside the JDK. A converter's frame has no line number.
   */
  static String classAndThrowSite(Throwable error, Stage stage) {
    String className = ExceptionReflection.className(error);
    if (error instanceof FixedThrowSite fixed) {
      return className + " in " + fixed.throwSite();
    } else if (!needsStackFrames(error, stage)) {
      return className;
    }
    for (StackTraceElement frame : error.getStackTrace()) {
      if (frame.getModuleName() == null) {
        String type = frame.getClassName().substring(frame.getClassName().lastIndexOf('.') + 1);
        String line = stage.isConverter() ? "" : ":" + frame.getLineNumber();
        return className + " in " + type + "." + frame.getMethodName() + line;
      }
    }
    return className;
  }

  /**
   * Frames add nothing to Sidetrack's own data errors, or to the {@code IOException} of a
   * converter's parser. Such errors also come in floods, and reading a stack trace costs time.
   */
  static boolean needsStackFrames(Throwable error, Stage stage) {
    return !SidetrackErrorReader.isSelfExplanatory(error)
        && !(stage.isConverter() && error instanceof IOException);
  }
}
