package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.text.SuggestedCommands;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a wrapped connector: its holds, and its open cases by state and cause. Times are
 * epoch milliseconds, and are 0 if there is no such case.
 *
 * @param parked how many of the waiting cases are {@linkplain CaseSummary#parked parked}
 * @param oldest when the oldest open case was opened
 * @param oldestWaiting when the oldest waiting case was opened
 * @param pendingRequests how many requests the tasks have accepted and not yet carried out
 * @param causes the causes of the failed cases, largest first
 */
public record ConnectorStatus(
    String connector,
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

  /**
   * The partitions whose holds have the same error and name the same record, if any.
   *
   * @param hold the earliest of those holds
   */
  public record HoldGroup(Hold hold, List<TopicPartition> partitions) {
    public static List<HoldGroup> group(Map<TopicPartition, Hold> holds) {
      Map<List<?>, HoldGroup> groups = new LinkedHashMap<>();
      holds.entrySet().stream()
          .sorted(Comparator.comparingLong(entry -> entry.getValue().since()))
          .forEach(
              entry -> {
                Hold hold = entry.getValue();
                groups
                    .computeIfAbsent(
                        Arrays.asList(hold.code(), hold.error(), hold.advice(), hold.record()),
                        same -> new HoldGroup(hold, new ArrayList<>()))
                    .partitions
                    .add(entry.getKey());
              });
      for (HoldGroup held : groups.values()) {
        held.partitions.sort(
            Comparator.comparing(TopicPartition::topic)
                .thenComparingInt(TopicPartition::partition));
      }
      return List.copyOf(groups.values());
    }

    /** The command that sets the held record aside; null if the hold names none. */
    public @Nullable String skipCommand(String connector) {
      RecordAddress id = hold.record();
      return id == null ? null : SuggestedCommands.skip(connector, id.toString());
    }
  }

  /**
   * An operator's request to skip each record of a topic that fails with one cause. It stays in
   * force until the sink next confirms a record of the topic.
   *
   * @param by the name of the operator who asked for the skip
   */
  public record SkippedCause(String topic, String fingerprint, String by) {}

  /**
   * The counts for the records whose failures have the same fingerprint.
   *
   * @param behind how many later records wait for these records
   * @param example the id of one of these records
   * @param failure the example's failure. It is null if the example's bytes are gone. It is also
   *     null for a small cause, because examples are read only for the largest causes.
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

  public long openCount() {
    return waiting + retrying + dead;
  }
}
