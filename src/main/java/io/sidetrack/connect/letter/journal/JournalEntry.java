package io.sidetrack.connect.letter.journal;

import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One record of the compacted journal. Each is about one source partition. */
public sealed interface JournalEntry {
  TopicPartition source();

  /**
   * An entry that counts only if no entry of a later owner lies before it: see {@link EpochFilter}.
   */
  sealed interface OwnerEntry extends JournalEntry {
    /** The journal offset of its writer's claim. */
    long epoch();
  }

  /** A task's bid for a partition. Only its offset matters. */
  record Claim(TopicPartition source) implements JournalEntry {}

  /** A confirmed owner's first entry, which voids whatever former owners write after it. */
  record Fence(TopicPartition source, long epoch) implements OwnerEntry {}

  /** How far the owner has come. */
  record Checkpoint(TopicPartition source, long epoch, Progress progress) implements OwnerEntry {}

  /**
   * The parts of a checkpoint.
   *
   * @param topicId tells a re-created source topic from the one that the cases came from
   * @param offset no source offset above this has been committed through Sidetrack
   * @param requestsFrom every request below this offset of {@code retry-1} has been dealt with
   * @param ordered whether records that passed a case have been marking it
   * @param confirmedAt when the sink last confirmed a record of the topic, or 0
   * @param skips the skip requests below {@code requestsFrom} that are still in force, or null if
   *     there are none. They lie here, and not on a case, because a held record has no case.
   */
  record Progress(
      String topicId,
      long offset,
      long requestsFrom,
      boolean ordered,
      long confirmedAt,
      @Nullable List<AcceptedSkip> skips) {}

  /**
   * A case's new state.
   *
   * @param slot the record's offset; for a foreign or archived letter, {@link #REPLAY_SLOT_BASE}
   *     plus the offset of the request that replayed it
   * @param openCase null once the case is closed
   */
  record CaseEntry(TopicPartition source, long epoch, long slot, @Nullable OpenCase openCase)
      implements OwnerEntry {
    /** Beyond any real offset, so that an adopted letter is never taken for a source record. */
    public static final long REPLAY_SLOT_BASE = 1L << 62;
  }

  /** Says that the partition is held, or with null that it flows. The last writer wins. */
  record HoldEntry(TopicPartition source, @Nullable Hold hold) implements JournalEntry {}
}
