package io.sidetrack.connect.delivery.source;

import io.sidetrack.connect.delivery.batch.RecordSupplier;
import io.sidetrack.connect.delivery.batch.TopicContext;
import io.sidetrack.connect.delivery.partition.PartitionState;
import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The records that the worker has handed over for one topic. */
public final class SourceRecordSupplier<R> implements RecordSupplier<R> {
  private static final Logger log = LoggerFactory.getLogger(SourceRecordSupplier.class);

  private final TopicContext<R> topic;
  private final InPlaceRecords<R> inPlace;

  /**
   * The partitions with a backlog, longest wait first, so that a busy one cannot starve another.
   */
  private final Set<PartitionState<R>> partitions = new LinkedHashSet<>();

  SourceRecordSupplier(TopicContext<R> topic, InPlaceRecords<R> inPlace) {
    this.topic = topic;
    this.inPlace = inPlace;
  }

  public void add(PartitionState<R> partition) {
    partitions.add(partition);
  }

  /** Whether records are in hand, though they may not be able to go yet. */
  public boolean hasRecords() {
    partitions.removeIf(SourceRecordSupplier::isDrained);
    return !partitions.isEmpty();
  }

  private static boolean isDrained(PartitionState<?> partition) {
    if (partition.owned()) {
      partition.position();
    }
    return partition.closed() || partition.backlog().isEmpty();
  }

  @Override
  public void fill(Predicate<PendingRecord<R>> batch) {
    for (PartitionState<R> partition : partitions) {
      if (partition.flowing() && !fill(partition.backlog(), batch)) {
        return;
      }
    }
  }

  private boolean fill(Collection<PendingRecord<R>> backlog, Predicate<PendingRecord<R>> batch) {
    for (PendingRecord<R> pending : backlog) {
      if (mayBePut(pending)) {
        if (!batch.test(pending)) {
          return false;
        }
      } else if (!pending.done()) {
        // It keeps its place and cannot go yet, so only the other partitions can.
        return true;
      }
    }
    return true;
  }

  /** A supplier of just this record, if it may still go. */
  RecordSupplier<R> only(PendingRecord<R> pending) {
    return batch -> fill(List.of(pending), batch);
  }

  /** Whether the record may be put now. One that has a case, or must get one, is settled here. */
  private boolean mayBePut(PendingRecord<R> pending) {
    if (pending.done() || skipIfRedelivered(pending)) {
      return false;
    }
    if (pending.isBlocked(topic.task().keys())
        && !topic.preparer().keepsPlace(pending)
        && !pending.done()) {
      pending.partition().caseManager().openWaitingCase(pending);
      pending.markDone();
    }
    return !pending.done() && (!pending.inPlace() || inPlace.mayBePut(pending));
  }

  /** A record that has an open case is not put again: that could undo a correction of the case. */
  static boolean skipIfRedelivered(PendingRecord<?> pending) {
    if (pending.partition().cases().get(pending.slot()) != null) {
      log.debug("{} came again from the source, and is left to its open case", pending.origin());
      pending.markDone();
    }
    return pending.done();
  }
}
