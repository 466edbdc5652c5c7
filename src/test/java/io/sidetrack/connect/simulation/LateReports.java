package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.SinkAdapter.LateReport;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.List;

/** The records that one task's sink has confirmed without writing them, and reports later. */
final class LateReports {
  private record Scheduled(long due, LateReport report) {}

  private final Simulation sim;
  private final List<Scheduled> scheduled = new ArrayList<>();
  private final List<LateReport> made = new ArrayList<>();

  LateReports(Simulation sim) {
    this.sim = sim;
  }

  /** Schedules the report. Now and then it is made twice, or without the record's bytes. */
  void schedule(RawRecord record, ClassifiedError error) {
    sim.history.reportedLate(record.origin());
    do {
      boolean bytes = sim.lateReportsHaveBytes && !sim.faultOneIn(5);
      scheduled.add(
          new Scheduled(
              sim.now() + (sim.faultFree ? sim.reportAfterMs : sim.random.nextInt(2_000)),
              new LateReport(record.origin(), bytes ? record : null, error)));
    } while (sim.faultOneIn(6));
  }

  /** Makes every report due, as a sink does that closes or stops. */
  void flush() {
    scheduled.replaceAll(each -> new Scheduled(0, each.report()));
  }

  List<LateReport> takeDue() {
    if (scheduled.isEmpty()) {
      return List.of();
    }
    List<LateReport> due =
        scheduled.stream().filter(each -> each.due() <= sim.now()).map(Scheduled::report).toList();
    scheduled.removeIf(each -> each.due() <= sim.now());
    made.addAll(due);
    if (sim.tracing()) {
      due.forEach(report -> sim.trace("late report of " + report.origin()));
    }
    return sim.settings.sabotage == Sabotage.SWALLOW_LATE_REPORTS ? List.of() : due;
  }

  /**
   * Checks that each report has its event, and its dead letter if it had bytes. Call it only after
   * the last fault, since a crash loses the reports that are not durable.
   *
   * <p>A task that has given up the partition writes nothing to the journal, so the run can look
   * idle while that task waits to repeat a failed write. The check allows for one such wait.
   */
  void check() {
    long deadline = sim.now() + 2 * sim.settings.holdBackoffMax.toMillis();
    for (LateReport report : List.copyOf(made)) {
      sim.runUntil(() -> hasEvent(report) || sim.now() >= deadline);
      RecordAddress origin = report.origin();
      sim.require(hasEvent(report), origin + " was reported late, and no event names it");
      sim.require(
          isDropped(report)
              || report.record() == null
              || sim.history.deadLetters.stream()
                  .anyMatch(letter -> letter.origin().equals(origin)),
          origin + " was reported late, and is not in the DLQ");
    }
  }

  private boolean hasEvent(LateReport report) {
    Event.Type type = isDropped(report) ? Event.Type.DROPPED : Event.Type.DEAD_LETTER;
    return sim.kafka.events.stream()
        .anyMatch(event -> event.type() == type && report.origin().equals(event.id()));
  }

  private static boolean isDropped(LateReport report) {
    return report.classifiedError().verdict() == Verdict.DROP;
  }
}
