package io.sidetrack.connect.bench;

import io.sidetrack.connect.letter.Event;
import java.time.Duration;
import java.util.Set;

/** The heap while the sink is down and a million records wait in Kafka. */
final class HoldSuite implements Suite {
  private static final int RECORDS = 1_000_000;
  private static final Duration STEP = Duration.ofSeconds(10);

  @Override
  public void run(Lab lab) {
    CountingTarget target = new CountingTarget();
    try (Backlog backlog = Backlog.orders(lab, lab.size(RECORDS), 0);
        Run run = Run.wrapped(lab, target, backlog)) {
      Table table =
          new Table(
              "A hold, with %,d records waiting in Kafka".formatted(backlog.records()),
              "seconds into the hold",
              "heap of the task, MB");
      double heapBefore = lab.liveHeap();
      target.setDown(true);
      // A short back-off packs the attempts of a far longer outage into this one.
      run.set("sidetrack.hold.backoff", "10ms")
          .set("sidetrack.hold.backoff.max", "20ms")
          .deploy()
          .awaitEvent(Event.Type.HOLD_BEGAN);
      long start = System.nanoTime();
      for (int step = 0; step <= lab.rounds(4); step++) {
        lab.pass(step == 0 ? Duration.ZERO : STEP);
        table.row(
            Duration.ofNanos(System.nanoTime() - start).toSeconds(),
            "%.1f".formatted(lab.liveHeap() - heapBefore));
      }
      run.check(0, Set.of());
      target.setDown(false);
      run.time();
      lab.print(table.row("all delivered", "%.1f".formatted(lab.liveHeap() - heapBefore)));
    }
  }
}
