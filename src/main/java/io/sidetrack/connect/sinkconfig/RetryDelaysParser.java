package io.sidetrack.connect.sinkconfig;

import io.sidetrack.connect.config.Durations;
import io.sidetrack.connect.delivery.port.RetryChain;
import java.util.List;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * Parses {@code sidetrack.retry.delays}. Each entry is one retry topic: a delay, with an optional
 * number of attempts, as in {@code 30s*5}.
 */
final class RetryDelaysParser {
  private static final int MAX_RETRY_TOPICS = 20;

  static final ConfigDef.Validator VALIDATOR =
      ConfigDef.LambdaValidator.with(
          (name, value) -> parse(value instanceof List<?> entries ? entries : List.of()),
          () -> "up to " + MAX_RETRY_TOPICS + " durations, each with an optional *count");

  private RetryDelaysParser() {}

  static RetryChain parse(List<?> entries) {
    try {
      if (entries.size() > MAX_RETRY_TOPICS) {
        throw new IllegalArgumentException(
            "each entry creates a retry topic, so give at most %d. To repeat a delay, write it as in 30s*5"
                .formatted(MAX_RETRY_TOPICS));
      }
      return new RetryChain(entries.stream().map(entry -> parseStage(entry.toString())).toList());
    } catch (IllegalArgumentException e) {
      throw new ConfigException(SinkConfigKeys.RETRY_DELAYS, entries, e.getMessage());
    }
  }

  private static RetryChain.Stage parseStage(String entry) {
    String[] parts = entry.split("\\*", 2);
    String times = parts.length == 1 ? "1" : parts[1].strip();
    if (!times.matches("[1-9]\\d{0,5}")) {
      throw new IllegalArgumentException(
          "in '" + entry + "', give a count from 1 to 999999 after the *, as in 30s*5");
    }
    return new RetryChain.Stage(Durations.parse(parts[0]), Integer.parseInt(times));
  }
}
