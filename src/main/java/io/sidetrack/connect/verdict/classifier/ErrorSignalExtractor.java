package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.reader.CauseChain;
import io.sidetrack.connect.verdict.reader.ErrorReader;
import io.sidetrack.connect.verdict.reader.ErrorReaders;
import io.sidetrack.connect.verdict.reader.ExceptionReflection;
import io.sidetrack.connect.verdict.reader.SidetrackErrorReader;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import io.sidetrack.connect.verdict.rule.ErrorSignal.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Collects the classes, codes and phrases of a cause chain, by asking the error readers.
 *
 * <p>A message can quote a row, and the row may itself contain words such as "connection refused".
 * So a message's text is trusted only if no exception in the chain has a code, and no record in the
 * batch contains that text. A converter's message is never trusted, because there is no converted
 * record to check it against.
 */
final class ErrorSignalExtractor {
  private static final List<String> PHRASES = ErrorReaders.SIGNALS.phrases();

  private ErrorSignalExtractor() {}

  /**
   * Returns the signals of the chain: first the classes and codes, and then any signals from the
   * text of messages. In each group, those of outer exceptions come before those of inner ones.
   */
  static List<ErrorSignal> extract(CauseChain causes, ErrorContext context) {
    List<ErrorSignal> found = new ArrayList<>();
    causes.all().forEach(error -> readClassesAndCodes(error, found));
    if (!context.stage().isConverter() && found.stream().noneMatch(ErrorSignal::hasCode)) {
      causes.all().forEach(error -> readMessage(error, context, found));
    }
    return found;
  }

  private static void readClassesAndCodes(Throwable error, List<ErrorSignal> found) {
    String ownCode = SidetrackErrorReader.codeOf(error);
    for (String className : ExceptionReflection.classNames(error)) {
      found.add(new ErrorSignal(Kind.CLASS, className, ownCode, error));
    }
    for (ErrorReader reader : ErrorReaders.ALL) {
      if (reader.readCodes(error, found::add)) {
        return;
      }
    }
  }

  private static void readMessage(Throwable error, ErrorContext context, List<ErrorSignal> found) {
    Optional<ErrorSignal> code =
        ErrorReaders.firstAnswer(reader -> reader.findCodeInMessage(error, context));
    if (code.isPresent()) {
      found.add(code.get());
      return;
    }
    String message = CauseChain.truncatedMessageOf(error).toLowerCase(Locale.ROOT);
    for (String phrase : PHRASES) {
      if (message.contains(phrase) && !context.anyRecordContains(phrase)) {
        found.add(new ErrorSignal(Kind.PHRASE, phrase, "", error));
      }
    }
  }
}
