package io.sidetrack.connect.verdict;

import io.sidetrack.connect.letter.record.Failure;

/**
 * A failure, and what to do about it.
 *
 * @param advice what the person on call can do, with no row values in it. For an unknown error it
 *     gives the rule that would settle it.
 */
public record ClassifiedError(
    Verdict verdict, Trait trait, Ambiguity ambiguity, Failure failure, String advice) {
  /**
   * Whether the error can be one record's as well as the whole target's. If it can, the verdict is
   * only a first guess, and what the sink does with other records decides.
   */
  public enum Ambiguity {
    /**
     * The verdict stands. A hold of this kind is never one record's, such as a refused connection,
     * and a dead letter of this kind is surely the record's.
     */
    NONE,
    /**
     * The error repeats for the same record, as a missing column does. With {@link
     * Verdict#DEAD_LETTER} it means that a long run of such errors is held whatever {@code
     * sidetrack.flood} says.
     */
    REPEATABLE,
    /** The error may come from load, as a timeout may, so that the next try could succeed. */
    LOAD
  }

  /** What else delivery must know about a failure. */
  public enum Trait {
    NONE,
    /** No rule knows it, so it may be an outage. The verdict is {@link Verdict#RETRY}. */
    UNKNOWN,
    /**
     * An outage of the whole sink, which goes only with {@link Ambiguity#NONE}. Any other hold is
     * of one topic.
     */
    WHOLE_SINK,
    /** A duplicate key, which an earlier delivery of the same record may have caused. */
    DUPLICATE_KEY
  }
}
