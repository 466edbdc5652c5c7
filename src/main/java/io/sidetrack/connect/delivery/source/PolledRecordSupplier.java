package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.RecordSupplier;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Supplies the records that the worker has polled from one source topic. */
public final class PolledRecordSupplier<R> implements RecordSupplier<R> {
  private static final Logger log = LoggerFactory.getLogger(PolledRecordSupplier.class);

  private final TopicContext<R> topic;
  private final InPlaceRecords<R> inPlace;

  /**
   * The partitions that have buffered records. The partition that was polled longest ago comes
   * first, so that a busy partition cannot starve another.
   */
  private final Set<PartitionState<R>> partitions = new LinkedHashSet<>();

  PolledRecordSupplier(TopicContext<R> topic, InPlaceRecords<R> inPlace) {
    this.topic = topic;
    this.inPlace = inPlace;
  }

  public void add(PartitionState<R> partition) {
    partitions.remove(partition);
    partitions.add(partition);
  }

  /** Whether any record is buffered, even if it cannot be put yet. */
  public boolean hasRecords() {
    partitions.removeIf(PolledRecordSupplier::isDrained);
    return !partitions.isEmpty();
  }

  private static boolean isDrained(PartitionState<?> partition) {
    if (partition.owned()) {
      partition.advancePosition();
    }
    return partition.closed() || partition.backlog().isEmpty();
  }

  @Override
  public void fill(Batch<R> batch) {
    for (PartitionState<R> partition : partitions) {
      if (partition.mayDeliver() && !fill(partition.backlog(), batch)) {
        return;
      }
    }
  }

  private boolean fill(Collection<PendingRecord<R>> backlog, Batch<R> batch) {
    for (PendingRecord<R> pending : backlog) {
      if (pending.done() || batch.passes(pending)) {
        continue;
      }
      if (mayBePut(pending)) {
        if (!batch.offer(pending)) {
          return false;
        }
      } else if (!pending.done()) {
        // This record keeps its place and cannot be put yet, so only other partitions can add to
        // the batch.
        return true;
      }
    }
    return true;
  }

  /** A supplier that offers only those of these records that may still be put. */
  RecordSupplier<R> supplierOfOnly(List<PendingRecord<R>> records) {
    return batch ->
        fill(records.stream().filter(each -> each.partition().mayDeliver()).toList(), batch);
  }

  /**
   * Whether the record may be put now. This also finishes two kinds of record that must not be put.
   * A record that already has a case is marked as done. A record that an older case blocks gets a
   * waiting case, and is then marked as done.
   */
  private boolean mayBePut(PendingRecord<R> pending) {
    if (skipIfRedelivered(pending)) {
      return false;
    }
    if (pending.isBlocked(topic.task().keys())
        && !topic.preparer().mustKeepPlace(pending)
        && !pending.done()) {
      pending.partition().caseManager().openWaitingCase(pending);
      pending.markDone();
    }
    return !pending.done() && (!pending.mustKeepPlace() || inPlace.mayBePut(pending));
  }

  /**
   * Marks a record as done if it has an open case, and returns whether it is done. The source
   * repeats records after a crash, and putting the original again could undo an operator's
   * correction.
   */
  static boolean skipIfRedelivered(PendingRecord<?> pending) {
    if (pending.partition().cases().get(pending.slot()) != null) {
      log.debug("{} came again from the source, and is left to its open case", pending.origin());
      pending.markDone();
    }
    return pending.done();
  }
}
