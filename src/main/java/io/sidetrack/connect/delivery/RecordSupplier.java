package io.sidetrack.connect.delivery;

import java.util.function.Predicate;

/** One of a topic's two supplies of records: the source, or the cases that are due. */
interface RecordSupplier<R> {
  /** Whether records are in hand, though they may not be able to go yet. */
  boolean hasRecords();

  /**
   * Offers the records that may go now, in order, until {@code batch} says that it has enough. It
   * deals itself with those that must not go: the ones that wait, or that already have a case.
   */
  void fill(Predicate<PendingRecord<R>> batch);
}
