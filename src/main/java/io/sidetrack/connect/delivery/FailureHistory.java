package io.sidetrack.connect.delivery;

/**
 * What the sink has lately done with one topic's records. It tells a record's own failure from an
 * outage: the record is at fault if the sink has confirmed another one since it first failed.
 *
 * <p>A confirmed delete counts only after a failed delete. A sink may ignore deletes, and so
 * confirm them in the middle of an outage.
 */
final class FailureHistory {
  private long confirmedAt;
  private String confirmedTarget = "";
  private long failedAt;
  private boolean deleteFailedLast;
  private long doubtfulInARow;
  private long refusedInARow;
  private long deadInARow;

  /** Takes a former owner's last confirmation. */
  void recall(long time) {
    confirmedAt = Math.max(confirmedAt, time);
  }

  long confirmedAt() {
    return confirmedAt;
  }

  /** The topic, after the transforms, of the last record that counted as confirmed. */
  String confirmedTarget() {
    return confirmedTarget;
  }

  /** Notes a confirmed batch, by one of its records that is no delete if it has any. */
  void confirmed(long now, String target, boolean delete) {
    deadInARow = 0;
    if (!delete || deleteFailedLast) {
      // The times of failures and confirmations must keep their order within one millisecond.
      confirmedAt = Math.max(confirmedAt, Math.max(now, failedAt + 1));
      confirmedTarget = target;
      doubtfulInARow = 0;
      refusedInARow = 0;
    }
  }

  /** Notes that a record failed alone, and returns the time to compare with confirmations. */
  long failed(long now, boolean delete) {
    deleteFailedLast = delete;
    failedAt = Math.max(now, Math.max(failedAt, confirmedAt));
    return failedAt;
  }

  boolean sinkWorkedSince(long time) {
    return confirmedAt > time;
  }

  /**
   * Counts a source record that was set aside.
   *
   * @param doubtful whether its error may be an outage
   * @param bySink whether the sink refused it, and not a converter or a transform
   */
  void countSetAside(boolean doubtful, boolean bySink) {
    doubtfulInARow += doubtful ? 1 : 0;
    refusedInARow += bySink ? 1 : 0;
  }

  /** Continues the runs that led to a former owner's hold, so that a restart lets no more out. */
  void assumeLongRuns(ProbeLimits limits) {
    doubtfulInARow = Math.max(doubtfulInARow, limits.doubtfulRun());
    refusedInARow = Math.max(refusedInARow, limits.floodRun());
  }

  /** How many source records in a row were set aside for an error that may be an outage. */
  long doubtfulInARow() {
    return doubtfulInARow;
  }

  /** How many source records in a row the sink has refused. */
  long refusedInARow() {
    return refusedInARow;
  }

  void forgetDeadLetters() {
    deadInARow = 0;
  }

  /** Counts a dead letter, and returns how many have come with no delivery between. */
  long deadLetter() {
    return ++deadInARow;
  }
}
