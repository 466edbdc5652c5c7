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
  BatchResult IN_CALL = new InCall();

  /** Whether the batch has no result yet, so that the sink must be asked again. */
  boolean isPending();

  /** Every record is in the sink. */
  record Confirmed() implements BatchResult {
    @Override
    public boolean isPending() {
      return false;
    }
  }

  /**
   * Nothing failed, but the sink's {@code preCommit} has not yet returned offsets for the whole
   * batch.
   */
  record Unconfirmed() implements BatchResult {
    @Override
    public boolean isPending() {
      return true;
    }
  }

  /**
   * A call into the sink's task has not returned yet. The call may still write, so delivery must
   * wait for the batch's result however long that takes.
   */
  record InCall() implements BatchResult {
    @Override
    public boolean isPending() {
      return true;
    }
  }

  /**
   * The same as {@link InCall}, but the call has lasted so long that an operator must be told.
   *
   * @param classifiedError the reason for a hold, which says where the sink is stuck
   */
  record Blocked(ClassifiedError classifiedError) implements BatchResult {
    @Override
    public boolean isPending() {
      return true;
    }
  }

  /**
   * The sink threw, would not start or asked for a rewind. Any of the records may have been
   * applied.
   *
   * @param hint the index that the sink's error points at, which may be wrong, or {@link #NO_HINT}
   */
  record Failed(ClassifiedError classifiedError, int hint) implements BatchResult {
    public static final int NO_HINT = -1;

    @Override
    public boolean isPending() {
      return false;
    }
  }

  /**
   * The sink confirmed the batch, except for the records that it gave to its {@code
   * ErrantRecordReporter}.
   *
   * @param failures the records that it reported as failed
   * @param skipped the records that it reported as not tried
   */
  record Reported(Map<Integer, ClassifiedError> failures, Set<Integer> skipped)
      implements BatchResult {
    @Override
    public boolean isPending() {
      return false;
    }
  }
}
