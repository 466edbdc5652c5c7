package io.sidetrack.connect.verdict;

import io.sidetrack.connect.letter.Failure;

/**
 * A failure, and what to do about it.
 *
 * @param advice what the person on call can do, with no row values in it. For an unknown error it
 *     gives the rule that would settle it.
 */
public record Judgement(Verdict verdict, Trait trait, Failure failure, String advice) {
  /** What else delivery must know about a failure. */
  public enum Trait {
    NONE,
    /** No rule knows it, so it may be an outage. The verdict is {@link Verdict#RETRY}. */
    UNKNOWN,
    /** An outage of the whole sink. Any other hold is of one topic. */
    WHOLE_SINK,
    /** A duplicate key, which an earlier delivery of the same record may have caused. */
    DUPLICATE_KEY
  }
}
