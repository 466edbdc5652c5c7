package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.PendingRecord;

/** Where a batch gets its records: from the source, or from the cases that are due. */
@FunctionalInterface
public interface RecordSupplier<R> {
  /**
   * Offers the records that may be put now, in order, until the batch takes no more. The supplier
   * itself handles the records that must not be put: those that an older case blocks, and those
   * that already have a case.
   */
  void fill(Batch<R> batch);

  /** The batch that is being built. */
  @FunctionalInterface
  interface Batch<R> {
    /**
     * Whether the record belongs to another subtask, and the batch may go past it. The supplier
     * must then leave the record alone, because it may be in the sink.
     */
    default boolean passes(PendingRecord<R> pending) {
      return false;
    }

    /**
     * Converts the record and adds it to the batch, or handles its failure to convert. Returns
     * whether the batch can take another record.
     */
    boolean offer(PendingRecord<R> pending);
  }
}
