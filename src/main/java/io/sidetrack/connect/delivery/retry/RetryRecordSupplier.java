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
import io.sidetrack.connect.letter.record.FailedRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The cases of one topic that are due, with their bytes read back a batch at a time. */
public final class RetryRecordSupplier<R> implements RecordSupplier<R> {
  private final DeliveryContext context;
  private final Collection<PartitionState<R>> partitions;
  private final RetryingAsyncCall call;
  private final Deque<PendingRecord<R>> fetched = new ArrayDeque<>();
  private int firstPartition;

  /**
   * How many cases to take at once. A fetch that stops early returns the lowest offsets, so taking
   * more than it can return would let failing cases with low offsets starve those that were due
   * first.
   */
  private int fetchLimit;

  RetryRecordSupplier(DeliveryContext context, Collection<PartitionState<R>> partitions) {
    this.context = context;
    this.partitions = partitions;
    this.call = new RetryingAsyncCall(context);
    this.fetchLimit = context.config().maxBatchRecords();
  }

  /** Whether records are in hand, though they may not be able to go yet. */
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

  /** Reads the next batch if the last is finished. The partitions take turns to go first. */
  void refill() {
    if (hasRecords()) {
      return;
    }
    List<PartitionState<R>> due = new ArrayList<>();
    for (PartitionState<R> partition : partitions) {
      if (partition.flowing() && context.isTime(partition.cases().retryQueue().nextDue())) {
        due.add(partition);
      }
    }
    if (due.isEmpty()) {
      call.reset();
      return;
    }
    Collections.rotate(due, -(firstPartition++ % due.size()));
    call.run(() -> fetch(due));
  }

  private int fetch(List<PartitionState<R>> due) {
    Map<Case, PartitionState<R>> taken = new LinkedHashMap<>();
    for (PartitionState<R> partition : due) {
      int room = fetchLimit - taken.size();
      partition
          .cases()
          .retryQueue()
          .takeDue(context.now(), room)
          .forEach(c -> taken.put(c, partition));
    }
    Map<RecordAddress, Optional<FailedRecord>> letters = Map.of();
    try {
      List<RecordAddress> addresses = taken.keySet().stream().map(Case::address).toList();
      letters = context.store().fetch(addresses, context.config().maxBatchBytes());
      if (letters.size() == addresses.size()) {
        fetchLimit = (int) Math.min(2L * fetchLimit, context.config().maxBatchRecords());
      } else if (!letters.isEmpty()) {
        fetchLimit = letters.size();
      }
      context.wakeAt(0);
      return letters.size();
    } finally {
      for (Map.Entry<Case, PartitionState<R>> each : taken.entrySet()) {
        acceptFetched(each.getValue(), each.getKey(), letters);
      }
    }
  }

  private void acceptFetched(
      PartitionState<R> partition, Case c, Map<RecordAddress, Optional<FailedRecord>> letters) {
    Optional<FailedRecord> letter = letters.get(c.address());
    if (letter == null) {
      partition.cases().retryQueue().requeue(c);
    } else {
      partition
          .caseManager()
          .useOrExpire(c, letter, bytes -> fetched.add(new PendingRecord<>(partition, c, bytes)));
    }
  }

  @Override
  public void fill(Predicate<PendingRecord<R>> batch) {
    Set<Case> ahead = new HashSet<>();
    RecordAddress last = null;
    for (PendingRecord<R> pending : fetched) {
      Case c = requireNonNull(pending.openCase());
      if (isObsolete(pending)) {
        continue;
      }
      RecordAddress origin = pending.record().origin();
      if (last != null
          && last.partition() == origin.partition()
          && last.offset() >= origin.offset()) {
        // An adopted letter's offset may be any; the sink gets each partition's in rising order.
        return;
      }
      if (!pending.partition().flowing()
          || (pending.isBlocked(context.keys()) && !ahead.contains(c.older()))) {
        pending.markDone();
        pending.partition().cases().retryQueue().requeue(c);
      } else if (batch.test(pending)) {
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
