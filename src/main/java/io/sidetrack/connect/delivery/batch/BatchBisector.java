package io.sidetrack.connect.delivery.batch;

/**
 * Chooses how many records to put next, so that a bad record soon fails alone. It only picks batch
 * sizes, so a wrong guess costs time and never sets a good record aside.
 *
 * <pre>
 * [a b c X e f g h] fails    [a b c X] fails    [a b] passes    [c] passes    [X] fails alone
 * </pre>
 */
public final class BatchBisector {
  /** After this many good records in a row, batches are no longer kept short. */
  private static final int MAX_GAP = 4096;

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

  int nextBatchSize() {
    if (isSplitting()) {
      return Math.max(1, beforeHint >= 0 ? beforeHint : failedTogether / 2);
    }
    return sinceBadRecord >= MAX_GAP
        ? Integer.MAX_VALUE
        : Math.max(1, Math.max(usualGap, sinceBadRecord));
  }

  void noteFailed(int size, int hint) {
    failedTogether = size;
    beforeHint = hint < size ? hint : -1;
  }

  void noteConfirmed(int count) {
    failedTogether = Math.max(0, failedTogether - count);
    beforeHint = Math.max(-1, beforeHint - count);
    sinceBadRecord = Math.min(MAX_GAP, sinceBadRecord + count);
  }

  public void noteBadRecordFound() {
    reset();
    // After two bad records in a row, more are likely to follow, and every batch of several records
    // would fail. So the next batch is a single record.
    usualGap = sinceBadRecord == 0 ? 0 : (usualGap + sinceBadRecord) / 2;
    sinceBadRecord = 0;
  }

  public void reset() {
    failedTogether = 0;
    beforeHint = -1;
  }
}
