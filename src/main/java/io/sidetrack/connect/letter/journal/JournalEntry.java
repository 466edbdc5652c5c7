package io.sidetrack.connect.letter.journal;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.sidetrack.connect.letter.RecordAddress;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One record of the compacted journal. Each entry is about one source partition. */
public sealed interface JournalEntry {
  TopicPartition source();

  /**
   * An entry that only the partition's owner may write. Readers ignore it if it follows an entry
   * from a later owner, as {@link EpochFilter} describes.
   */
  sealed interface OwnerEntry extends JournalEntry {
    /**
     * The writer's epoch, a number that is higher for each later owner of the partition. It is the
     * journal offset of the writer's {@link Claim}.
     */
    long epoch();
  }

  /**
   * A task's first step towards owning a partition. The entry has no content: its offset becomes
   * the task's epoch.
   */
  record Claim(TopicPartition source) implements JournalEntry {}

  /**
   * An entry that makes readers ignore whatever former owners write after it. It is the first entry
   * that a task writes once the broker has accepted its offset commit, which shows that the task
   * owns the partition.
   */
  record Fence(TopicPartition source, long epoch) implements OwnerEntry {}

  /**
   * Stores how far the owner has got in the source partition and in the operators' requests. The
   * next owner reads this entry when it takes over the partition.
   */
  record Checkpoint(TopicPartition source, long epoch, Progress progress) implements OwnerEntry {}

  /**
   * The JSON value of a {@link Checkpoint}. The next owner uses {@code offset} and {@code ordered}
   * to detect a gap, in which later records may have overtaken the open cases unnoticed.
   *
   * @param topicId the source topic's id, which shows whether the topic was re-created since the
   *     cases were opened
   * @param offset the owner's position in the source partition. Sidetrack never advances the
   *     committed offset beyond the position that it has stored here. So if the next owner starts
   *     at a higher offset, records went by without Sidetrack, as when the sink ran unwrapped.
   * @param requestsFrom the offset in {@code retry-1} from which to go on reading requests. Every
   *     request below it has been handled.
   * @param ordered true unless the owner ran with {@code sidetrack.ordering=none}. If false, the
   *     owner did not track which cases were overtaken, so a next owner that keeps order must
   *     assume that they all were.
   * @param confirmedAt when the sink last confirmed a record of the topic, in epoch milliseconds; 0
   *     if no confirmation is known
   * @param skips the skip requests below {@code requestsFrom} that are still in force, or null if
   *     there are none. They are stored here, and not on a case, because a held record has no case.
   * @param handover how far records have been put. Only an owner's last checkpoint has it, so null
   *     means that the owner is still running, has crashed, or is of release 0.1.0.
   * @param deliveredAt when the sink last confirmed a record of this partition, in epoch
   *     milliseconds. Unlike {@code confirmedAt}, it counts every delete. It is 0 if no delivery is
   *     known, and null if the owner is of release 0.1.0.
   * @param tasksMax the connector's {@code tasks.max}, which tells the tools that a task that once
   *     failed may no longer exist. It is null if the owner is of release 0.1.0.
   * @param paused whether requests about the partition are pending while the connector is paused
   * @param buffered null unless the owner runs with {@code sidetrack.mode=buffered}
   */
  record Progress(
      String topicId,
      long offset,
      long requestsFrom,
      boolean ordered,
      long confirmedAt,
      @Nullable List<AcceptedSkip> skips,
      @Nullable Handover handover,
      @Nullable Long deliveredAt,
      @Nullable Integer tasksMax,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean paused,
      @Nullable BufferedProgress buffered) {
    /** The progress as release 0.1.0 writes it. */
    public Progress(
        String topicId,
        long offset,
        long requestsFrom,
        boolean ordered,
        long confirmedAt,
        @Nullable List<AcceptedSkip> skips) {
      this(
          topicId,
          offset,
          requestsFrom,
          ordered,
          confirmedAt,
          skips,
          null,
          null,
          null,
          false,
          null);
    }

    /**
     * Whether the group's offset lies among the set-aside records that follow the sink's last
     * commit. Delivery must then go on from this checkpoint's offset. A lower group offset means
     * that an operator has moved it back, and wants those records again.
     */
    public boolean hasOnlySetAsideRecordsFrom(long groupOffset) {
      return buffered != null && buffered.groupOffset() <= groupOffset && groupOffset < offset;
    }

    /**
     * The offset below which every record has been given to the sink or set aside, in either mode.
     */
    public long readPosition() {
      return Math.max(offset, buffered == null ? 0 : buffered.readBelow());
    }

    /** The time of the last delivery to show to operators, or 0 if none is known. */
    public long lastDeliveryAt() {
      return deliveredAt == null ? confirmedAt : deliveredAt;
    }
  }

