package io.sidetrack.connect.delivery;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The records that the worker has handed over for one topic. */
final class SourceRecordSupplier<R> implements RecordSupplier<R> {
  private final DeliveryContext context;
  private final BooleanSupplier atLimit;

  /**
   * The partitions with a backlog, longest wait first, so that a busy one cannot starve another.
   */
  private final Set<PartitionState<R>> partitions = new LinkedHashSet<>();

  SourceRecordSupplier(DeliveryContext context, BooleanSupplier atLimit) {
    this.context = context;
    this.atLimit = atLimit;
  }

  void add(PartitionState<R> partition) {
    partitions.add(partition);
  }

  @Override
  public boolean hasRecords() {
    partitions.removeIf(SourceRecordSupplier::isDrained);
    return !partitions.isEmpty();
  }

  private static boolean isDrained(PartitionState<?> partition) {
    if (partition.owned()) {
      partition.position();
    }
    return partition.closed() || partition.backlog.isEmpty();
  }

  @Override
  public void fill(Predicate<PendingRecord<R>> batch) {
    if (atLimit.getAsBoolean()) {
      return;
    }
    for (PartitionState<R> partition : partitions) {
      if (partition.flowing() && !fill(partition, batch)) {
        return;
      }
    }
  }

  private boolean fill(PartitionState<R> partition, Predicate<PendingRecord<R>> batch) {
    for (PendingRecord<R> pending : partition.backlog) {
      if (pending.done) {
        continue;
      }
      if (partition.cases.get(pending.slot()) != null) {
        // A redelivery. Its case may hold a correction, which a second outcome would undo.
        pending.done = true;
      } else if (pending.waits(context.keys)) {
        partition.caseManager.openWaitingCase(pending);
        pending.done = true;
      } else if (!batch.test(pending)) {
        return false;
      }
    }
    return true;
  }
}
