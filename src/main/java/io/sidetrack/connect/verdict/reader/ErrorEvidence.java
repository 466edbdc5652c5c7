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
 * @param signals those of the whole cause chain that are not outranked
 */
public record ErrorEvidence(List<ErrorSignal> signals, CauseChain causes, ErrorContext context) {
  boolean hasCode(String code) {
    return exceptionsWithCode(code).findAny().isPresent();
  }

  /** Some sinks pass on only the target's message, so a chain with no code may be any error. */
  boolean hasCodeOrNoCode(String... codes) {
    return Stream.of(codes).anyMatch(this::hasCode)
        || signals.stream().noneMatch(ErrorSignal::hasCode);
  }

  /**
   * The exceptions to which a target gave this code. The code of a class signal does not count: it
   * can be the name of a {@code Validate} rule, which the user may have chosen to be anything.
   */
  Stream<Throwable> exceptionsWithCode(String code) {
    return signals.stream()
        .filter(signal -> !signal.is(ErrorSignal.Kind.CLASS) && signal.code().equals(code))
        .map(ErrorSignal::source)
        .distinct();
  }

  /**
   * Whether a message in the chain has one of these lower-case phrases, and no record that was
   * being delivered contains that phrase. A converter's message never counts, since there is no
   * converted record to check it against.
   */
  boolean messageSaysAnyOf(List<String> phrases) {
    return !context.stage().isConverter()
        && causes.all().stream()
            .map(error -> CauseChain.message(error).toLowerCase(Locale.ROOT))
            .flatMap(message -> phrases.stream().filter(message::contains))
            .distinct()
            .anyMatch(phrase -> !context.anyRecordContains(phrase));
  }
}
