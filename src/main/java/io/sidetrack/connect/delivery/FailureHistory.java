package io.sidetrack.connect.delivery;

/**
 * What a topic's recent outcomes say about an error that no rule knows: is it the record, or an
 * outage? It is the record if the sink has confirmed another since it first failed.
 */
final class FailureHistory {
  private static final int SUSPICIOUS_RUN = 10;

  private long confirmedAt;
  private long failedAt;
  private int unknownInARow;
  private long deadInARow;

  /** Takes a former owner's last confirmation. */
  void recall(long time) {
    confirmedAt = Math.max(confirmedAt, time);
  }

  long confirmedAt() {
    return confirmedAt;
  }

  /** The two times are nudged where needed, so that they keep their order within a millisecond. */
  void confirmed(long now) {
    confirmedAt = Math.max(confirmedAt, Math.max(now, failedAt + 1));
    unknownInARow = 0;
    deadInARow = 0;
  }

  /** Notes a failure, and returns its time. */
  long failed(long now) {
    failedAt = Math.max(now, Math.max(failedAt, confirmedAt));
    return failedAt;
  }

  boolean sinkWorkedSince(long firstFailure) {
    return confirmedAt > firstFailure;
  }

  /** Counts a failure that may be an outage, and says whether the run of them suggests one. */
  boolean unknownFailure() {
    unknownInARow = Math.min(unknownInARow + 1, SUSPICIOUS_RUN);
    return suspicious();
  }

  boolean suspicious() {
    return unknownInARow == SUSPICIOUS_RUN;
  }

  void forgetUnknownFailures() {
    unknownInARow = 0;
  }

  void forgetDeadLetters() {
    deadInARow = 0;
  }

  /** Counts a dead letter, and returns how many have come with no delivery between. */
  long deadLetter() {
    return ++deadInARow;
  }
}
