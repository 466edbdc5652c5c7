package io.sidetrack.connect.delivery.partition;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.RecordConversion.Operation;
import java.util.List;

/**
 * The recent confirmations and failures of one topic's records. They tell a bad record from an
 * outage: a record is taken to be at fault if the sink has confirmed another record since it first
 * failed.
 *
 * <p>A confirmed delete counts only if the last failure was a delete too. A sink may ignore
 * deletes, and so confirm them in the middle of an outage.
 *
 * <p>Concurrent batches overlap, and their results come in any order. So a confirmation counts as
 * later than a failure only if its batch was put after that failure, and a failure counts as later
 * than a confirmation only if its record was put after that confirmation. Otherwise the beginning
 * or the end of an outage would look like a sink that takes some records and refuses others.
 */
public final class FailureHistory {
  /**
   * The failures that other batches had while one batch was in the sink.
   *
   * @param putAt when that one batch was put
   */
  public record Overlap(long putAt, long failures) {
    public static final Overlap NONE = new Overlap(0, 0);
  }

  private final Confirmations confirmations = new Confirmations();
  private long failures;
  private long failedAt;
  private Operation lastFailed = Operation.WRITE;
  private long possibleOutagesInARow;
  private long refusedInARow;
  private long deadInARow;

  /**
   * Takes the time of a confirmation whose sink topic is not known, and which therefore counts for
   * every sink topic: that of a former owner, or the commit of a buffered sink.
   */
  public void noteConfirmedAt(long time) {
    confirmations.addForEverySinkTopic(time);
  }

  public long confirmedAt() {
    return confirmations.last();
  }

  /** See {@link Confirmations#last(String)}. */
  public long confirmedAt(String sinkTopic) {
    return confirmations.last(sinkTopic);
  }

  /** Notes that the batch is put while other batches may be confirmed. */
  public void noteConcurrentPut(List<? extends PendingRecord<?>> batch) {
    Confirmations soFar = confirmations.copy();
    batch.forEach(pending -> pending.confirmationsAtPut = soFar);
  }

  /** The confirmations that certainly came before the record's latest failure. */
  public Confirmations confirmationsBefore(PendingRecord<?> failed) {
    return requireNonNullElse(failed.confirmationsAtPut, confirmations);
  }

  /** How many records have failed alone so far. */
  public long failures() {
    return failures;
  }

  /** Notes a confirmed record, and says whether it shows that the sink works. */
  public boolean noteConfirmed(long now, Overlap overlap, String sinkTopic, Operation operation) {
    deadInARow = 0;
    if (!operation.canFailLike(lastFailed)) {
      return false;
    }
    // Date a confirmation that follows the last failure after that failure, even if both fall in
    // the same millisecond, so that comparing their times gives the right order.
    confirmations.add(
        sinkTopic,
        overlap.failures() > 0
            ? overlap.putAt()
            : Math.max(confirmedAt(), Math.max(now, failedAt + 1)));
    possibleOutagesInARow = Math.min(possibleOutagesInARow, overlap.failures());
    refusedInARow = Math.min(refusedInARow, overlap.failures());
    return true;
  }

  /**
   * Notes that a record failed alone. Returns the time of the failure, adjusted so that it compares
   * correctly with the times of confirmations.
   */
  public long noteFailed(long now, Operation operation) {
    lastFailed = operation;
    failures++;
    failedAt = Math.max(now, Math.max(failedAt, confirmedAt()));
    return failedAt;
  }

  public boolean sinkWorkedSince(long time) {
    return confirmedAt() > time;
  }

  /**
   * Counts a source record that was set aside.
   *
   * @param mayBeOutage whether its error may be an outage
   * @param bySink whether the sink refused it, and not a converter or a transform
   */
  public void countSetAside(boolean mayBeOutage, boolean bySink) {
    possibleOutagesInARow += mayBeOutage ? 1 : 0;
    refusedInARow += bySink ? 1 : 0;
  }

  /**
   * Raises the counts of failures in a row to their limits, which is where they were when a former
   * owner began to hold. Otherwise the counts would start from zero at every restart during an
   * outage, and more good records would be set aside before the topic held again.
   */
  public void restoreCountsOfInheritedHold(ProbeLimits limits) {
    possibleOutagesInARow = Math.max(possibleOutagesInARow, limits.possibleOutageRun());
    refusedInARow = Math.max(refusedInARow, limits.floodRun());
  }

  /** How many source records in a row were set aside for an error that may be an outage. */
  public long possibleOutagesInARow() {
    return possibleOutagesInARow;
  }

  /** How many source records in a row the sink has refused. */
  public long refusedInARow() {
    return refusedInARow;
  }

  /** Ends every run of failures, because a buffered sink has taken a record. */
  public void resetRuns() {
    possibleOutagesInARow = 0;
    refusedInARow = 0;
    deadInARow = 0;
  }

  public void resetDeadLetterRun() {
    deadInARow = 0;
  }

  /** Counts a dead letter, and returns how many have come with no delivery between. */
  public long countDeadLetter() {
    return ++deadInARow;
  }
}