  /**
   * What a checkpoint adds under {@code sidetrack.mode=buffered}. In that mode, every record below
   * the checkpoint's offset is committed by the sink or set aside.
   *
   * @param groupOffset if the sink commits to the group by itself, the group's offset as the owner
   *     last saw it. Every record from there up to the checkpoint's offset is set aside, and must
   *     not be given to the sink again. For any other sink it equals the checkpoint's offset.
   * @param readBelow every record below this offset has been given to the sink or set aside. Those
   *     at or above the checkpoint's offset wait for the sink's commit.
   * @param commitsWithinMs the longest that a healthy sink keeps a record uncommitted; null if it
   *     may wait for more records
   * @param awaitsCommit whether the task has stopped reading, after a bad record, until the sink
   *     has committed the records before it
   */
  record BufferedProgress(
      long groupOffset, long readBelow, @Nullable Long commitsWithinMs, boolean awaitsCommit) {}

  /**
   * What an owner that gives up a partition tells the next owner about the records that were put.
   *
   * @param putBelow no source record at or above this offset has been put
   * @param casesPutBelow a case in a lower slot may have been put although its stored record does
   *     not say so
   */
  record Handover(long putBelow, long casesPutBelow) {}

  /**
   * The new state of a case.
   *
   * @param slot identifies the case within its source partition. It is the record's source offset,
   *     unless the case was opened by replaying a foreign or archived dead letter. It is then
   *     {@link #REPLAY_SLOT_BASE} plus the offset of the replay request. A record that the sink
   *     reported late may have a slot above {@link #REPLAY_SLOT_BASE} too.
   * @param openCase null once the case is closed
   */
  record CaseEntry(TopicPartition source, long epoch, long slot, @Nullable OpenCase openCase)
      implements OwnerEntry {
    /**
     * Higher than any real offset, so that a case opened by a replay is never mistaken for the case
     * of a source record.
     */
    public static final long REPLAY_SLOT_BASE = 1L << 62;
  }

  /**
   * Says that the partition is held or, if {@code hold} is null, that the hold has ended. This
   * entry has no epoch, so the last writer wins.
   */
  record HoldEntry(TopicPartition source, @Nullable Hold hold) implements JournalEntry {}

  /**
   * Says that a case's owner wants one record of the replay topic delivered. A crash can leave a
   * second copy of the record there, which gets no permit. This entry has no epoch of the replay
   * partition, because its writer need not own that partition.
   *
   * @param source the partition of the replay topic
   * @param permit null once the case no longer waits for that record
   */
  record PermitEntry(TopicPartition source, long offset, @Nullable Permit permit)
      implements JournalEntry {}

  /**
   * The JSON value of a {@link PermitEntry}.
   *
   * @param origin the record's address in its source topic
   * @param epoch the writer's epoch in the origin's partition
   */
  record Permit(RecordAddress origin, long epoch) {}

  /**
   * Says what became of one record of the replay topic.
   *
   * @param source the partition of the replay topic
   * @param attempt null once the record is committed and has no permit any more
   */
  record AttemptEntry(
      TopicPartition source, long epoch, long offset, @Nullable ReplayAttempt attempt)
      implements OwnerEntry {}
}
