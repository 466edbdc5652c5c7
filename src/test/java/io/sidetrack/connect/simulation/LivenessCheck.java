package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks the promise that one record never stops the others. Once the faults have stopped, every
 * record that the sink would accept and that key order allows must be delivered in bounded time,
 * with no help from an operator. The only exceptions are the limits of probing that the manual
 * states.
 */
final class LivenessCheck {
  private static final long BOUND_MS = 180_000;
  private static final long CHECK_INTERVAL_MS = 500;

  private final Simulation sim;
  private final FakeDatabase database;
  private final Set<RecordAddress> deadLetters = new HashSet<>();

  LivenessCheck(Simulation sim) {
    this.sim = sim;
    this.database = sim.database;
  }

  /**
   * Runs the simulation until no record is stuck or the time is up, and returns the records that
   * are still stuck.
   */
  List<RecordAddress> awaitDeliveries() {
    long deadline = sim.now() + BOUND_MS;
    List<RecordAddress> stuck;
    do {
      sim.runFor(CHECK_INTERVAL_MS);
      sim.history.deadLetters.stream().map(FailedRecord::origin).forEach(deadLetters::add);
      stuck = findStuckRecords();
    } while (!stuck.isEmpty() && sim.now() < deadline);
    return stuck;
  }

  private List<RecordAddress> findStuckRecords() {
    boolean atCaseLimit = sim.kafka.validJournal.cases.size() >= sim.settings.caseLimit;
    List<RawRecord> unsettled =
        sim.history.sent.values().stream().filter(this::isUnsettled).toList();
    List<RecordAddress> stuck = new ArrayList<>();
    for (RawRecord record : unsettled) {
      boolean inSource = caseOf(record) == null;
      if (isDeliverable(record)
          && (inSource || caseOf(record).state() != OpenCase.State.DEAD)
          && !(atCaseLimit && isUncommitted(record))
          && unsettled.stream()
              .noneMatch(other -> mustPrecede(other, record) || mayHold(other, record))) {
        stuck.add(record.origin());
      }
    }
    return stuck;
  }

  /** Whether the record has yet to be delivered, or is a dead letter that others must wait for. */
  private boolean isUnsettled(RawRecord record) {
    OpenCase open = caseOf(record);
    if (open == null) {
      return isUncommitted(record);
    }
    return open.state() != OpenCase.State.DEAD
        || (sim.settings.ordering == Ordering.STRICT && !open.released() && !open.overtaken());
  }

  private boolean isDeliverable(RawRecord record) {
    RecordAddress origin = record.origin();
    boolean dealtWith =
        sim.history.wasConfirmed(origin)
            || sim.history.wasGivenUp(origin)
            || sim.history.wasReportedLate(origin)
            || deadLetters.contains(origin)
            || wasDeliveredAsProbe(record);
    return !dealtWith
        && !isRefused(record)
        && database.kindOf(record) != RecordKind.FILTERED
        && !isSuperseded(record);
  }

  private boolean isSuperseded(RawRecord record) {
    return sim.settings.ordering == Ordering.LATEST
        && sim.history.sent.values().stream()
            .anyMatch(
                later ->
                    isBefore(record, later)
                        && shareKey(record, later)
                        && (sim.history.wasConfirmed(later.origin())
                            || sim.history.wasReportedLate(later.origin())));
  }

  private boolean mustPrecede(RawRecord earlier, RawRecord record) {
    return sim.settings.ordering != Ordering.NONE
        && isBefore(earlier, record)
        && (shareKey(earlier, record)
            || database.keepsPlace(earlier)
            || database.keepsPlace(record))
        && !(caseOf(earlier) == null && wasDeliveredAsProbe(earlier));
  }

  /**
   * Whether the record was delivered as a probe. Its offset is not committed yet, but no other
   * record has to wait for it.
   */
  private boolean wasDeliveredAsProbe(RawRecord record) {
    return !sim.history.replayedAsStale.contains(record.origin())
        && sim.tasks.stream()
            .filter(task -> task.has(record.origin().topicPartition()))
            .anyMatch(task -> task.confirmed.contains(record.origin()));
  }

  /**
   * Whether a refused source record is allowed to keep the other record back, because no probe can
   * reach the other record or prove anything with it.
   */
  private boolean mayHold(RawRecord refused, RawRecord record) {
    if (caseOf(refused) != null
        || !isRefused(refused)
        || !isUncommitted(record)
        || !refused.origin().topic().equals(record.origin().topic())) {
      return false;
    }
    boolean provesNothing = record.bytes().value() == null;
    long inTopics = sim.history.sent.values().stream().filter(this::isUncommitted).count();
    return database.kindOf(refused) == RecordKind.HELD_BY_RULE
        || provesNothing
        || inTopics > sim.settings.probeLimits.lookAheadRecords() / 4;
  }

  private boolean isRefused(RawRecord record) {
    return database.conversionError(record) != null || database.writeError(record) != null;
  }

  private boolean isUncommitted(RawRecord record) {
    return record.origin().offset() >= sim.kafka.committed(record.origin().topicPartition());
  }

  private OpenCase caseOf(RawRecord record) {
    return sim.kafka.validJournal.caseOf(record.origin());
  }

  private static boolean isBefore(RawRecord earlier, RawRecord later) {
    return earlier.origin().offset() < later.origin().offset()
        && earlier.origin().topicPartition().equals(later.origin().topicPartition());
  }

  private static boolean shareKey(RawRecord one, RawRecord other) {
    return one.bytes().key() != null && Arrays.equals(one.bytes().key(), other.bytes().key());
  }
}
