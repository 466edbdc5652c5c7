package io.sidetrack.connect.testplugins;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.ConfigData;
import org.apache.kafka.common.config.provider.ConfigProvider;

/** Resolves {@code ${ALIAS:name}} to a parameter of the worker that runs the task. */
public final class WorkerNameProvider implements ConfigProvider {
  private ConfigData data;

  @Override
  public void configure(Map<String, ?> parameters) {
    data = new ConfigData(Map.of("name", (String) parameters.get("name")));
  }

  @Override
  public ConfigData get(String path) {
    return data;
  }

  @Override
  public ConfigData get(String path, Set<String> keys) {
    return data;
  }

  @Override
  public void close() {}
}
