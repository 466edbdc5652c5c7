package io.sidetrack.connect.delivery.hold;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import org.jspecify.annotations.Nullable;

/**
 * Why something is held.
 *
 * @param record the record that failed alone, which an operator can skip; null if there is none
 * @param probes text for operators that says which other records were tried, or why none was
 * @param undecided whether the hold may end by itself within seconds, as when probes are still to
 *     be made. The hold's event is then delayed a little, so that nobody is alerted for one bad
 *     record.
 * @param wholeSink whether the error says that the whole sink is down
 */
public record HoldCause(
    Failure failure,
    String advice,
    @Nullable RecordAddress record,
    @Nullable String probes,
    boolean undecided,
    boolean wholeSink) {

  /** A cause that names no record. */
  public static HoldCause of(Failure failure, String advice) {
    return new HoldCause(failure, advice, null, null, false, false);
  }

  public static HoldCause of(ClassifiedError classifiedError) {
    return of(classifiedError, null, null, false);
  }

  private static HoldCause of(
      ClassifiedError classifiedError,
      @Nullable RecordAddress record,
      @Nullable String probes,
      boolean undecided) {
    return new HoldCause(
        classifiedError.failure(),
        classifiedError.advice(),
        record,
        probes,
        undecided,
        classifiedError.trait() == ClassifiedError.Trait.WHOLE_SINK);
  }

  /** The cause for a failed batch, in which one record may yet turn out to be at fault. */
  public static HoldCause ofBatch(ClassifiedError classifiedError) {
    return of(
        classifiedError, null, null, classifiedError.trait() != ClassifiedError.Trait.WHOLE_SINK);
  }

  public static HoldCause at(
      RecordAddress record, ClassifiedError classifiedError, String probes, boolean undecided) {
    return of(classifiedError, record, probes, undecided);
  }
}
