package io.sidetrack.connect.delivery.port;

import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.Map;
import java.util.Set;

/**
 * The result of putting a batch and asking the sink to confirm it. Records are named by their index
 * in the batch.
 */
public sealed interface BatchResult {
  BatchResult CONFIRMED = new Confirmed();
  BatchResult UNCONFIRMED = new Unconfirmed();

  /** Every record is in the sink. */
  record Confirmed() implements BatchResult {}

  /**
   * Nothing failed, but the sink's {@code preCommit} has not yet returned offsets for the whole
   * batch.
   */
  record Unconfirmed() implements BatchResult {}

  /**
   * The sink threw, would not start or asked for a rewind. Any of the records may have been
   * applied.
   *
   * @param hint the index that the sink's error points at, which may be wrong, or {@link #NO_HINT}
   */
  record Failed(ClassifiedError classifiedError, int hint) implements BatchResult {
    public static final int NO_HINT = -1;
  }

  /**
   * The sink confirmed the batch, except for the records that it gave to its {@code
   * ErrantRecordReporter}.
   *
   * @param failures the records that it reported as failed
   * @param skipped the records that it reported as not tried
   */
  record Reported(Map<Integer, ClassifiedError> failures, Set<Integer> skipped)
      implements BatchResult {}
}
