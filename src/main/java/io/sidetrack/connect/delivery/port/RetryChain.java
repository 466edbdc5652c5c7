package io.sidetrack.connect.delivery.port;

import java.time.Duration;
import java.util.List;

/**
 * The delays that a failed record goes through. A record in stage n is stored in the topic {@code
 * retry-n}.
 */
public record RetryChain(List<Stage> stages) {
  /** One retry topic: a record is tried {@code times} times from it, {@code delay} apart. */
  public record Stage(Duration delay, int times) {
    @Override
    public String toString() {
      return delay.toMillis() + "ms" + (times > 1 ? "*" + times : "");
    }
  }

  /**
   * The number of retry topics. The first topic exists even with no delays, because it also stores
   * waiting records and operators' requests.
   */
  public int topicCount() {
    return Math.max(1, stages.size());
  }

  /** Whether a record that has failed this often has a delay left. */
  public boolean hasDelayLeft(int failures) {
    return failures <= stages.stream().mapToLong(Stage::times).sum();
  }

  /**
   * The number of the retry topic for a record that has failed this often. A record that has used
   * every delay stays in the last topic.
   */
  public int topicAfter(int failures) {
    long covered = 0;
    for (int i = 0; i < stages.size(); i++) {
      covered += stages.get(i).times();
      if (failures <= covered) {
        return i + 1;
      }
    }
    return topicCount();
  }
}
