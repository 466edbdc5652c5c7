package io.sidetrack.connect.triage.query;

import com.fasterxml.jackson.annotation.JsonValue;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.SkipCommandHint;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Where a wrapped sink stands. Times are epoch milliseconds, and 0 where there is none.
 *
 * @param parked how many of the waiting cases are {@linkplain CaseSummary#parked parked}
 * @param oldest when the oldest open case was opened
 * @param oldestWaiting when the record that has waited longest began to
 * @param causes largest first
 */
public record ConnectorStatus(
    String connector,
    Flow flow,
    String ordering,
    List<HoldGroup> holds,
    List<SkippedCause> skippedCauses,
    long waiting,
    long parked,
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
  public record HoldGroup(Hold hold, List<TopicPartition> partitions) {
    public static List<HoldGroup> group(Map<TopicPartition, Hold> holds) {
      Map<List<?>, HoldGroup> alike = new LinkedHashMap<>();
      holds.entrySet().stream()
          .sorted(Comparator.comparingLong(entry -> entry.getValue().since()))
          .forEach(
              entry -> {
                Hold hold = entry.getValue();
                alike
                    .computeIfAbsent(
                        Arrays.asList(hold.code(), hold.error(), hold.advice(), hold.record()),
                        same -> new HoldGroup(hold, new ArrayList<>()))
                    .partitions
                    .add(entry.getKey());
              });
      for (HoldGroup held : alike.values()) {
        held.partitions.sort(
            Comparator.comparing(TopicPartition::topic)
                .thenComparingInt(TopicPartition::partition));
      }
      return List.copyOf(alike.values());
    }

    /** The command that sets the held record aside; null if the hold names none. */
    public @Nullable String skipCommand(String connector) {
      RecordAddress id = hold.record();
      return id == null ? null : SkipCommandHint.of(connector, id.toString());
    }
  }

  /**
   * The skip of a cause, which is in force until the sink next confirms a record of the topic.
   *
   * @param by who asked for it
   */
  public record SkippedCause(String topic, String fingerprint, String by) {}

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
      RecordAddress example,
      @Nullable Failure failure) {
    public long count() {
      return retrying + dead;
    }
  }

  public long open() {
    return waiting + retrying + dead;
  }
}
