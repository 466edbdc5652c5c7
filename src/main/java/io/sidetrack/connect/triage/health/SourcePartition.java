package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.triage.query.PartitionActivity;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka showed of one source partition, or one partition of the replay topic, at one moment.
 *
 * @param commitMetadata the metadata of the group's commit; null if it has none
 * @param retryDueAt when the partition's first retry that nothing blocks is due; 0 if there is none
 * @param buffered null unless the partition was last owned in buffered mode
 */
record SourcePartition(
    TopicPartition source,
    Lag lag,
    @Nullable String commitMetadata,
    PartitionActivity activity,
    long retryDueAt,
    @Nullable BufferedPosition buffered) {
  private static final String METADATA_PREFIX = "sidetrack:";

  /**
   * The records beyond the committed offset, or in buffered mode those that no task has read.
   *
   * @param arrivedAt when the first of them reached the topic, as far as can be told
   * @param seenAt when this process first saw that record's offset in the topic
   * @param mayBeMarkers whether the offsets could not be read, and so may hold no record
   */
  record Lag(long records, long arrivedAt, long seenAt, boolean mayBeMarkers) {
    static final Lag NONE = new Lag(0, 0, 0, false);
  }

  /**
   * Since when records have waited with no progress, in the source, in a retry topic or in a
   * buffered sink whose commit is overdue. It is 0 if none waits.
   */
  long waitingSince(long now) {
    if (isSinksCommitOverdue(now)) {
      return sinksCommitDueAt();
    } else if (lag.records > 0 && !(sinksCommitDueAt() > 0 && activity.awaitsSinksCommit())) {
      return Math.max(1, Math.max(lag.arrivedAt, activity.movedAt()));
    }
    return retryDueAt == 0 || retryDueAt > now ? 0 : Math.max(retryDueAt, lastWorkAt());
  }

  /** How many records a buffered sink has taken and not committed. */
  long uncommitted() {
    return buffered == null ? 0 : buffered.uncommitted();
  }

  /**
   * By when a healthy buffered sink has committed. That takes two of its intervals at most, because
   * a restart of another task can restart its timer. It is 0 if the sink has nothing to commit, or
   * may wait for more records.
   */
  long sinksCommitDueAt() {
    long since = Math.max(activity.uncommittedSince(), activity.claimedAt());
    return activity
        .sinkCommitsWithin()
        .filter(known -> uncommitted() > 0)
        .map(within -> since + 2 * within.toMillis())
        .orElse(0L);
  }

  boolean isSinksCommitOverdue(long now) {
    long dueAt = sinksCommitDueAt();
    return dueAt > 0 && dueAt <= now;
  }

  boolean hasWaitedFor(long millis, long now) {
    long since = waitingSince(now);
    return since > 0 && now - since >= millis;
  }

  /** When the owner last moved on in the partition, or changed one of its cases. */
  long lastWorkAt() {
    return Math.max(activity.movedAt(), activity.caseChangedAt());
  }

  /**
   * Whether the writer of the last checkpoint, or its sink, made the last commit and has not left.
   */
  boolean isClaimed() {
    return activity.checkpoint() != null
        && activity.handedOverAt() == 0
        && (commitStartsWith(METADATA_PREFIX + activity.checkpoint().epoch() + ":")
            || (buffered != null && buffered.hasOwner() && !commitStartsWith(METADATA_PREFIX)));
  }

  /** Whether the last commit is from a task that could not write its claim to the journal. */
  boolean isHeldAtStart() {
    return commitStartsWith(METADATA_PREFIX + "held:");
  }

  /** Whether the last commit is from something other than a Sidetrack task or its sink. */
  boolean hasForeignCommit() {
    return commitMetadata != null
        && !commitStartsWith(METADATA_PREFIX)
        && (buffered == null || buffered.wasReadByOthers());
  }

  private boolean commitStartsWith(String prefix) {
    return commitMetadata != null && commitMetadata.startsWith(prefix);
  }
}
