package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.letter.RecordAddress;
import org.jspecify.annotations.Nullable;

/**
 * A source record that was set aside in a retry topic or the DLQ, with the history of its attempts.
 * A record that is set aside only to wait behind an earlier record of its key has this form too,
 * but has no failure.
 *
 * @param attempts how often the record has failed since it was set aside or last replayed
 * @param replays how often an operator has replayed the record
 * @param firstFailure when the record first failed, in epoch milliseconds; 0 if it has only waited
 * @param due when the record is next tried, in epoch milliseconds; 0 if no time is set
 * @param failure the record's latest failure; null if it has only waited, or has not been tried
 *     since a replay
 * @param requester who last replayed or skipped the record
 * @param maybeDelivered whether the record may already be in the target. It is true if the record
 *     failed on a duplicate key, and an earlier put may have written it. The duplicate may then be
 *     the record's own earlier write.
 * @param putBefore whether any put so far may have written the record, whatever its error. It stays
 *     with the record through retries and replays, so that a later duplicate key can be marked.
 * @param correctedFrom where the record's original bytes are stored; null unless its present bytes
 *     are a correction
 */
public record FailedRecord(
    RawRecord record,
    String connector,
    int task,
    int attempts,
    int replays,
    long firstFailure,
    long due,
    @Nullable Failure failure,
    @Nullable Requester requester,
    boolean maybeDelivered,
    boolean putBefore,
    @Nullable RecordAddress correctedFrom) {

  /**
   * Creates a record as release 0.1.0 stored it, without {@code putBefore} and {@code
   * correctedFrom}.
   */
  public FailedRecord(
      RawRecord record,
      String connector,
      int task,
      int attempts,
      int replays,
      long firstFailure,
      long due,
      @Nullable Failure failure,
      @Nullable Requester requester,
      boolean maybeDelivered) {
    this(
        record,
        connector,
        task,
        attempts,
        replays,
        firstFailure,
        due,
        failure,
        requester,
        maybeDelivered,
        false,
        null);
  }

  /** Wraps a source record that has not failed yet. */
  public static FailedRecord of(RawRecord record, String connector, int task) {
    return new FailedRecord(record, connector, task, 0, 0, 0, 0, null, null, false);
  }

  public FailedRecord withCorrectedFrom(RecordAddress original) {
    return new FailedRecord(
        record,
        connector,
        task,
        attempts,
        replays,
        firstFailure,
        due,
        failure,
        requester,
        maybeDelivered,
        putBefore,
        original);
  }

  public RecordAddress origin() {
    return record.origin();
  }
}
