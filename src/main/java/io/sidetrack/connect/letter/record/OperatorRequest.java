package io.sidetrack.connect.letter.record;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * An operator's request to the task that owns a case. It is stored in {@code retry-1}, in the
 * partition that {@code ConnectorDescription.partitionOf} gives for the record's source partition.
 *
 * @param slot the number that identifies the case within its source partition, which is usually the
 *     record's offset; or {@link #NEW_CASE}
 * @param expectedAddress where the case's record was stored when the operator looked at it. The
 *     request is valid only while the case still points at this address, so sending it twice does
 *     no harm. A skip does not use it.
 * @param allowStale whether to replay the record even if a later record of its key has overtaken it
 * @param failedRecord for a replay, the record to deliver. For the other actions it holds only the
 *     origin and the requester.
 * @param causeFingerprint for a skip of every record that fails with one error, that error's
 *     fingerprint; otherwise null
 * @param replaces the address of the case's pending request, if this request replaces or withdraws
 *     it; otherwise null
 */
public record OperatorRequest(
    Action action,
    long slot,
    RecordAddress expectedAddress,
    boolean allowStale,
    FailedRecord failedRecord,
    @Nullable String causeFingerprint,
    @Nullable RecordAddress replaces) {
  /**
   * The value of {@code slot} in a request that names no open case. It is used for a foreign or
   * archived dead letter, which has no open case until it is replayed.
   */
  public static final long NEW_CASE = -1;

  /** What the operator asks for. The constants' names are stored in headers and in the journal. */
  public enum Action {
    REPLAY,
    DISCARD,
    RELEASE,
    /** Moves a held record or a retrying case to the DLQ. Release 0.1.0 ignores this action. */
    SKIP,
    /** Takes back the case's pending request. Release 0.1.0 ignores this action. */
    WITHDRAW;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Creates a request to deliver {@code bytes}, which are the record's original bytes or a
   * correction of them.
   */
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
            false,
            failedRecord.putBefore(),
            failedRecord.correctedFrom());
    return new OperatorRequest(
        Action.REPLAY, slot, expectedAddress, allowStale, replayed, null, null);
  }

  /**
   * Creates a request of any action but a replay. The request does not carry the record's key or
   * value, so it makes no further copy of data that may have to be erased.
   */
  public static OperatorRequest discardReleaseOrSkip(
      Action action,
      long slot,
      RecordAddress expectedAddress,
      RecordAddress origin,
      Requester requester) {
    if (action == Action.REPLAY) {
      throw new IllegalArgumentException("A replay needs the bytes to deliver");
    }
    return new OperatorRequest(
        action, slot, expectedAddress, false, emptyRecord(origin, requester), null, null);
  }

  /** Creates a request to move the record that a hold names to the DLQ. */
  public static OperatorRequest skip(RecordAddress origin, Requester requester) {
    return discardReleaseOrSkip(Action.SKIP, origin.offset(), origin, origin, requester);
  }

  /**
   * Creates a request to move to the DLQ each record of the partition that fails alone with this
   * fingerprint. It stays in force until the sink next confirms a record of the topic.
   */
  public static OperatorRequest skipCause(
      TopicPartition source, String fingerprint, Requester requester) {
    RecordAddress start = new RecordAddress(source, 0);
    return new OperatorRequest(
        Action.SKIP, 0, start, false, emptyRecord(start, requester), fingerprint, null);
  }

  /** The same request, naming the pending request that it replaces or withdraws. */
  public OperatorRequest replacing(@Nullable RecordAddress pending) {
    return new OperatorRequest(
        action, slot, expectedAddress, allowStale, failedRecord, causeFingerprint, pending);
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
