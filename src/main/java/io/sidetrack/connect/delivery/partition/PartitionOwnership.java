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
 * Makes one task the only owner of a partition's cases, and fences the tasks that owned it before.
 *
 * <ol>
 *   <li>The task appends a claim to the journal. The claim's offset is the task's <em>epoch</em>,
 *       and every entry that it writes afterwards carries that epoch.
 *   <li>It commits the epoch as offset metadata, and reads the commit back. The broker accepts a
 *       commit only from a member of the group's current generation. So any task that is assigned
 *       the partition later also claims later, and gets a higher epoch.
 *   <li>It writes a <em>fence</em> entry. Every reader ignores a later entry with a lower epoch.
 * </ol>
 *
 * <p>A task that has stalled may have lost the partition, and its consumer can return more records
 * before it notices. So after a stall the task writes its fence again, and puts nothing until it
 * has read that fence back. If there is a later owner, the task reads that owner's fence first.
 *
 * <p>The task may stall a second time before it has read the fence, for example because every call
 * to the sink is slow. If it started over each time, it would never put a record. So it resumes
 * once it has read the first fence, and writes one more. Until it has read that second fence too,
 * its puts count as possibly late, and are reported if the partition turns out to be lost.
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
    /** A later owner has written to the journal, so the worker is about to revoke the partition. */
    LOST
  }

  /** How far the task has come in checking, after a stall, that it still owns the partition. */
  private enum Recheck {
    /**
     * The task has read its fence since the last stall, so it owned the partition during every put
     * so far.
     */
    PASSED,
    /** Nothing may be put until the task has read its fence. */
    AWAITING_FENCE,
    /** The task is waiting for its fence, and has stalled again since it asked for that fence. */
    STALLED_AGAIN,
    /**
     * Records may be put, but only the next fence shows that the task owned the partition during
     * its last puts.
     */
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
  private long heldCommitsOffered;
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
  boolean advanceClaim() {
    if (step == Step.PREPARING_TOPICS && prepareTopics()) {
      enterStep(Step.APPENDING_CLAIM);
    }
    if (step == Step.APPENDING_CLAIM && appendClaim()) {
      enterStep(Step.AWAITING_COMMIT);
    }
    if (isClaimRefused() && heldCommitsOffered == 0) {
      context.setCommitWanted(true);
    }
    if (step == Step.AWAITING_COMMIT && isClaimCommitted()) {
      enterStep(Step.WRITING_FENCE);
    }
    if (step == Step.WRITING_FENCE && writeFence()) {
      enterStep(Step.OWNER);
    }
    return step == Step.OWNER;
  }

  private void enterStep(Step next) {
    log.trace("The claim on {} goes from {} to {}", source, step, next);
    step = next;
  }

  /**
   * Writes a fence if a stall has made one necessary. A new fence is requested only after the
   * previous fence has been read back. Otherwise compaction could merge the two unread fences, and
   * the task would wait for the second for ever.
   */
  void writeFenceAfterStall() {
    if (fencesToWrite > 0 && writeFence()) {
      fencesToWrite--;
    }
  }

  private boolean writeFence() {
    return call.startOrPoll(
            () -> context.store().writeJournal(List.of(new JournalEntry.Fence(source, epoch()))))
        .isPresent();
  }

  private boolean prepareTopics() {
    topicId = call.<String>startOrPoll(() -> context.store().provisionTopics(source)).orElse(null);
    return topicId != null;
  }

  private boolean appendClaim() {
    epoch =
        call.<Long>startOrPoll(
                () -> context.store().writeJournal(List.of(new JournalEntry.Claim(source))))
            .orElse(null);
    return epoch != null;
  }

  private boolean isClaimRefused() {
    return epoch == null && call.storeError() != null;
  }

  private boolean isClaimCommitted() {
    boolean confirmed = committedOffset() >= 0;
    if (!confirmed) {
      context.setCommitWanted(true);
      if (commitsOffered > 0) {
        commits.requestRefresh();
      }
    }
    return confirmed;
  }

  /**
   * Creates a commit of the offset with this task's epoch as its metadata. Returns null before the
   * claim is appended, and once the partition is lost.
   *
   * <p>While Kafka refuses the claim, the metadata says {@code held} in place of an epoch. The
   * worker's consumer may then be the only client through which the tools can learn of the hold.
   *
   * <p>The metadata ends in a counter, so no two commits are equal and the worker never skips one
   * as unchanged. Under the {@code consumer} group protocol, worker 4.4.0 fails a task that gives
   * up a partition right after a skipped commit.
   */
  public StateStore.@Nullable Commit newCommit(long offset) {
    if (isClaimRefused()) {
      return new StateStore.Commit(offset, "sidetrack:held:" + ++heldCommitsOffered);
    }
    if (epoch == null || step == Step.LOST) {
      return null;
    }
    if (commitsOffered == 0) {
      firstOfferAt = context.now();
    }
    return new StateStore.Commit(offset, commitMetadataPrefix() + ++commitsOffered);
  }

  /**
   * The last offset that the broker is known to have accepted with this task's epoch, or -1 if
   * there is none.
   */
  public long committedOffset() {
    return commits.offset(source, commitMetadataPrefix());
  }

  private String commitMetadataPrefix() {
    return "sidetrack:" + epoch + ":";
  }

  /** Whether the broker is known to have the last commit that {@link #newCommit} created. */
  public boolean isLastCommitStored() {
    return commits.hasMetadata(source, commitMetadataPrefix() + commitsOffered);
  }

  public long epoch() {
    return requireNonNull(epoch, "the claim has not been appended");
  }

  public String topicId() {
    return requireNonNull(topicId);
  }

  /**
   * Starts a check that the task still owns the partition. If a check is under way, the new check
   * starts when that one ends.
   */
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

  /** Notes that the task has read its own fence back from the journal. */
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

  /** Whether the task has read back a fence that it wrote after its last stall. */
  public boolean hasPassedRecheck() {
    return recheck == Recheck.PASSED;
  }

  void markLost() {
    lostAt = context.now();
    enterStep(Step.LOST);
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
