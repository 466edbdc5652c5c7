package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.testplugins.Tally;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * Measures the time from a producer's send to the sink's put, one record at a time, alternating
 * between a wrapped and an unwrapped sink.
 */
final class LatencySuite implements Suite {
  private static final int RECORDS = 300;
  private static final int MAX_GAP_MS = 10;

  private final Random gaps = new Random(1);

  /** A quiet topic and its connector. */
  private record Side(SourceBacklog topic, CountingTarget target, BenchRun run)
      implements AutoCloseable {
    static Side start(BenchEnvironment environment, boolean wrapped) {
      SourceBacklog topic = SourceBacklog.empty(environment, 1);
      CountingTarget target = new CountingTarget();
      BenchRun run =
          wrapped
              ? BenchRun.wrapped(environment, target, topic)
              : BenchRun.plain(environment, target, topic);
      run.deploy().awaitRunning();
      return new Side(topic, target, run);
    }

    double sendOne() {
      long id = target.rows() + 1;
      long sent = Tally.nowMicros();
      topic.kafka().send(Order.good(id).record(topic.topic()));
      run.await(() -> target.hasAtLeast(id));
      return (target.arrivedAt() - sent) / 1e3;
    }

    @Override
    public void close() {
      run.close();
      topic.close();
    }
  }

  @Override
  public void run(BenchEnvironment environment) {
    Measurements plainMs = new Measurements();
    Measurements wrappedMs = new Measurements();
    int records = environment.scaledSize(RECORDS);
    int counted = records * environment.rounds(4);
    try (Side plain = Side.start(environment, false);
        Side wrapped = Side.start(environment, true)) {
      for (int i = -records; i < counted; i++) {
        for (Side side : List.of(plain, wrapped)) {
          // The gap is random, because a fixed gap could stay in phase with a timer in the task.
          Unchecked.run(() -> Thread.sleep(gaps.nextInt(MAX_GAP_MS)));
          double ms = side.sendOne();
          if (i >= 0) {
            (side == plain ? plainMs : wrappedMs).add(ms);
          }
        }
      }
      plain.run.check(records + counted, Set.of());
      wrapped.run.check(records + counted, Set.of());
    }
    MarkdownTable table =
        new MarkdownTable(
            "Latency on a quiet topic, in ms, over %,d records each".formatted(counted),
            "percentile",
            "unwrapped",
            "wrapped",
            "added",
            "goal");
    for (int percentile : List.of(50, 90, 99)) {
      double before = plainMs.quantile(percentile / 100.0);
      double after = wrappedMs.quantile(percentile / 100.0);
      table.row(
          "p" + percentile,
          "%.2f".formatted(before),
          "%.2f".formatted(after),
          "%.2f".formatted(after - before),
          percentile == 99 ? "under 5" : "");
    }
    environment.print(table);
  }
}
