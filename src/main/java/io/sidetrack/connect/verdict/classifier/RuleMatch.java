package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Verdict;
import java.io.IOException;
import java.util.List;

/**
 * What the built-in rules make of an exception.
 *
 * @param decisiveCause the cause that says the most
 * @param summary text in which no part comes from a record
 */
record RuleMatch(ErrorHandling treatment, String code, Throwable decisiveCause, String summary) {
  private static final List<String> UNTRACED =
      List.of("UndecodableException", "RuleViolationException");

  static RuleMatch of(CauseChain causes, ErrorContext errorContext) {
    List<ErrorSignal> all = ErrorSignalExtractor.in(causes, errorContext);
    List<ErrorSignal> clues =
        all.stream().filter(signal -> !JdbcClasses.isOutranked(signal)).toList();
    BuiltInRule rule =
        BuiltInRules.best(clues)
            .flatMap(BuiltInRules::ruleOf)
            .orElseGet(() -> BuiltInRules.otherwise(errorContext.stage(), causes, clues));
    ErrorHandling handling = ErrorHandling.of(rule, clues, causes, errorContext);
    // An outranked class is a sign of a hold. Where its state holds as well, the class may still
    // name the error, so that the fingerprint is the one that users already know.
    boolean held = rule.treatment().verdict() == Verdict.HOLD;
    return BuiltInRules.best(held ? all : clues)
        .map(best -> namedByClue(handling, best))
        .orElseGet(() -> namedByPlace(handling, rule, clues, causes, errorContext));
  }

  private static RuleMatch namedByClue(ErrorHandling handling, ErrorSignal best) {
    BuiltInRule rule = BuiltInRules.ruleOf(best).orElseThrow();
    return of(handling, rule, best.code(), best.source(), ErrorSummaries.names(best));
  }

  private static RuleMatch namedByPlace(
      ErrorHandling handling,
      BuiltInRule rule,
      List<ErrorSignal> clues,
      CauseChain causes,
      ErrorContext errorContext) {
    String code = "";
    Throwable telling = causes.root();
    for (ErrorSignal signal : clues) {
      if (!signal.code().isEmpty() && (code.isEmpty() || code.equals(signal.code()))) {
        code = signal.code();
        telling = signal.source();
      }
    }
    String place =
        needsFrames(telling, errorContext)
            ? ErrorSummaries.place(telling, !errorContext.stage().isConverter())
            : ExceptionReflection.classNames(telling).get(0);
    return of(handling, rule, code, telling, place);
  }

  /**
   * Our own exceptions and a parser's refusals say all that there is to say. They come in floods,
   * and frames cost time.
   */
  static boolean needsFrames(Throwable error, ErrorContext errorContext) {
    return !UNTRACED.contains(ExceptionReflection.classNames(error).get(0))
        && !(errorContext.stage().isConverter() && error instanceof IOException);
  }

  private static RuleMatch of(
      ErrorHandling handling, BuiltInRule rule, String code, Throwable telling, String detail) {
    String summary =
        rule.meaning()
            + (code.isEmpty() ? "" : " (" + code + ")")
            + (detail.isEmpty() ? "" : ": " + detail);
    return new RuleMatch(handling, code.isEmpty() ? rule.name() : code, telling, summary);
  }
}
