package io.sidetrack.connect.letter.record;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * What an operator asks of a case's owner. It is a record in {@code retry-1}, in the partition that
 * {@link ConnectorDescription#partitionOf} gives for the letter's origin.
 *
 * @param slot the case's {@linkplain JournalEntry.CaseEntry#slot slot}, or {@link #NEW_CASE}
 * @param expectedAddress where the case's bytes lay when the operator looked. The request counts
 *     only while they still lie there, so sending it twice does no harm. A skip does not use it.
 * @param failedRecord for a replay, the bytes to deliver; otherwise only the origin and the asker
 * @param causeFingerprint for a skip of every record that fails with one error, that error's
 *     fingerprint
 */
public record OperatorRequest(
    Action action,
    long slot,
    RecordAddress expectedAddress,
    boolean allowStale,
    FailedRecord failedRecord,
    @Nullable String causeFingerprint) {
  /** The slot of a foreign or archived letter, which has no case until it is replayed. */
  public static final long NEW_CASE = -1;

  /** What is asked. */
  public enum Action {
    REPLAY,
    DISCARD,
    RELEASE,
    /** Makes a held record or a retrying case a dead letter. Release 0.1.0 passes over it. */
    SKIP;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Asks for {@code bytes}, which are the letter's own or a correction, to be delivered. */
  public static OperatorRequest replay(
      long slot,
      RecordAddress expectedAddress,
      FailedRecord failedRecord,
      RecordBytes bytes,
      boolean allowStale,
      Requester requester) {
    FailedRecord replayed =
        new FailedRecord(
            failedRecord.record().withBytes(bytes),
            failedRecord.connector(),
            failedRecord.task(),
            0,
            failedRecord.replays() + 1,
            failedRecord.firstFailure(),
            0,
            null,
            requester,
            false);
    return new OperatorRequest(Action.REPLAY, slot, expectedAddress, allowStale, replayed, null);
  }

  /** A discard, release or skip. It carries no bytes, so it leaves no new copy to erase. */
  public static OperatorRequest withoutBytes(
      Action action,
      long slot,
      RecordAddress expectedAddress,
      RecordAddress origin,
      Requester requester) {
    if (action == Action.REPLAY) {
      throw new IllegalArgumentException("A replay needs the bytes to deliver");
    }
    return new OperatorRequest(
        action, slot, expectedAddress, false, emptyRecord(origin, requester), null);
  }

  /** Asks for the record that a hold names to be made a dead letter. */
  public static OperatorRequest skip(RecordAddress origin, Requester requester) {
    return withoutBytes(Action.SKIP, origin.offset(), origin, origin, requester);
  }

  /**
   * Asks for each record of the partition that fails alone with this cause to be made a dead
   * letter, until the sink next confirms a record of the topic.
   */
  public static OperatorRequest skipCause(
      TopicPartition source, String fingerprint, Requester requester) {
    RecordAddress start = new RecordAddress(source, 0);
    return new OperatorRequest(
        Action.SKIP, 0, start, false, emptyRecord(start, requester), fingerprint);
  }

  private static FailedRecord emptyRecord(RecordAddress origin, Requester requester) {
    RawRecord empty =
        new RawRecord(
            origin,
            RawRecord.NO_TIMESTAMP,
            TimestampType.NO_TIMESTAMP_TYPE,
            new RecordBytes(null, null, List.of()));
    return new FailedRecord(empty, "", 0, 0, 0, 0, 0, null, requester, false);
  }
}
