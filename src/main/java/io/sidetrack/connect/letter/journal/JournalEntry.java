package io.sidetrack.connect.letter.journal;

import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One record of the compacted journal. Each entry is about one source partition. */
public sealed interface JournalEntry {
  TopicPartition source();

  /**
   * An entry that only the partition's owner may write. {@link EpochFilter} voids it if it follows
   * an entry from a later owner.
   */
  sealed interface OwnerEntry extends JournalEntry {
    /** The writer's ownership epoch, which is the journal offset of the writer's {@link Claim}. */
    long epoch();
  }

  /**
   * A task's first step towards owning a partition. The entry has no content: its offset becomes
   * the task's epoch.
   */
  record Claim(TopicPartition source) implements JournalEntry {}

  /**
   * The first entry that a task writes once the broker has shown that it owns the partition. It
   * voids whatever former owners write after it.
   */
  record Fence(TopicPartition source, long epoch) implements OwnerEntry {}

  /** Stores the owner's progress through the source partition and through its requests. */
  record Checkpoint(TopicPartition source, long epoch, Progress progress) implements OwnerEntry {}

  /**
   * The JSON value of a {@link Checkpoint}.
   *
   * @param topicId the source topic's id, which shows whether the topic was re-created since the
   *     cases were opened
   * @param offset no source offset above this one has been committed through Sidetrack
   * @param requestsFrom every request below this offset of {@code retry-1} has been handled
   * @param ordered whether key ordering was on, so that each case was marked when a later record of
   *     its key passed it
   * @param confirmedAt when the sink last confirmed a record of the topic, in epoch milliseconds;
   *     or 0
   * @param skips the skip requests below {@code requestsFrom} that are still in force, or null if
   *     there are none. They are stored here, and not on a case, because a held record has no case.
   */
  record Progress(
      String topicId,
      long offset,
      long requestsFrom,
      boolean ordered,
      long confirmedAt,
      @Nullable List<AcceptedSkip> skips) {}

  /**
   * The new state of a case.
   *
   * @param slot identifies the case within its source partition. It is the record's source offset,
   *     unless the case was opened by replaying a foreign or archived dead letter. It is then
   *     {@link #REPLAY_SLOT_BASE} plus the offset of the replay request.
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
}
