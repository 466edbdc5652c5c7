package io.sidetrack.connect.verdict;

import io.sidetrack.connect.verdict.Judgement.Ambiguity;
import io.sidetrack.connect.verdict.Judgement.Trait;
import java.util.List;

/**
 * What the built-in rules do about an error. It is kept apart from the error's code and summary,
 * which make its fingerprint: users write those into rules and filters, so they stay the same when
 * the treatment changes.
 */
record Treatment(Verdict verdict, Trait trait, Ambiguity ambiguity, String advice) {
  /** A hold that is never one record's stops the whole sink, and any other stops one topic. */
  static Treatment hold(Ambiguity ambiguity, String advice) {
    Trait trait = ambiguity == Ambiguity.NONE ? Trait.WHOLE_SINK : Trait.NONE;
    return new Treatment(Verdict.HOLD, trait, ambiguity, advice);
  }

  /** The treatment of an error to which {@code rule} applies. */
  static Treatment of(Rule rule, List<Clue> clues, Causes causes, Scene errorContext) {
    Treatment usual = rule.treatment();
    Treatment found =
        usual.verdict == Verdict.HOLD
            ? hold(HoldAmbiguity.of(rule, clues), usual.advice)
            : SharedCodes.review(usual, clues, causes, errorContext);
    // Other topics may not need the registry, or what a converter or transform cannot reach.
    boolean oneTopic = errorContext.stage() != Stage.TASK_PUT || rule.equals(BuiltInRules.REGISTRY);
    return oneTopic && found.trait == Trait.WHOLE_SINK
        ? new Treatment(found.verdict, Trait.NONE, found.ambiguity, found.advice)
        : found;
  }

  Treatment with(Ambiguity other) {
    return new Treatment(verdict, trait, other, advice);
  }
}
