package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.letter.RecordAddress;
import org.jspecify.annotations.Nullable;

/**
 * A record that was set aside, with its story so far. It lies in a retry topic or the DLQ.
 *
 * @param attempts how often it has failed since it was set aside or last replayed
 * @param firstFailure epoch milliseconds; 0 if it has only ever waited
 * @param due when it is next tried, in epoch milliseconds; 0 if no time is set
 * @param requester who last replayed it
 * @param maybeDelivered whether the duplicate key that it failed on may be its own, written when a
 *     sink applied part of an earlier batch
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
    boolean maybeDelivered) {

  /** A letter for a record that has not failed. */
  public static FailedRecord of(RawRecord record, String connector, int task) {
    return new FailedRecord(record, connector, task, 0, 0, 0, 0, null, null, false);
  }

  public RecordAddress origin() {
    return record.origin();
  }
}
