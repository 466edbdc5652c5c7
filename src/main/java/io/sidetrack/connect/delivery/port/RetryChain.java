package io.sidetrack.connect.delivery.port;

import java.time.Duration;
import java.util.List;

/** The delays that a failed record goes through. Stage n lies in the topic {@code retry-n}. */
public record RetryChain(List<Stage> stages) {
  /** One retry topic: a record is tried {@code times} times from it, {@code delay} apart. */
  public record Stage(Duration delay, int times) {}

  /** The number of retry topics. The first always exists, for waiting records and requests. */
  public int topics() {
    return Math.max(1, stages.size());
  }

  /** Whether a record that has failed this often has a delay left. */
  public boolean covers(int failures) {
    return failures <= stages.stream().mapToLong(Stage::times).sum();
  }

  /**
   * The retry topic for a record that has failed this often. Past the end, the last one repeats.
   */
  public int topicAfter(int failures) {
    long covered = 0;
    for (int i = 0; i < stages.size(); i++) {
      covered += stages.get(i).times();
      if (failures <= covered) {
        return i + 1;
      }
    }
    return topics();
  }
}
