package io.sidetrack.connect.delivery.batch;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import java.util.List;

/**
 * Chooses how many records to put next, so that a bad record soon fails alone. It only picks batch
 * sizes, so a wrong guess costs time and never sets a good record aside.
 *
 * <pre>
 * [a b c X e f g h] fails    [a b c X] fails    [a b] passes    [c] passes    [X] fails alone
 * </pre>
 */
public final class BatchBisector<R> {
  /** After this many good records in a row, batches are no longer kept short. */
  private static final int MAX_GAP = 4096;

  /** The batch that failed last, while it is being split. */
  private List<PendingRecord<R>> failedBatch = List.of();

  /** How many of the next records are known to have failed together. */
  private int failedTogether;

  /**
   * How many of the next records come before the record that the sink's error pointed at. It is
   * negative if the error pointed at none.
   */
  private int beforeHint = -1;

  /**
   * The usual number of good records between two bad records. A longer batch would most likely
   * fail.
   */
  private int usualGap = MAX_GAP;

  private int sinceBadRecord = MAX_GAP;

  boolean isSplitting() {
    return failedTogether > 0;
  }

  /**
   * The batch from which the next one must be taken, or an empty list if none is being split. Other
   * records may have come to lie before its own, which would make the positions in it wrong.
   */
  public List<PendingRecord<R>> batchBeingSplit() {
    return failedBatch;
  }

  int nextBatchSize() {
    if (isSplitting()) {
      return Math.max(1, beforeHint >= 0 ? beforeHint : failedTogether / 2);
    }
    return sinceBadRecord >= MAX_GAP
        ? Integer.MAX_VALUE
        : Math.max(1, Math.max(usualGap, sinceBadRecord));
  }

  void noteFailed(List<PendingRecord<R>> batch, int hint) {
    failedBatch = batch;
    failedTogether = batch.size();
    beforeHint = hint < batch.size() ? hint : -1;
  }

  void noteConfirmed(int count) {
    failedTogether -= count;
    beforeHint = Math.max(-1, beforeHint - count);
    if (!isSplitting()) {
      reset();
    }
    sinceBadRecord = Math.min(MAX_GAP, sinceBadRecord + count);
  }

  void noteBadRecordFound() {
    reset();
    // After two bad records in a row, more are likely to follow, and every batch of several records
    // would fail. So the next batch is a single record.
    usualGap = sinceBadRecord == 0 ? 0 : (usualGap + sinceBadRecord) / 2;
    sinceBadRecord = 0;
  }

  public void reset() {
    failedBatch = List.of();
    failedTogether = 0;
    beforeHint = -1;
  }
}
