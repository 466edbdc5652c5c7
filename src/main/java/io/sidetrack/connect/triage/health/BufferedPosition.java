package io.sidetrack.connect.triage.health;

import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.JournalEntry.BufferedProgress;
import io.sidetrack.connect.triage.query.PartitionActivity;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * How to read the group's offset of a partition that was last owned in buffered mode. That offset
 * says little there: it rests between the sink's commits, it may stay below trailing dead letters
 * for ever, and if the sink commits by itself it carries no metadata of Sidetrack's. So the owner's
 * last checkpoint is believed for as long as the owner seems to be there.
 *
 * @param firstUnread the offset from which records count as lag
 * @param hasOwner whether the checkpoint's writer seems to have the partition still
 * @param wasReadByOthers whether the group's offset has passed records that no wrapped task read
 * @param uncommitted how many records the owner's sink has taken and not committed
 */
record BufferedPosition(
    long firstUnread, boolean hasOwner, boolean wasReadByOthers, long uncommitted) {
  /**
   * Returns null unless the last checkpoint was written in buffered mode.
   *
   * @param isAssigned whether a member of the group has the partition
   * @param groupReadsReplayTopic whether a member has a partition of the replay topic, which an
   *     unwrapped sink does not subscribe to
   * @param uncommitted the count as of the last checkpoint
   */
  static @Nullable BufferedPosition of(
      PartitionActivity activity,
      @Nullable OffsetAndMetadata commit,
      boolean isAssigned,
      boolean groupReadsReplayTopic,
      long uncommitted) {
    JournalEntry.Checkpoint checkpoint = activity.checkpoint();
    BufferedProgress buffered = activity.buffered().orElse(null);
    if (checkpoint == null || buffered == null) {
      return null;
    }
    long committed = commit == null ? 0 : commit.offset();
    boolean handedOver = activity.handedOverAt() > 0;
    // A wrapped sink's commit can be ahead of the checkpoint too, but only while its task runs.
    boolean readByOthers =
        committed > buffered.readBelow() && (handedOver || !groupReadsReplayTopic);
    if (commit != null && isAssigned && !handedOver && !readByOthers) {
      return new BufferedPosition(
          Math.max(committed, buffered.readBelow()), true, false, uncommitted);
    }
    // The next owner reads the uncommitted records again, and more if the offset was moved back.
    boolean movedBack = committed < buffered.groupOffset();
    return new BufferedPosition(
        movedBack ? committed : Math.max(committed, checkpoint.progress().offset()),
        false,
        readByOthers,
        0);
  }
}
