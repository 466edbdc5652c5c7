package io.sidetrack.connect.triage.health;

import static io.sidetrack.connect.triage.health.HealthRules.COMMIT_INTERVAL_MS;
import static io.sidetrack.connect.triage.health.HealthRules.STALL_MS;

import io.sidetrack.connect.triage.query.PartitionActivity;
import java.time.Duration;
import java.util.List;

/**
 * Says how long to watch a connector before believing that something is wrong with it.
 *
 * <p>One sample can mislead in three ways. A record with an old timestamp that has just arrived
 * looks as if it had waited for long. A burst that a fast sink has already taken looks like a
 * backlog until the task's next commit. And a rebalance looks like a task that is missing or held.
 * A healthy task clears the first two with its next commit, and the third within seconds.
 *
 * @param patience the longest time to watch
 * @param stall the shortest wait without progress that matters to the caller
 * @param onWait runs before each wait for another sample
 */
public record Watch(Duration patience, Duration stall, Runnable onWait) {
  /** How long a healthy task may take to deliver a record and commit, or to claim a partition. */
  private static final long GRACE_MS = 5_000;

  /** Watches for as long as any doubt can last. */
  public static final Watch UNTIL_CERTAIN = upTo(COMMIT_INTERVAL_MS + 2 * GRACE_MS);

  /** For a caller that must answer soon, and will ask again. */
  public static final Watch BRIEF = upTo(2_000);

  public static final Watch NONE = upTo(0);

  private static Watch upTo(long millis) {
    return new Watch(Duration.ofMillis(millis), HealthRules.STALL, () -> {});
  }

  /**
   * The time from which the sample's result can be believed, if nothing changes until then.
   *
   * @param stateSince when the connector was first seen in its present state
   */
  long certainAt(HealthSample sample, HealthRules rules, ConnectorHealth health, long stateSince) {
    return switch (health.state()) {
      case STARTING, UNCLAIMED, DEGRADED -> stateSince + GRACE_MS;
      case UNWRAPPED -> health.knownToConnect() ? 0 : stateSince + GRACE_MS;
      case FLOWING, BEHIND, STALLED ->
          Math.max(
              lagCertainAt(sample.unassignedPartitions(), rules, sample.time()),
              sample.members().stream()
                  .mapToLong(task -> lagCertainAt(sample.partitionsOf(task), rules, sample.time()))
                  .max()
                  .orElse(0));
      default -> 0;
    };
  }

  /** The doubt about one task's lag ends with a later commit, or when that commit is overdue. */
  private long lagCertainAt(List<SourcePartition> partitions, HealthRules rules, long now) {
    long stallMs = Math.min(STALL_MS, stall.toMillis());
    long committedAt =
        partitions.stream().mapToLong(each -> each.activity().checkpointAt()).max().orElse(0);
    long previousMoveAt = previousMoveAt(partitions, committedAt, now);
    long seenAt =
        partitions.stream()
            .filter(each -> each.lag().records() > 0)
            .filter(each -> each.hasWaitedFor(stallMs, now) || rules.countsAsBehind(each))
            .mapToLong(each -> each.lag().seenAt())
            .max()
            .orElse(0);
    boolean backlogHasLasted =
        previousMoveAt > 0
            && partitions.stream()
                .anyMatch(
                    each -> rules.countsAsBehind(each) && each.lag().arrivedAt() < previousMoveAt);
    if (seenAt == 0 || backlogHasLasted || committedAt >= seenAt + GRACE_MS) {
      return 0;
    }
    return Math.max(seenAt, committedAt + COMMIT_INTERVAL_MS) + GRACE_MS;
  }

  /**
   * The time of a recent move that came well before the task's last commit, or 0. A task that has
   * such a move has been working for long enough to show its pace.
   */
  private static long previousMoveAt(List<SourcePartition> partitions, long committedAt, long now) {
    return partitions.stream()
        .flatMap(each -> each.activity().moves().stream().skip(1))
        .mapToLong(PartitionActivity.Move::time)
        .filter(time -> time <= committedAt - GRACE_MS && time > now - STALL_MS)
        .max()
        .orElse(0);
  }
}
