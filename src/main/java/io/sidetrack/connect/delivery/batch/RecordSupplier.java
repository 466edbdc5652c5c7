package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.function.Predicate;

/** Where a batch gets its records: from the source, or from the cases that are due. */
@FunctionalInterface
public interface RecordSupplier<R> {
  /**
   * Offers the records that may go now, in order, until {@code batch} says that it has enough. It
   * deals itself with those that must not go: the ones that wait, or that already have a case.
   */
  void fill(Predicate<PendingRecord<R>> batch);
}
