package io.sidetrack.connect.triage.health;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Whether a connector is delivering, as a whole and by task. Times are epoch milliseconds.
 *
 * @param knownToConnect whether Connect's REST API contributed to the state
 * @param hasMembers whether the connector's consumer group has members
 * @param hasHolds whether the journal has a hold, which may be left from tasks that have stopped
 * @param isBehind whether the lag is large enough for {@link DeliveryState#BEHIND}, even if another
 *     state takes precedence
 * @param lag the lag of all partitions; null if it cannot be read
 * @param mode the value of {@code sidetrack.mode}
 * @param uncommitted null unless the mode is buffered and the lag is known
 * @param lastDelivery when the sink last confirmed a record; 0 if that is not known
 * @param details sentences that explain the state and say what to do
 * @param warnings sentences about what could not be read, so that the state may be too hopeful
 */
public record ConnectorHealth(
    long readAt,
    DeliveryState state,
    Wrapping wrapping,
    boolean knownToConnect,
    boolean hasMembers,
    boolean hasHolds,
    boolean isBehind,
    @Nullable Long lag,
    String mode,
    @Nullable Uncommitted uncommitted,
    long lastDelivery,
    List<Task> tasks,
    List<String> details,
    List<String> warnings) {

  /** Whether a wrapped connector still uses the journal, or would if it were resumed. */
  public enum Wrapping {
    WRAPPED,
    NOT_WRAPPED,
    UNKNOWN
  }

  /**
   * The records that a buffered sink has taken, and that wait for its commit. They are no lag.
   *
   * @param since the start of the longest time for which a partition with such records has had no
   *     commit; 0 if there are none
   */
  public record Uncommitted(long records, long since) {}

  /**
   * One task, or else the partitions that no task has.
   *
   * @param id null for the partitions that no task has, and for a task whose client id is
   *     overridden
   * @param worker the task's worker, if Connect was asked
   * @param error why the task has failed, in one line
   */
  public record Task(
      @Nullable Integer id,
      DeliveryState state,
      @Nullable String worker,
      @Nullable String error,
      List<Partition> partitions) {
    public long lag() {
      return partitions.stream().mapToLong(Partition::lag).sum();
    }

    public long lastDelivery() {
      return partitions.stream().mapToLong(Partition::lastDelivery).max().orElse(0);
    }

    /** The start of the longest wait in any of its partitions; 0 if no record waits. */
    public long waitingSince() {
      return earliestWait(partitions.stream());
    }
  }

  /**
   * One source partition, or one partition of the replay topic.
   *
   * @param lag how many offsets lie between the committed offset and the partition's end. In
   *     buffered mode they count from the first record that no task has read.
   * @param waitingSince since when records have waited with no progress; 0 if none waits
   */
  public record Partition(TopicPartition source, long lag, long lastDelivery, long waitingSince) {}

  /** The words that follow "is" in a sentence about the connector. */
  public String describe() {
    return state.describe(knownToConnect);
  }

  public String describe(Task task) {
    return task.state.describe(knownToConnect);
  }

  /** A sentence without its full stop, such as "shop has failed in 1 of 3 tasks". */
  public String summary(String name) {
    String summary = name + (state == DeliveryState.FAILED ? " has " : " is ") + describe();
    List<Task> numbered = tasks.stream().filter(task -> task.id != null).toList();
    long affected = numbered.stream().filter(task -> task.state == state).count();
    return state.isHealthy() || affected == 0 || affected == numbered.size()
        ? summary
        : summary + " in " + affected + " of " + numbered.size() + " tasks";
  }

  /** Whether records have waited this long with no progress, in any partition. */
  public boolean hasWaitedFor(Duration time) {
    return waitingSince() > 0 && readAt - waitingSince() >= time.toMillis();
  }

  /** The start of the longest wait in any partition; 0 if no record waits. */
  public long waitingSince() {
    return earliestWait(tasks.stream().flatMap(task -> task.partitions.stream()));
  }

  private static long earliestWait(Stream<Partition> partitions) {
    return partitions.mapToLong(Partition::waitingSince).filter(time -> time > 0).min().orElse(0);
  }

  /**
   * Whether the tasks are worth listing one by one: one has an error, or their states differ. An
   * idle task is no news beside a flowing one.
   */
  public boolean tasksDiffer() {
    return tasks.stream().anyMatch(task -> task.error != null)
        || (tasks.stream().map(Task::state).distinct().count() > 1
            && !tasks.stream().allMatch(task -> task.state.isHealthy()));
  }

  /**
   * The state for scripts that were written against release 0.1.0, which knew only flowing, holding
   * and not running. It differs from that release's value only where that was untrue.
   */
  public DeliveryState coarseState() {
    if (!hasMembers) {
      return DeliveryState.NOT_RUNNING;
    } else if (hasHolds && areHoldsCurrent()) {
      return DeliveryState.HOLDING;
    }
    return state.isHealthy() ? DeliveryState.FLOWING : state;
  }

  /** Whether the journal's holds are those of tasks that still run. */
  public boolean areHoldsCurrent() {
    return hasMembers && !state.isRetired();
  }
}
