package io.sidetrack.connect.letter;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * What an operator asks of a case's owner. It is a record in {@code retry-1}, in the partition that
 * {@link Description#partitionOf} gives for the letter's origin.
 *
 * @param slot the case's {@linkplain JournalEntry.Case#slot slot}, or {@link #NEW_CASE}
 * @param expectedAddress where the case's bytes lay when the operator looked. The request counts
 *     only while they still lie there, so sending it twice does no harm. A skip does not use it.
 * @param failedRecord for a replay, the bytes to deliver; otherwise only the origin and the asker
 * @param causeFingerprint for a skip of every record that fails with one error, that error's
 *     fingerprint
 */
public record Request(
    Action action,
    long slot,
    Address expectedAddress,
    boolean allowStale,
    Letter failedRecord,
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
  public static Request replay(
      long slot,
      Address answers,
      Letter failedRecord,
      Wire bytes,
      boolean allowStale,
      Asker requester) {
    Letter replayed =
        new Letter(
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
    return new Request(Action.REPLAY, slot, answers, allowStale, replayed, null);
  }

  /** A discard, release or skip. It carries no bytes, so it leaves no new copy to erase. */
  public static Request withoutBytes(
      Action action, long slot, Address answers, Address origin, Asker requester) {
    if (action == Action.REPLAY) {
      throw new IllegalArgumentException("A replay needs the bytes to deliver");
    }
    return new Request(action, slot, answers, false, emptyRecord(origin, requester), null);
  }

  /** Asks for the record that a hold names to be made a dead letter. */
  public static Request skip(Address origin, Asker requester) {
    return withoutBytes(Action.SKIP, origin.offset(), origin, origin, requester);
  }

  /**
   * Asks for each record of the partition that fails alone with this cause to be made a dead
   * letter, until the sink next confirms a record of the topic.
   */
  public static Request skipCause(TopicPartition source, String fingerprint, Asker requester) {
    Address start = new Address(source, 0);
    return new Request(Action.SKIP, 0, start, false, emptyRecord(start, requester), fingerprint);
  }

  private static Letter emptyRecord(Address origin, Asker requester) {
    RawRecord empty =
        new RawRecord(
            origin,
            RawRecord.NO_TIMESTAMP,
            TimestampType.NO_TIMESTAMP_TYPE,
            new Wire(null, null, List.of()));
    return new Letter(empty, "", 0, 0, 0, 0, 0, null, requester, false);
  }
}
