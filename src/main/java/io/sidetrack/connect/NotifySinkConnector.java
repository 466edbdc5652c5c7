package io.sidetrack.connect;

import io.sidetrack.connect.notify.NotifyConfig;
import io.sidetrack.connect.notify.NotifyValidation;
import io.sidetrack.connect.version.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/**
 * Reads Sidetrack's events topics, and sends digests of dead letters and outages by webhook or
 * e-mail.
 */
public final class NotifySinkConnector extends SinkConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public void start(Map<String, String> settings) {
    NotifyValidation.requireValid(settings);
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return NotifySinkTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return IntStream.range(0, maxTasks).mapToObj(this::taskConfig).toList();
  }

  private Map<String, String> taskConfig(int taskId) {
    Map<String, String> config = new HashMap<>(settings);
    config.put(NotifySinkTask.TASK_ID, Integer.toString(taskId));
    return config;
  }

  @Override
  public Config validate(Map<String, String> settings) {
    return NotifyValidation.validate(settings);
  }

  @Override
  public ConfigDef config() {
    return NotifyConfig.CONFIG_DEF;
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void stop() {}
}
