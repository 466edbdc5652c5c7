package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.partition.CommittedOffsetsCache;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what the worker commits in buffered mode, and follows the commits that the sink makes by
 * itself.
 *
 * <p>A task proves that it owns a partition by a commit, as {@link PartitionOwnership} describes.
 * For a sink that commits to the group, those are the only commits that the worker may make. The
 * worker commits all its partitions together, each at the last offset that it knows, which would
 * move the sink's own commit back and so repeat rows. The sink therefore starts only once the
 * broker has the worker's last commit, and nothing more is offered until the next rebalance.
 */
public final class GroupCommits<R> {
  private static final Logger log = LoggerFactory.getLogger(GroupCommits.class);

  /** How often the group's offsets are read while something waits for them. */
  private static final long READ_INTERVAL_MS = 1_000;

  /**
   * How often a sink that does not commit by itself is asked for its offsets while it has records.
   */
  private static final long ASK_INTERVAL_MS = 5_000;

  /** The same, while the task waits for the answer before it can go on. */
  private static final long URGENT_ASK_INTERVAL_MS = 200;

  /** How long a claim's commit is first awaited before it is made again. The time then doubles. */
  private static final long CLAIM_WAIT_MS = 1_000;

  private static final int MAX_CLAIM_DOUBLINGS = 4;

  private final DeliveryContext context;
  private final Collection<BufferedPartition<R>> partitions;
  private final CommittedOffsetsCache commits;
  private final RetryingAsyncCall read;
  private final boolean sinkCommits;
  private boolean claiming;
  private int claimsOffered;
  private long nextClaimOffer;
  private long nextRead;
  private long askedAt;

  public GroupCommits(
      DeliveryContext context,
      Collection<BufferedPartition<R>> partitions,
      CommittedOffsetsCache commits) {
    this.context = context;
    this.partitions = partitions;
    this.commits = commits;
    read = new RetryingAsyncCall(context);
    sinkCommits = context.buffered().commitsToGroup();
  }

  /** Notes that a partition must be claimed. Call it only while the sink's task is stopped. */
  public void onPartitionOpened() {
    claiming = sinkCommits;
    claimsOffered = 0;
    nextClaimOffer = 0;
  }

  /** Whether no commit of the worker's can still overwrite one of the sink's. */
  boolean maySinkCommit() {
    return !claiming;
  }

  /** The offsets for the worker to commit, out of those of the partitions that it asks about. */
  public Map<TopicPartition, StateStore.Commit> offsetsToCommit(
      List<PartitionState<R>> committing) {
    Map<TopicPartition, StateStore.Commit> offered = new HashMap<>();
    askedAt = context.now();
    if (sinkCommits && !mayOfferClaims()) {
      return offered;
    }
    for (PartitionState<R> partition : committing) {
      StateStore.Commit commit =
          sinkCommits
              ? partition.ownership().newCommit(partition.sinkBuffer().groupOffset())
              : partition.offsetToCommit(Long.MAX_VALUE);
      if (commit != null) {
        offered.put(partition.source(), commit);
      }
    }
    if (sinkCommits && offered.size() == partitions.size()) {
      nextClaimOffer =
          context.now() + (CLAIM_WAIT_MS << Math.min(claimsOffered++, MAX_CLAIM_DOUBLINGS));
    }
    // A lost partition has no offset to offer, and the worker would commit the offset of its last
    // seek, which may lie above records that the sink has not committed.
    return committing.stream().anyMatch(PartitionState::lost) ? Map.of() : offered;
  }

  private boolean mayOfferClaims() {
    return claiming
        && context.now() >= nextClaimOffer
        && partitions.stream().noneMatch(partition -> partition.awaitsGroupOffset);
  }

  /** Has each partition go back to its first uncommitted record, now that the sink has stopped. */
  void rewindAfterStop() {
    if (sinkCommits) {
      // An answer that is under way may be older than the sink's last commit.
      read.reset();
      nextRead = 0;
      partitions.forEach(partition -> partition.awaitsGroupOffset = true);
    } else {
      partitions.forEach(BufferedPartition::rewind);
    }
  }

  /**
   * Reads the group's offsets, or has the worker ask the sink for its own, if something waits for
   * them. Returns whether the group's offsets have shown a new commit by the sink.
   */
  boolean trackCommits(boolean sinkRuns) {
    if (!sinkCommits) {
      askForCommitIfDue();
      return false;
    }
    if (claiming) {
      followClaims();
    }
    boolean wanted =
        partitions.stream()
            .anyMatch(each -> each.awaitsGroupOffset || (sinkRuns && !each.buffer.isEmpty()));
    if (!wanted) {
      read.reset();
    }
    return wanted
        && context.isDueElseWakeAt(nextRead)
        && read.<Map<TopicPartition, StateStore.Commit>>startOrPoll(
                context.store()::committedOffsets)
            .map(offsets -> applyGroupOffsets(offsets, sinkRuns))
            .orElse(false);
  }

  private void followClaims() {
    if (partitions.stream().allMatch(each -> each.state.ownership().isLastCommitStored())) {
      log.debug("The broker has the worker's last commit, so from now on only the sink commits");
      claiming = false;
    } else {
      if (claimsOffered > 0) {
        commits.requestRefresh();
      }
      if (context.isDueElseWakeAt(nextClaimOffer)) {
        context.setCommitWanted(true);
      }
    }
  }

  private boolean applyGroupOffsets(
      Map<TopicPartition, StateStore.Commit> offsets, boolean sinkRuns) {
    nextRead = context.now() + READ_INTERVAL_MS;
    boolean committed = false;
    for (BufferedPartition<R> partition : partitions) {
      StateStore.Commit commit = offsets.get(partition.name());
      // A partition that has just been opened has nothing in the sink, and its claim may yet move
      // the group's offset.
      if (commit != null && (sinkRuns || partition.awaitsGroupOffset)) {
        partition.buffer.noteGroupOffset(commit.offset());
        committed |= partition.noteCommitted(partition.name(), commit.offset());
      }
      if (partition.awaitsGroupOffset) {
        partition.rewind();
        context.wakeAt(0);
      }
    }
    return committed;
  }

  private void askForCommitIfDue() {
    for (BufferedPartition<R> partition : partitions) {
      if (!partition.state.owned()) {
        continue;
      }
      long position = partition.state.advancePosition();
      boolean unseen =
          partition.state.committedOffset() < position && partition.waitsForGroupCommit();
      if (unseen && context.isDueElseWakeAt(nextRead)) {
        nextRead = context.now() + READ_INTERVAL_MS;
        commits.requestRefresh();
      }
      boolean urgent =
          position < partition.rereadBelow && context.buffered().awaitsCommitAfterFailure();
      if ((unseen || !partition.buffer.isEmpty())
          && context.isDueElseWakeAt(
              askedAt + (urgent ? URGENT_ASK_INTERVAL_MS : ASK_INTERVAL_MS))) {
        context.setCommitWanted(true);
      }
    }
  }

  public @Nullable StoreException storeError() {
    return read.storeError();
  }
}
