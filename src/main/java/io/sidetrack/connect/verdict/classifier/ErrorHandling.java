package io.sidetrack.connect.verdict.classifier;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.Verdict;
import java.util.List;

/**
 * What the built-in rules do about an error. It is kept apart from the error's code and summary,
 * which make its fingerprint: users write those into rules and filters, so they stay the same when
 * the treatment changes.
 */
record ErrorHandling(Verdict verdict, Trait trait, Ambiguity ambiguity, String advice) {
  /** A hold that is never one record's stops the whole sink, and any other stops one topic. */
  static ErrorHandling hold(Ambiguity ambiguity, String advice) {
    Trait trait = ambiguity == Ambiguity.NONE ? Trait.WHOLE_SINK : Trait.NONE;
    return new ErrorHandling(Verdict.HOLD, trait, ambiguity, advice);
  }

  /** The treatment of an error to which {@code rule} applies. */
  static ErrorHandling of(
      BuiltInRule rule, List<ErrorSignal> clues, CauseChain causes, ErrorContext errorContext) {
    ErrorHandling usual = rule.treatment();
    ErrorHandling found =
        usual.verdict == Verdict.HOLD
            ? hold(HoldAmbiguity.of(rule, clues), usual.advice)
            : SharedCodes.review(usual, clues, causes, errorContext);
    // Other topics may not need the registry, or what a converter or transform cannot reach.
    boolean oneTopic = errorContext.stage() != Stage.TASK_PUT || rule.equals(BuiltInRules.REGISTRY);
    return oneTopic && found.trait == Trait.WHOLE_SINK
        ? new ErrorHandling(found.verdict, Trait.NONE, found.ambiguity, found.advice)
        : found;
  }

  ErrorHandling with(Ambiguity other) {
    return new ErrorHandling(verdict, trait, other, advice);
  }
}
