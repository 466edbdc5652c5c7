package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import org.jspecify.annotations.Nullable;

/** What the {@link ReplayPlanner} has decided about one failed record. */
public sealed interface ReplayDecision {
  /**
   * The record is to be replayed.
   *
   * @param bytes the record's own bytes, or their correction
   * @param allowStale the value for the request's {@code allowStale} flag. It is always true for a
   *     record with no open case, even if a scan of the source found no later record of the key,
   *     because the task would otherwise refuse the request.
   * @param check what the operator must be told about the correction
   */
  record Replay(RecordBytes bytes, boolean allowStale, CorrectionCheck check)
      implements ReplayDecision {
    public Replay(RecordBytes bytes, boolean allowStale) {
      this(bytes, allowStale, CorrectionCheck.NO_WARNINGS);
    }
  }

  /**
   * The record is not to be replayed.
   *
   * @param explanation a sentence for the operator, with no full stop. It may name the CLI's
   *     options, so the reprocessor uses its own text for some reasons. After a failed correction
   *     it is the error's message, which may quote the record and so must stay out of events.
   * @param error what the correction threw; null unless the reason is {@link
   *     Reason#CORRECTION_FAILED}
   */
  record LeftOut(Reason reason, String explanation, @Nullable RuntimeException error)
      implements ReplayDecision {
    public LeftOut(Reason reason, String explanation) {
      this(reason, explanation, null);
    }
  }

  /** Why a record is left out. */
  enum Reason {
    /** Only dead letters were asked for, and the case is retrying or waiting. */
    NOT_DEAD,
    /** The record's bytes were deleted from their topic, or its headers are damaged. */
    BYTES_GONE,
    /**
     * The record has failed again since this copy was written, and its case names the newer copy.
     */
    OUTDATED_COPY,
    /** The task has accepted another request about the case, and has not yet carried it out. */
    REQUEST_PENDING,
    /** The case is overtaken, and stale replays are not allowed. */
    STALE,
    /**
     * The record has no open case, the source was not scanned, and stale replays are not allowed.
     */
    POSSIBLY_STALE,
    /** The source scan found a later record of the key. */
    LATER_RECORD_IN_SOURCE,
    /** The source scan could not see every record that followed this one. */
    SOURCE_INCOMPLETE,
    /** The dead letter's headers do not name its source topic, and neither did the operator. */
    TOPIC_UNKNOWN,
    /** The connector does not subscribe to the record's source topic. */
    TOPIC_NOT_SUBSCRIBED,
    /** The record's source partition does not exist, so no task would read the request. */
    NO_SOURCE_PARTITION,
    /** The record has been replayed as often as the reprocessor allows. */
    REPLAY_LIMIT_REACHED,
    /**
     * The record could circle for ever between the DLQ and the topic that replays are written to.
     */
    MAY_LOOP,
    /** The correction threw an exception, or the connector could not read its result. */
    CORRECTION_FAILED,
    /** A transform of the correction returned null. */
    DROPPED_BY_CORRECTION
  }
}
