package io.sidetrack.connect.bench;

import io.sidetrack.connect.letter.event.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The heap while the sink refuses everything and a million records wait in Kafka. */
final class HoldSuite implements Suite {
  private static final int RECORDS = 1_000_000;
  private static final Duration STEP = Duration.ofSeconds(10);
  private static final int CANNOT_CONNECT = 8001;
  private static final int MISSING_COLUMN = 42703;

  @Override
  public void run(BenchEnvironment environment) {
    try (SourceBacklog backlog =
        SourceBacklog.orders(environment, environment.scaledSize(RECORDS), 0)) {
      List<Double> unprobed = heaps(environment, backlog, CANNOT_CONNECT);
      List<Double> probed = heaps(environment, backlog, MISSING_COLUMN);
      MarkdownTable table =
          new MarkdownTable(
              "A hold, with %,d records waiting in Kafka: the task's heap in MB"
                  .formatted(backlog.records()),
              "seconds into the hold",
              "a refused connection, with no probes",
              "a missing column, with probes");
      for (int step = 0; step < probed.size(); step++) {
        table.row(
            step == probed.size() - 1 ? "all delivered" : step * STEP.toSeconds(),
            "%.1f".formatted(unprobed.get(step)),
            "%.1f".formatted(probed.get(step)));
      }
      environment.print(table);
    }
  }

  /** The heap after each step of the hold, and last after every record is delivered. */
  private static List<Double> heaps(
      BenchEnvironment environment, SourceBacklog backlog, int sqlState) {
    CountingTarget target = new CountingTarget();
    List<Double> heaps = new ArrayList<>();
    try (BenchRun run = BenchRun.wrapped(environment, target, backlog)) {
      double heapBefore = environment.liveHeap();
      target.failWith(sqlState);
      // A short back-off makes as many attempts as a far longer outage would.
      run.set("sidetrack.hold.backoff", "10ms")
          .set("sidetrack.hold.backoff.max", "20ms")
          .deploy()
          .awaitEvent(Event.Type.HOLD_BEGAN);
      for (int step = 0; step <= environment.rounds(4); step++) {
        environment.sleepScaled(step == 0 ? Duration.ZERO : STEP);
        heaps.add(environment.liveHeap() - heapBefore);
      }
      run.check(0, Set.of());
      target.failWith(0);
      run.time();
      heaps.add(environment.liveHeap() - heapBefore);
    }
    return heaps;
  }
}
