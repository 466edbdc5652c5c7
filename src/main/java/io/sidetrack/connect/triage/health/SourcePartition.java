package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.triage.query.PartitionActivity;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka showed of one source partition at one moment.
 *
 * @param commitMetadata the metadata of the group's commit; null if it has none
 * @param retryDueAt when the partition's first retry that nothing blocks is due; 0 if there is none
 */
record SourcePartition(
    TopicPartition source,
    Lag lag,
    @Nullable String commitMetadata,
    PartitionActivity activity,
    long retryDueAt) {
  private static final String METADATA_PREFIX = "sidetrack:";

  /**
   * The records beyond the committed offset.
   *
   * @param arrivedAt when the first of them reached the topic, as far as can be told
   * @param seenAt when this process first saw that record's offset in the topic
   * @param mayBeMarkers whether the offsets could not be read, and so may hold no record
   */
  record Lag(long records, long arrivedAt, long seenAt, boolean mayBeMarkers) {
    static final Lag NONE = new Lag(0, 0, 0, false);
  }

  /**
   * Since when records have waited with no progress, in the source or in a retry topic. It is 0 if
   * none waits.
   */
  long waitingSince(long now) {
    if (lag.records > 0) {
      return Math.max(1, Math.max(lag.arrivedAt, activity.movedAt()));
    }
    return retryDueAt == 0 || retryDueAt > now ? 0 : Math.max(retryDueAt, lastWorkAt());
  }

  boolean hasWaitedFor(long millis, long now) {
    long since = waitingSince(now);
    return since > 0 && now - since >= millis;
  }

  /** When the owner last moved on in the partition, or changed one of its cases. */
  long lastWorkAt() {
    return Math.max(activity.movedAt(), activity.caseChangedAt());
  }

  /** Whether the writer of the last checkpoint also made the last commit, and has not left. */
  boolean isClaimed() {
    return activity.checkpoint() != null
        && activity.handedOverAt() == 0
        && commitStartsWith(METADATA_PREFIX + activity.checkpoint().epoch() + ":");
  }

  /** Whether the last commit is from a task that could not write its claim to the journal. */
  boolean isHeldAtStart() {
    return commitStartsWith(METADATA_PREFIX + "held:");
  }

  /** Whether the last commit is from something other than a Sidetrack task. */
  boolean hasForeignCommit() {
    return commitMetadata != null && !commitStartsWith(METADATA_PREFIX);
  }

  private boolean commitStartsWith(String prefix) {
    return commitMetadata != null && commitMetadata.startsWith(prefix);
  }
}
