package io.sidetrack.connect.sinkconfig;

import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * Checks that the sink's tasks may share partitions, if {@code sidetrack.concurrency} asks that.
 */
final class ConcurrencyCheck {
  private ConcurrencyCheck() {}

  /** Maps the key of the mistake, if there is one, to a message that says how to fix it. */
  static Map<String, String> findMistakes(Map<String, String> config) {
    if (!asksForSubtasks(config)) {
      return Map.of();
    }
    DelegateConfig delegate = new DelegateConfig(config);
    UnwrappedConfig sinkConfig = new UnwrappedConfig(delegate.unwrappedConfig());
    Optional<String> reason =
        delegate.isBuffered()
            ? Optional.of(
                "Under sidetrack.mode=buffered the sink keeps an offset for each partition, so one"
                    + " of its tasks must get all the records of a partition.")
            : SinkProfiles.forConfig(sinkConfig).whyTasksNeedWholePartitions(sinkConfig);
    return reason
        .map(
            why ->
                Map.of(
                    SinkConfigKeys.CONCURRENCY,
                    "Remove it. " + why + " To go faster, add partitions and raise tasks.max."))
        .orElse(Map.of());
  }

  /** A value that is not a number gets its own error from the setting's definition. */
  private static boolean asksForSubtasks(Map<String, String> config) {
    String key = SinkConfigKeys.CONCURRENCY;
    try {
      return ConfigDef.parseType(key, config.get(key), ConfigDef.Type.INT) instanceof Integer count
          && count > 1;
    } catch (ConfigException e) {
      return false;
    }
  }
}
