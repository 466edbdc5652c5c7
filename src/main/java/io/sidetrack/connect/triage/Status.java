package io.sidetrack.connect.triage;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.Hold;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Where a wrapped sink stands. Times are epoch milliseconds, and 0 where there is none.
 *
 * @param oldest when the oldest open case was opened
 * @param oldestWaiting when the record that has waited longest began to
 * @param causes largest first
 */
public record Status(
    String connector,
    Flow flow,
    String ordering,
    List<Held> holds,
    long waiting,
    long retrying,
    long dead,
    long oldest,
    long oldestWaiting,
    long pendingRequests,
    List<Cause> causes) {

  /** Whether records are moving. Kafka cannot tell a paused connector from a flowing one. */
  public enum Flow {
    FLOWING,
    HOLDING,
    /** Its consumer group has no member: it is stopped, failed or deleted. */
    NOT_RUNNING;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** One outage, with the earliest report of it, and the partitions that it holds. */
  public record Held(Hold hold, List<TopicPartition> partitions) {}

  /**
   * The records that failed alike.
   *
   * @param behind how many records wait behind them
   * @param example one of them
   * @param failure the example's; null if its letter is gone, or beyond the causes that are read
   */
  public record Cause(
      String fingerprint,
      long retrying,
      long dead,
      long overtaken,
      long behind,
      long oldest,
      Address example,
      @Nullable Failure failure) {
    public long count() {
      return retrying + dead;
    }
  }

  public long open() {
    return waiting + retrying + dead;
  }
}
