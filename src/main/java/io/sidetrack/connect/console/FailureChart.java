package io.sidetrack.connect.console;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Dead letters and holds over time, in buckets of equal length. The last bucket includes the
 * present moment.
 */
final class FailureChart {
  private final long step;
  private final long start;
  private final long[] deadLetters;
  private final boolean[] holding;

  /** How far back a chart goes. */
  enum Range {
    HOUR("1h", 60, 1),
    DAY("24h", 72, 20),
    WEEK("7d", 84, 120);

    private final String label;
    private final int buckets;
    private final int minutesEach;

    Range(String label, int buckets, int minutesEach) {
      this.label = label;
      this.buckets = buckets;
      this.minutesEach = minutesEach;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  record Bucket(long time, long deadLetters, boolean holding) {}

  FailureChart(Range range, long now) {
    step = Duration.ofMinutes(range.minutesEach).toMillis();
    start = (now / step - range.buckets + 1) * step;
    deadLetters = new long[range.buckets];
    holding = new boolean[range.buckets];
  }

  void addDeadLetters(long time, long count) {
    if (time >= start) {
      deadLetters[bucketOf(time)] += count;
    }
  }

  void addHold(long from, long until) {
    if (until >= start) {
      Arrays.fill(holding, bucketOf(Math.min(from, until)), bucketOf(until) + 1, true);
    }
  }

  /**
   * A time after the last bucket counts in the last bucket, so that failures still show if a
   * worker's clock is ahead of the console's.
   */
  private int bucketOf(long time) {
    return (int) Math.max(0, Math.min(holding.length - 1, (time - start) / step));
  }

  List<Bucket> buckets() {
    return IntStream.range(0, holding.length)
        .mapToObj(i -> new Bucket(start + i * step, deadLetters[i], holding[i]))
        .toList();
  }
}
