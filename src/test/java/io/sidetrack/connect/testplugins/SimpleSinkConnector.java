package io.sidetrack.connect.testplugins;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;

/**
 * A base for test sinks: it hands its config to every task. The rig installs each public plugin
 * class of this package in its workers, where only the Connect API, slf4j, the PostgreSQL driver
 * and this package are in reach.
 */
public abstract class SimpleSinkConnector extends SinkConnector {
  private Map<String, String> config;

  @Override
  public String version() {
    return "1";
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public void start(Map<String, String> config) {
    this.config = config;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return Collections.nCopies(maxTasks, config);
  }

  @Override
  public void stop() {}
}
