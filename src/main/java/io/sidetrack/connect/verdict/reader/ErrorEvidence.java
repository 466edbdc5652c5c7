package io.sidetrack.connect.verdict.reader;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.rule.ErrorSignal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * All that is known about one error, with the questions that readers ask to tell an outage from bad
 * data.
 *
 * <p>A reader should prefer a driver's fields to the words of a message, because fields do not
 * depend on the server's language and no record can write them.
 *
 * @param signals the codes, classes and phrases of the whole cause chain, except those that a
 *     reader says to ignore: see {@link ErrorReader#isOutranked}
 */
public record ErrorEvidence(List<ErrorSignal> signals, CauseChain causes, ErrorContext context) {
  /** This uses no stream, because it runs several times for each record of a flood. */
  boolean hasCode(String code) {
    for (ErrorSignal signal : signals) {
      if (isTargetsCode(signal, code)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether the chain has one of these codes, or has no code at all. Some sinks pass on only the
   * target's message, so an error with no code may have had any of these codes.
   */
  boolean hasOneOfCodesOrNoCode(String... codes) {
    for (String code : codes) {
      if (hasCode(code)) {
        return true;
      }
    }
    return signals.stream().noneMatch(ErrorSignal::hasCode);
  }

  /**
   * The exceptions to which a target gave this code. The codes of Sidetrack's own exceptions, which
   * come in signals of the kind {@code CLASS}, do not count. Such a code can be the name of a rule
   * of the {@code Validate} transform, and the user could have named that rule like a target's
   * code.
   */
  Stream<Throwable> exceptionsWithCode(String code) {
    return signals.stream()
        .filter(signal -> isTargetsCode(signal, code))
        .map(ErrorSignal::source)
        .distinct();
  }

  private static boolean isTargetsCode(ErrorSignal signal, String code) {
    return signal.code().equals(code) && !signal.hasKind(ErrorSignal.Kind.CLASS);
  }

  /**
   * Whether a message in the chain has one of these lower-case phrases, and no record that was
   * being delivered contains that phrase. A converter's message never counts, since there is no
   * converted record to check it against.
   */
  boolean messageSaysAnyOf(List<String> phrases) {
    return !context.stage().isConverter()
        && causes.all().stream()
            .map(error -> CauseChain.truncatedMessageOf(error).toLowerCase(Locale.ROOT))
            .flatMap(message -> phrases.stream().filter(message::contains))
            .distinct()
            .anyMatch(phrase -> !context.anyRecordContains(phrase));
  }
}
