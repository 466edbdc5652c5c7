package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.journal.JournalEntry;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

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
public final class PartitionOwnership {
  private static final Logger log = LoggerFactory.getLogger(PartitionOwnership.class);
  private static final long STUCK_AFTER_MS = 30_000;

  /** How far the claim has come. */
  private enum Step {
    /** Sidetrack's topics are being created or checked. */
    PREPARING_TOPICS,
    APPENDING_CLAIM,
    AWAITING_COMMIT,
    WRITING_FENCE,
    OWNER,
    /** A later owner has written, so the worker is about to take the partition away. */
    LOST
  }

  /** What the journal has shown since the task last stalled. */
  private enum Recheck {
    /** Our fence has been read since the last stall, so every write so far was the owner's. */
    PASSED,
    /** Nothing may be put until our fence has been read. */
    AWAITING_FENCE,
    /** The same, and the task has stalled again since that fence was asked for. */
    STALLED_AGAIN,
    /** Records may be put, but only the next fence proves that the last writes were not late. */
    AWAITING_PROOF
  }

  private final DeliveryContext context;
  private final CommittedOffsetsCache commits;
  private final TopicPartition source;
  private final RetryingAsyncCall call;
  private Step step = Step.PREPARING_TOPICS;
  private Recheck recheck = Recheck.PASSED;
  private @Nullable String topicId;
  private @Nullable Long epoch;
  private long commitsOffered;
  private long firstOfferAt;
  private long lostAt;
  private int fencesToWrite;

  PartitionOwnership(
      DeliveryContext context, CommittedOffsetsCache commits, TopicPartition source) {
    this.context = context;
    this.commits = commits;
    this.source = source;
    this.call = new RetryingAsyncCall(context);
  }

  /** Takes as many steps as it can without waiting, and says whether the fence is written. */
  boolean advance() {
    if (step == Step.PREPARING_TOPICS && prepareTopics()) {
      enter(Step.APPENDING_CLAIM);
    }
    if (step == Step.APPENDING_CLAIM && appendClaim()) {
      enter(Step.AWAITING_COMMIT);
    }
    if (step == Step.AWAITING_COMMIT && isClaimCommitted()) {
      enter(Step.WRITING_FENCE);
    }
    if (step == Step.WRITING_FENCE && writeFence()) {
      enter(Step.OWNER);
    }
    return step == Step.OWNER;
  }

  private void enter(Step next) {
    log.debug("The claim on {} goes from {} to {}", source, step, next);
    step = next;
  }

  /**
   * Writes the fence that a stall calls for. The last one must have been read, since compaction
   * could make one of two.
   */
  void writeRecheckFence() {
    if (fencesToWrite > 0 && writeFence()) {
      fencesToWrite--;
    }
  }

  private boolean writeFence() {
    return call.poll(
            () -> context.store().writeJournal(List.of(new JournalEntry.Fence(source, epoch()))))
        .isPresent();
  }

  private boolean prepareTopics() {
    topicId = call.<String>poll(() -> context.store().prepare(source)).orElse(null);
    return topicId != null;
  }

  private boolean appendClaim() {
    epoch =
        call.<Long>poll(() -> context.store().writeJournal(List.of(new JournalEntry.Claim(source))))
            .orElse(null);
    return epoch != null;
  }

  private boolean isClaimCommitted() {
    boolean confirmed = committedOffset() >= 0;
    if (!confirmed) {
      context.commitWanted(true);
      if (commitsOffered > 0) {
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
  StateStore.@Nullable Commit newCommit(long offset) {
    if (epoch == null || step == Step.LOST) {
      return null;
    }
    if (commitsOffered == 0) {
      firstOfferAt = context.now();
    }
    return new StateStore.Commit(offset, commitMetadataPrefix() + ++commitsOffered);
  }

  /** The last offset that the broker is known to have taken under this claim, or -1. */
  public long committedOffset() {
    return commits.offset(source, commitMetadataPrefix());
  }

  private String commitMetadataPrefix() {
    return "sidetrack:" + epoch + ":";
  }

  long epoch() {
    return requireNonNull(epoch, "the claim has not been appended");
  }

  String topicId() {
    return requireNonNull(topicId);
  }

  /** Asks the journal whether the partition is still ours, now or when the last answer is in. */
  void requireRecheck() {
    if (step.compareTo(Step.WRITING_FENCE) < 0) {
      return;
    }
    if (recheck == Recheck.PASSED) {
      fencesToWrite++;
      recheck = Recheck.AWAITING_FENCE;
    } else {
      recheck = Recheck.STALLED_AGAIN;
    }
  }

  /** Notes that the journal has shown our own fence. */
  void onOwnFenceRead() {
    if (recheck == Recheck.STALLED_AGAIN) {
      fencesToWrite++;
      recheck = Recheck.AWAITING_PROOF;
    } else {
      recheck = Recheck.PASSED;
    }
  }

  boolean awaitsRecheck() {
    return recheck == Recheck.AWAITING_FENCE || recheck == Recheck.STALLED_AGAIN;
  }

  /** Whether the journal has shown a fence of ours from after the last stall. */
  public boolean hasPassedRecheck() {
    return recheck == Recheck.PASSED;
  }

  void markLost() {
    lostAt = context.now();
    enter(Step.LOST);
  }

  @Nullable StoreException storeError() {
    if (step == Step.LOST && context.now() - lostAt > STUCK_AFTER_MS) {
      return new StoreException(
          "The journal has a later owner for " + source + ", yet this task still has the partition",
          "Restart the task. If this comes back, the journal was deleted or copied while in use: give the connector a new sidetrack.topic.prefix.",
          null);
    }
    if (step == Step.AWAITING_COMMIT
        && commitsOffered > 0
        && context.now() - firstOfferAt > STUCK_AFTER_MS) {
      return new StoreException(
          "The worker's commit for " + source + " has not shown up in the connector's group",
          "Check that sidetrack.kafka.bootstrap.servers names the source's cluster, and that the worker's commits succeed. If the group is not connect-<name>, state it in consumer.override.group.id.",
          null);
    }
    return call.storeError();
  }
}
