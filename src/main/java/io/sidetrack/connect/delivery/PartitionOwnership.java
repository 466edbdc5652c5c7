package io.sidetrack.connect.delivery;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.JournalEntry;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How a task comes to own a partition's cases.
 *
 * <ol>
 *   <li>It appends a claim to the journal. The claim's offset is its stamp.
 *   <li>It commits the stamp as commit metadata, and reads that back. The broker takes a commit
 *       only from a member of the group's current generation, so whoever owns the partition later
 *       also claims later, and has a higher stamp.
 *   <li>It writes a fence. Whatever a former owner writes after that is void.
 * </ol>
 *
 * <p>A task that has stood still may have lost the partition, and its consumer learns that only
 * after handing it more records. So it writes its fence again, and waits to read it back: the fence
 * of any later owner comes first. If it stalls again meanwhile, that fence lets it go on, or a slow
 * sink would never get a turn. But only the next one proves that its writes were not late.
 */
final class PartitionOwnership {
  private static final long PATIENCE_MS = 30_000;
  private static final long UNKNOWN = -1;

  private final DeliveryContext context;
  private final CommittedOffsetsCache commits;
  private final TopicPartition source;
  private final RetryingAsyncCall call;
  private @Nullable String topicId;
  private long stamp = UNKNOWN;
  private long offeredAt = UNKNOWN;
  private long offers;
  private long lostAt = UNKNOWN;
  private boolean confirmed;
  private boolean fenced;
  private boolean awaitsRecheck;
  private int fencesToWrite;
  private int fencesToRead;

  PartitionOwnership(
      DeliveryContext context, CommittedOffsetsCache commits, TopicPartition source) {
    this.context = context;
    this.commits = commits;
    this.source = source;
    this.call = new RetryingAsyncCall(context);
  }

  /** Takes the next steps. Once the fence is written, the store follows the partition's journal. */
  void advance() {
    if (!fenced && prepare() && append() && confirm()) {
      fenced = fence();
      if (fenced) {
        context.store.followJournal(source);
      }
    }
  }

  /**
   * Writes the fence that a stall calls for. The last one must have been read, since compaction
   * could make one of two.
   */
  void fenceAgain() {
    if (fencesToWrite > 0 && fence()) {
      fencesToWrite--;
    }
  }

  private boolean fence() {
    return call.poll(
            () -> context.store.writeJournal(List.of(new JournalEntry.Fence(source, stamp))))
        .isPresent();
  }

  private boolean prepare() {
    if (topicId == null) {
      topicId = call.<String>poll(() -> context.store.prepare(source)).orElse(null);
    }
    return topicId != null;
  }

  private boolean append() {
    if (stamp == UNKNOWN) {
      stamp =
          call.<Long>poll(() -> context.store.writeJournal(List.of(new JournalEntry.Claim(source))))
              .orElse(UNKNOWN);
    }
    return stamp != UNKNOWN;
  }

  private boolean confirm() {
    confirmed |= committedOffset() != UNKNOWN;
    if (!confirmed) {
      context.commitWanted(true);
      if (offeredAt != UNKNOWN) {
        commits.wantFresh();
      }
    }
    return confirmed;
  }

  /**
   * The commit of that offset under this claim, or null while there is no claim to commit under.
   *
   * <p>No two are equal, so the worker skips none. Under the {@code consumer} group protocol,
   * worker 4.4.0 fails a task that gives up a partition if it has just skipped the commit.
   */
  StateStore.@Nullable Commit offer(long offset) {
    if (stamp == UNKNOWN || lost()) {
      return null;
    }
    if (offeredAt == UNKNOWN) {
      offeredAt = context.now();
    }
    return new StateStore.Commit(offset, mark() + ++offers);
  }

  /** The last offset that the broker is known to have taken under this claim, or -1. */
  long committedOffset() {
    return commits.offset(source, mark());
  }

  private String mark() {
    return "sidetrack:" + stamp + ":";
  }

  long stamp() {
    return stamp;
  }

  String topicId() {
    return requireNonNull(topicId);
  }

  boolean fenced() {
    return fenced;
  }

  /** Asks the journal whether the partition is still ours, now or when the last answer is in. */
  void requireRecheck() {
    if (!confirmed) {
      return;
    }
    awaitsRecheck = true;
    if (fencesToRead == 0) {
      fencesToWrite++;
    }
    fencesToRead = Math.min(2, fencesToRead + 1);
  }

  /** Notes that the journal has shown our own fence. */
  void onOwnFenceRead() {
    awaitsRecheck = false;
    if (fencesToRead > 0 && --fencesToRead > 0) {
      fencesToWrite++;
    }
  }

  boolean awaitsRecheck() {
    return awaitsRecheck;
  }

  /** Whether the journal has shown a fence of ours from after the last stall. */
  boolean proven() {
    return fencesToRead == 0;
  }

  /** Notes that a later owner has written. The worker is about to take the partition away. */
  void lose() {
    if (!lost()) {
      lostAt = context.now();
    }
  }

  boolean lost() {
    return lostAt != UNKNOWN;
  }

  @Nullable StoreException storeError() {
    if (lost() && context.now() - lostAt > PATIENCE_MS) {
      return new StoreException(
          "The journal has a later owner for " + source + ", yet this task still has the partition",
          "Restart the task. If this comes back, the journal was deleted or copied while in use: give the connector a new sidetrack.topic.prefix.",
          null);
    }
    if (!confirmed && offeredAt != UNKNOWN && context.now() - offeredAt > PATIENCE_MS) {
      return new StoreException(
          "The worker's commit for " + source + " has not shown up in the connector's group",
          "Check that sidetrack.kafka.bootstrap.servers names the source's cluster, and that the worker's commits succeed. If the group is not connect-<name>, state it in consumer.override.group.id.",
          null);
    }
    return call.storeError();
  }
}
