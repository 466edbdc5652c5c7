package io.sidetrack.connect.verdict.rule;

import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;

/**
 * What the built-in rules do about an error.
 *
 * <p>It is kept apart from the error's code and summary, from which the fingerprint is made. Users
 * write codes and fingerprints into rules and filters, so those must stay the same when a release
 * changes the handling.
 *
 * @param advice what the person on call can do
 */
public record ErrorHandling(Verdict verdict, Trait trait, Ambiguity ambiguity, String advice) {
  /** A hold stops the whole sink if no single record can cause it, and otherwise one topic. */
  public static ErrorHandling hold(Ambiguity ambiguity, String advice) {
    Trait trait = ambiguity == Ambiguity.NONE ? Trait.WHOLE_SINK : Trait.NONE;
    return new ErrorHandling(Verdict.HOLD, trait, ambiguity, advice);
  }

  public ErrorHandling withAmbiguity(Ambiguity other) {
    return new ErrorHandling(verdict, trait, other, advice);
  }

  /** The same handling, except that a hold of the whole sink becomes a hold of one topic. */
  public ErrorHandling limitedToOneTopic() {
    return trait == Trait.WHOLE_SINK
        ? new ErrorHandling(verdict, Trait.NONE, ambiguity, advice)
        : this;
  }
}
