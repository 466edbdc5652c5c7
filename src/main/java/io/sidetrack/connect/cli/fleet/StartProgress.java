package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.letter.journal.JournalEntry.Progress;
import io.sidetrack.connect.triage.query.CaseSummary;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * How far a connector has come through its source topics since it was wrapped.
 *
 * @param offsetsRead how many offsets the checkpoints have passed. In the buffered mode that
 *     includes the records that the sink has taken and not committed.
 * @param newCases how many of the records since the wrap are set aside
 * @param casesBelowCheckpoints how many of those are among {@code offsetsRead}
 */
record StartProgress(long offsetsRead, long newCases, long casesBelowCheckpoints) {
  static StartProgress since(
      Map<TopicPartition, Long> positions,
      Map<TopicPartition, Progress> checkpoints,
      List<CaseSummary> cases) {
    Map<TopicPartition, Long> reached = new HashMap<>();
    checkpoints.forEach((source, checkpoint) -> reached.put(source, checkpoint.readPosition()));
    List<CaseSummary> newCases =
        cases.stream().filter(open -> WrappedStartCheck.isAtOrAfter(positions, open)).toList();
    return new StartProgress(
        reached.entrySet().stream()
            .mapToLong(to -> Math.max(0, to.getValue() - positions.getOrDefault(to.getKey(), 0L)))
            .sum(),
        newCases.size(),
        newCases.stream().filter(open -> !WrappedStartCheck.isAtOrAfter(reached, open)).count());
  }

  /**
   * An offset that is no open case counts as a record, although it may be a transaction's marker.
   */
  boolean hasGivenSinkRecords() {
    return offsetsRead > casesBelowCheckpoints;
  }
}
