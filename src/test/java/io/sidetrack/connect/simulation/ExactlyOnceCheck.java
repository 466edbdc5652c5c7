package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.simulation.BufferedTarget.Flaw;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Judges a finished run in buffered mode. Each modelled sink is exactly-once by itself, so any row
 * that is in the target twice is a duplicate that the wrapper added.
 */
final class ExactlyOnceCheck {
  private final BufferedCluster cluster;
  private final Simulation sim;
  private final List<String> complaints = new ArrayList<>();

  private ExactlyOnceCheck(BufferedCluster cluster) {
    this.cluster = cluster;
    sim = cluster.sim;
  }

  /**
   * Returns what is wrong.
   *
   * @param mayBeUnwritten records that the sink may still hold, because they fill no file
   */
  static List<String> complaintsAbout(BufferedCluster cluster, Set<RecordAddress> mayBeUnwritten) {
    ExactlyOnceCheck check = new ExactlyOnceCheck(cluster);
    check.checkRows(mayBeUnwritten);
    check.checkDeadLetters();
    return check.complaints;
  }

  private void checkRows(Set<RecordAddress> mayBeUnwritten) {
    Map<RecordAddress, Integer> counts = new HashMap<>();
    for (BufferedTarget.Row row : cluster.target.allRows()) {
      RecordAddress origin = row.record().origin();
      expect(counts.merge(origin, 1, Integer::sum) == 1, origin, "is in the target twice");
      expect(!row.scrambled(), origin, "has a neighbour's values");
      expect(hasItsBytes(row.record()), origin, "reached the sink with other bytes");
    }
    for (RecordAddress origin : cluster.sent.keySet()) {
      Flaw flaw = cluster.target.flaws.get(origin);
      boolean inTarget = counts.containsKey(origin);
      OpenCase open = sim.kafka.validJournal.caseOf(origin);
      boolean accountedFor =
          inTarget
              || open != null
              || flaw == Flaw.FILTERED
              || mayBeUnwritten.contains(origin)
              || hasEvent(
                  origin,
                  event ->
                      event.type() == Event.Type.DROPPED
                          || event.outcome() == Event.Outcome.DISCARDED
                          || event.outcome() == Event.Outcome.ARCHIVED);
      expect(accountedFor, origin, "is lost");
      expect(
          !inTarget || open == null,
          origin,
          "is in the target, and has a case that invites a replay");
    }
  }

  private void checkDeadLetters() {
    for (FailedRecord letter : sim.history.deadLetters) {
      RecordAddress origin = letter.origin();
      expect(hasItsBytes(letter.record()), origin, "is in the DLQ with other bytes");
      // The manual's limit: an unrecognised outage can dead-letter a record that had failed before
      // it.
      boolean excused =
          cluster.doubtfulOutages > (letter.replays() > 0 ? 0 : 1)
              || sim.history.skipped.contains(origin);
      expect(
          cluster.target.flawOf(letter.record()) != Flaw.NONE || excused,
          origin,
          "is a good record in the DLQ");
    }
  }

  private boolean hasItsBytes(RawRecord record) {
    RawRecord original = cluster.sent.get(record.origin());
    return record.timestamp() == original.timestamp()
        && (BufferedTarget.isCorrected(record) || record.bytes().equals(original.bytes()));
  }

  private boolean hasEvent(RecordAddress origin, Predicate<Event> matches) {
    return sim.kafka.events.stream()
        .anyMatch(
            event -> origin.toString().equals(String.valueOf(event.id())) && matches.test(event));
  }

  private void expect(boolean condition, RecordAddress origin, String otherwise) {
    // The manual's limit: nothing can refuse the upload of a task that has lost its partition.
    if (!condition && !cluster.target.inLateUploads.contains(origin)) {
      complaints.add(origin + " " + otherwise);
    }
  }
}
