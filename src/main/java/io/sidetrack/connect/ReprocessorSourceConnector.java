package io.sidetrack.connect;

import io.sidetrack.connect.reprocess.DlqOffset;
import io.sidetrack.connect.reprocess.ReprocessorConfig;
import io.sidetrack.connect.reprocess.ReprocessorTask;
import io.sidetrack.connect.reprocess.ReprocessorValidation;
import io.sidetrack.connect.version.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;

/** Reads a DLQ, selects and corrects dead letters, and replays them to the sink that failed. */
public final class ReprocessorSourceConnector extends SourceConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef(ReprocessorConfig.CONFIG_DEF);
  }

  @Override
  public Config validate(Map<String, String> config) {
    return ReprocessorValidation.validate(config);
  }

  @Override
  public void start(Map<String, String> config) {
    settings = new HashMap<>(config);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return ReprocessorTask.class;
  }

  /**
   * There is always one task, so that the rate limit applies to the whole connector and the journal
   * is held in memory only once.
   */
  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> config) {
    return ExactlyOnceSupport.SUPPORTED;
  }

  @Override
  public boolean alterOffsets(
      Map<String, String> config, Map<Map<String, ?>, Map<String, ?>> offsets) {
    DlqOffset.validate(offsets);
    return true;
  }

  @Override
  public void stop() {}
}
