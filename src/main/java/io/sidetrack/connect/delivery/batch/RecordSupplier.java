package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.function.Predicate;

/** Where a batch gets its records: from the source, or from the cases that are due. */
@FunctionalInterface
public interface RecordSupplier<R> {
  /**
   * Offers the records that may be put now, in order, until {@code batch} returns false. The
   * supplier itself handles the records that must not be put: those that an older case blocks, and
   * those that already have a case.
   */
  void fill(Predicate<PendingRecord<R>> batch);
}
