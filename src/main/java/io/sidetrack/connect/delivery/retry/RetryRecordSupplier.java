package io.sidetrack.connect.delivery.retry;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delivery.batch.RecordSupplier;
import io.sidetrack.connect.delivery.cases.Case;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.StoreException;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.delivery.task.RetryingAsyncCall;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase.State;
import io.sidetrack.connect.letter.record.FailedRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Supplies the cases of one topic that are due. Their records are read back from the retry topics
 * one batch at a time.
 */
public final class RetryRecordSupplier<R> implements RecordSupplier<R> {
  private static final Logger log = LoggerFactory.getLogger(RetryRecordSupplier.class);
  private final DeliveryContext context;
  private final List<PartitionState<R>> partitions;
  private final RetryingAsyncCall call;
  private final Deque<PendingRecord<R>> fetched = new ArrayDeque<>();

  /** The index in {@link #partitions} of the partition whose turn it is to go first. */
  private int firstPartition;

  /**
   * How many cases to take from the retry queues at once. The limit shrinks to the number of
   * records that one fetch can return. With a higher limit, each fetch would stop early and return
   * only the lowest offsets. If the cases at those offsets kept failing, cases that were due
   * earlier might never be fetched.
   */
  private int fetchLimit;

  public RetryRecordSupplier(DeliveryContext context, List<PartitionState<R>> partitions) {
    this.context = context;
    this.partitions = partitions;
    this.call = new RetryingAsyncCall(context);
    this.fetchLimit = context.config().maxBatchRecords();
  }

  /** Whether any fetched record is unfinished, even if it cannot be put yet. */
  boolean hasRecords() {
    while (!fetched.isEmpty() && isObsolete(fetched.element())) {
      fetched.remove();
    }
    return !fetched.isEmpty();
  }

  private static boolean isObsolete(PendingRecord<?> pending) {
    return pending.done()
        || pending.partition().closed()
        || requireNonNull(pending.openCase()).ended();
  }

  /**
   * Fetches the next due records once the previous ones are finished. The partitions take turns to
   * go first.
   */
  public void refill() {
    if (hasRecords()) {
      return;
    }
    List<PartitionState<R>> due = new ArrayList<>();
    for (int i = 0; i < partitions.size(); i++) {
      PartitionState<R> partition = partitions.get((firstPartition + i) % partitions.size());
      if (partition.mayDeliver()
          && partition.hasReadRequestBacklog()
          && context.isDueElseWakeAt(partition.cases().retryQueue().nextDue())) {
        due.add(partition);
      }
    }
    if (due.isEmpty()) {
      call.reset();
      return;
    }
    call.run(() -> fetch(due));
  }

  private int fetch(List<PartitionState<R>> due) {
    int turn = partitions.indexOf(due.get(0));
    firstPartition = turn + 1;
    Map<Case, PartitionState<R>> taken = new LinkedHashMap<>();
    for (PartitionState<R> partition : due) {
      int room = fetchLimit - taken.size();
      partition
          .cases()
          .retryQueue()
          .takeDue(context.now(), room)
          .forEach(c -> taken.put(c, partition));
    }
    Map<RecordAddress, Optional<FailedRecord>> stored = Map.of();
    try {
      List<RecordAddress> addresses = taken.keySet().stream().map(Case::address).toList();
      stored = context.store().fetch(addresses, context.config().maxBatchBytes());
      if (stored.size() == addresses.size()) {
        fetchLimit = (int) Math.min(2L * fetchLimit, context.config().maxBatchRecords());
      } else if (!stored.isEmpty()) {
        // The fetch may have left out the cases that have been due for longest, so the partition
        // keeps its turn. Otherwise the limit could grow again before each of its turns.
        fetchLimit = stored.size();
        firstPartition = turn;
      }
      context.wakeAt(0);
      return stored.size();
    } finally {
      for (Map.Entry<Case, PartitionState<R>> each : taken.entrySet()) {
        acceptFetched(each.getValue(), each.getKey(), stored);
      }
    }
  }

  private void acceptFetched(
      PartitionState<R> partition, Case c, Map<RecordAddress, Optional<FailedRecord>> stored) {
    Optional<FailedRecord> found = stored.get(c.address());
    if (found == null) {
      partition.cases().retryQueue().requeue(c);
    } else {
      partition
          .caseManager()
          .useOrExpire(
              c,
              found,
              failedRecord -> {
                log.debug(
                    "{} is read back from {}, because {}",
                    failedRecord.origin(),
                    c.address(),
                    c.state() == State.WAITING
                        ? "no older case of its key makes it wait any more"
                        : "its retry or replay is due");
                fetched.add(new PendingRecord<>(partition, c, failedRecord));
              });
    }
  }

  @Override
  public void fill(Batch<R> batch) {
    Set<Case> ahead = new HashSet<>();
    RecordAddress last = null;
    for (PendingRecord<R> pending : fetched) {
      Case c = requireNonNull(pending.openCase());
      if (isObsolete(pending)) {
        continue;
      }
      if (batch.passes(pending)) {
        ahead.add(c);
        continue;
      }
      RecordAddress origin = pending.record().origin();
      if (last != null
          && last.partition() == origin.partition()
          && last.offset() >= origin.offset()) {
        // A case that a replay opened can have any source offset. The batch ends here, because the
        // sink must get each partition's records in rising order of offset.
        return;
      }
      if (!pending.partition().mayDeliver()
          || pending.partition().cases().requests().cancelledSlots().contains(c.slot())
          || (pending.isBlocked(context.keys()) && !ahead.contains(c.older()))) {
        pending.markDone();
        pending.partition().cases().retryQueue().requeue(c);
      } else if (batch.offer(pending)) {
        // A case that a converter refused is not in the batch, so its key's later cases must wait.
        if (!pending.done()) {
          ahead.add(c);
          last = origin;
        }
      } else {
        return;
      }
    }
  }

  public @Nullable StoreException storeError() {
    return call.storeError();
  }
}
