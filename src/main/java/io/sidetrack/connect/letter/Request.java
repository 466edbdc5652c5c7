package io.sidetrack.connect.letter;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.record.TimestampType;

/**
 * What an operator asks of a case's owner. It is a record in {@code retry-1}, in the partition that
 * {@link Description#partitionOf} gives for the letter's origin.
 *
 * @param slot the case's {@linkplain JournalEntry.Case#slot slot}, or {@link #NEW_CASE}
 * @param answers where the case's bytes lay when the operator looked. The request counts only while
 *     they still lie there, so sending it twice does no harm.
 * @param letter for a replay, the bytes to deliver; otherwise only the origin and the asker
 */
public record Request(
    Action action, long slot, Address answers, boolean allowStale, Letter letter) {
  /** The slot of a foreign or archived letter, which has no case until it is replayed. */
  public static final long NEW_CASE = -1;

  /** What is asked. */
  public enum Action {
    REPLAY,
    DISCARD,
    RELEASE;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Asks for {@code bytes}, which are the letter's own or a correction, to be delivered. */
  public static Request replay(
      long slot, Address answers, Letter letter, Wire bytes, boolean allowStale, Asker asker) {
    Letter replayed =
        new Letter(
            letter.record().with(bytes),
            letter.connector(),
            letter.task(),
            0,
            letter.replays() + 1,
            letter.firstFailure(),
            0,
            null,
            asker,
            false);
    return new Request(Action.REPLAY, slot, answers, allowStale, replayed);
  }

  /** A discard or a release. It carries no bytes, so it leaves no new copy to erase. */
  public static Request of(Action action, long slot, Address answers, Address origin, Asker asker) {
    if (action == Action.REPLAY) {
      throw new IllegalArgumentException("A replay needs the bytes to deliver");
    }
    RawRecord empty =
        new RawRecord(
            origin,
            RawRecord.NO_TIMESTAMP,
            TimestampType.NO_TIMESTAMP_TYPE,
            new Wire(null, null, List.of()));
    return new Request(
        action, slot, answers, false, new Letter(empty, "", 0, 0, 0, 0, 0, null, asker, false));
  }
}
