package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.triage.query.PartitionActivity;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka showed of a connector at one moment.
 *
 * @param hasJournal false for a connector that only Connect knows
 * @param partitions the source partitions; empty if {@code lagError} is set
 * @param failures for each task id, the event of a failure that no later event has ended
 * @param lagError why the source's offsets could not be read
 */
record HealthSample(
    long time,
    WrappedConnector connector,
    boolean hasJournal,
    List<Member> members,
    List<SourcePartition> partitions,
    Map<TopicPartition, PartitionActivity> activity,
    Map<TopicPartition, Hold> holds,
    Map<Integer, Event> failures,
    @Nullable String lagError) {

  /**
   * A member of the consumer group.
   *
   * @param task null if the client id does not name the task
   */
  record Member(@Nullable Integer task, Set<TopicPartition> assignment) {}

  /** The sample of a connector of which nothing could be read. */
  static HealthSample unreadable(WrappedConnector connector, String error) {
    return new HealthSample(
        System.currentTimeMillis(),
        connector,
        false,
        List.of(),
        List.of(),
        Map.of(),
        Map.of(),
        Map.of(),
        error);
  }

  List<SourcePartition> partitionsOf(Member member) {
    return partitions.stream().filter(each -> member.assignment.contains(each.source())).toList();
  }

  Stream<SourcePartition> assignedPartitions() {
    return members.stream().flatMap(member -> partitionsOf(member).stream());
  }

  List<SourcePartition> unassignedPartitions() {
    return partitions.stream()
        .filter(each -> members.stream().noneMatch(m -> m.assignment.contains(each.source())))
        .toList();
  }

  boolean hasMember(int task) {
    return members.stream().anyMatch(member -> member.task != null && member.task == task);
  }

  /** The connector's {@code tasks.max} at its last checkpoint, or no limit if that is unknown. */
  int tasksMax() {
    return activity.values().stream()
        .max(Comparator.comparingLong(PartitionActivity::checkpointAt))
        .map(PartitionActivity::checkpoint)
        .map(checkpoint -> checkpoint.progress().tasksMax())
        .orElse(Integer.MAX_VALUE);
  }

  /** When a task last claimed any partition. */
  long lastClaimAt() {
    return activity.values().stream().mapToLong(PartitionActivity::claimedAt).max().orElse(0);
  }

  /** When a task last claimed any partition, or gave one up. */
  long lastChangeOfOwnerAt() {
    return Math.max(
        lastClaimAt(),
        activity.values().stream().mapToLong(PartitionActivity::handedOverAt).max().orElse(0));
  }
}
