package io.sidetrack.connect.verdict;

import io.sidetrack.connect.letter.record.Failure;

/**
 * An error after classification: its verdict, and the {@link Failure} that describes it.
 *
 * @param advice what the person on call can do, with no row values in it. For an unknown error, the
 *     advice shows an entry that the user can add to {@code sidetrack.rules} to give the error a
 *     verdict.
 */
public record ClassifiedError(
    Verdict verdict, Trait trait, Ambiguity ambiguity, Failure failure, String advice) {
  /**
   * The kind of doubt about an error's cause, which could be either one bad record or an outage.
   * With any value but {@link #NONE}, the verdict is only a first guess, which delivery tests by
   * seeing whether the sink takes other records.
   */
  public enum Ambiguity {
    /**
     * The verdict is certain. With a hold, no single record can be the cause, as with a refused
     * connection. With a dead letter, the record is surely at fault.
     */
    NONE,
    /**
     * One record or an outage may be the cause, and the same record would get the same error again,
     * as with a missing column. If the verdict is {@link Verdict#DEAD_LETTER}, many such errors in
     * a row make the topic hold, whatever {@code sidetrack.flood} says.
     */
    REPEATABLE,
    /** Load may have caused the error, as with a timeout, so the next try could succeed. */
    LOAD
  }

  /** A property of the error that changes how delivery carries out the verdict. */
  public enum Trait {
    NONE,
    /** No rule knows the error, so it may be an outage. The verdict is {@link Verdict#RETRY}. */
    UNKNOWN,
    /**
     * The hold stops all of the sink's topics. A hold without this trait stops only one topic. With
     * this trait, the ambiguity is always {@link Ambiguity#NONE}.
     */
    WHOLE_SINK,
    /** A duplicate key, which an earlier delivery of the same record may have caused. */
    DUPLICATE_KEY
  }
}
