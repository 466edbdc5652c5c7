package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.verdict.ClassifiedError;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Checks in both directions that a duplicate key's dead letter says whether the record was put
 * before. The sink writes the right answer into the error's stack trace, so that it reaches the
 * dead letter. Either answer passes where the manual says that the task cannot know.
 */
final class MaybeDeliveredCheck {
  private static final ClassifiedError PUT_BEFORE = duplicateKey("put before");
  private static final ClassifiedError NOT_PUT_BEFORE = duplicateKey("not put before");

  private final Simulation sim;

  /** The records of each owner's put that may have written them. */
  private final Set<RecordAddress> put = new HashSet<>();

  /** The records that were put in a way of which their owner cannot know the outcome. */
  private final Set<RecordAddress> inDoubt = new HashSet<>();

  /** The records that reached the sink by way of a case that is not their own. */
  private final Set<RecordAddress> untracked = new HashSet<>();

  /** The offsets below which a former owner may have put any record. */
  private final Map<TopicPartition, Long> inDoubtBelow = new HashMap<>();

  MaybeDeliveredCheck(Simulation sim) {
    this.sim = sim;
  }

  private static ClassifiedError duplicateKey(String answer) {
    ClassifiedError plain = FakeDatabase.DUPLICATE_KEY;
    Failure f = plain.failure();
    return new ClassifiedError(
        plain.verdict(),
        plain.trait(),
        plain.ambiguity(),
        new Failure(
            f.stage(),
            "",
            "",
            f.message(),
            f.rootCause(),
            answer,
            f.code(),
            f.summary(),
            f.fingerprint()),
        plain.advice());
  }

  void mayHaveWritten(RecordAddress origin, SimulatedTask by) {
    (by.zombie ? inDoubt : put).add(origin);
  }

  void outcomeIgnored(RecordAddress origin) {
    inDoubt.add(origin);
  }

  void untracked(RecordAddress origin) {
    untracked.add(origin);
  }

  /** Notes that a task has given up a partition, or gone back in it, after reading this far. */
  void leftAt(TopicPartition partition, long position) {
    inDoubtBelow.merge(partition, position, Math::max);
  }

  /** Notes that the partition's owner has loaded it, and is about to put one of its records. */
  void beforePut(TopicPartition partition) {
    if (sim.kafka.validJournal.takenWithoutHandover.remove(partition)) {
      leftAt(partition, sim.end(partition));
    }
  }

  /** The error for a record that the sink refuses as a duplicate key now. */
  ClassifiedError errorFor(RecordAddress origin, SimulatedTask by) {
    if (by.zombie || untracked.contains(origin)) {
      return FakeDatabase.DUPLICATE_KEY;
    } else if (put.contains(origin)) {
      return PUT_BEFORE;
    }
    boolean unknown =
        inDoubt.contains(origin)
            || origin.offset() < inDoubtBelow.getOrDefault(origin.topicPartition(), 0L);
    return unknown ? FakeDatabase.DUPLICATE_KEY : NOT_PUT_BEFORE;
  }

  /** By the time of a late report, the record may have been put again or have changed its owner. */
  static ClassifiedError asLateReport(ClassifiedError error) {
    return error == NOT_PUT_BEFORE ? FakeDatabase.DUPLICATE_KEY : error;
  }

  void check() {
    for (FailedRecord letter : sim.history.deadLetters) {
      Failure failure = letter.failure();
      if (failure == null) {
        continue;
      }
      if (!letter.maybeDelivered()
          && failure.stackTrace().equals(PUT_BEFORE.failure().stackTrace())) {
        throw new AssertionError(letter.origin() + " was put before, and is not marked");
      }
      boolean unmarked =
          failure.stackTrace().equals(NOT_PUT_BEFORE.failure().stackTrace())
              || !failure.code().equals(PUT_BEFORE.failure().code());
      if (letter.maybeDelivered() && unmarked) {
        throw new AssertionError(letter.origin() + " is marked, and cannot be its own duplicate");
      }
    }
  }
}
