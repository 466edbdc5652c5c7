package io.sidetrack.connect.delivery.partition;

import io.sidetrack.connect.delivery.port.ProbeLimits;
import io.sidetrack.connect.delivery.port.RecordConversion.Operation;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The recent confirmations and failures of one topic's records. They tell a bad record from an
 * outage: a record is taken to be at fault if the sink has confirmed another record since it first
 * failed.
 *
 * <p>A confirmed delete counts only if the last failure was a delete too. A sink may ignore
 * deletes, and so confirm them in the middle of an outage.
 *
 * <p>A record's <em>sink topic</em> is the topic name that the sink sees after the transforms. Most
 * sinks choose their table by it, so a confirmation for one sink topic says little about another.
 */
public final class FailureHistory {
  private static final int MAX_SINK_TOPICS = 1_000;

  /** The time of the last confirmation for each sink topic, oldest first. */
  private final Map<String, Long> confirmedBySinkTopic = new LinkedHashMap<>();

  private long confirmedAt;
  private long anySinkTopicConfirmedAt;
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
    confirmedAt = Math.max(confirmedAt, time);
    anySinkTopicConfirmedAt = Math.max(anySinkTopicConfirmedAt, time);
  }

  public long confirmedAt() {
    return confirmedAt;
  }

  /**
   * When the sink last confirmed a record that the transforms had sent to this topic name. Pass an
   * empty string to ask about all records.
   */
  public long confirmedAt(String sinkTopic) {
    return sinkTopic.isEmpty()
        ? confirmedAt
        : confirmedBySinkTopic.getOrDefault(sinkTopic, anySinkTopicConfirmedAt);
  }

  /** Notes a confirmed record, and says whether it shows that the sink works. */
  public boolean noteConfirmed(long now, String sinkTopic, Operation operation) {
    deadInARow = 0;
    if (!operation.canFailLike(lastFailed)) {
      return false;
    }
    // Date the confirmation after the last failure, even if both fall in the same millisecond, so
    // that comparing their times gives the right order.
    confirmedAt = Math.max(confirmedAt, Math.max(now, failedAt + 1));
    confirmedBySinkTopic.remove(sinkTopic);
    confirmedBySinkTopic.put(sinkTopic, confirmedAt);
    if (confirmedBySinkTopic.size() > MAX_SINK_TOPICS) {
      confirmedBySinkTopic.remove(confirmedBySinkTopic.keySet().iterator().next());
    }
    possibleOutagesInARow = 0;
    refusedInARow = 0;
    return true;
  }

  /**
   * Notes that a record failed alone. Returns the time of the failure, adjusted so that it compares
   * correctly with the times of confirmations.
   */
  public long noteFailed(long now, Operation operation) {
    lastFailed = operation;
    failedAt = Math.max(now, Math.max(failedAt, confirmedAt));
    return failedAt;
  }

  public boolean sinkWorkedSince(long time) {
    return confirmedAt > time;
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
