package io.sidetrack.connect.profile;

import java.util.List;

/** DataStax's sink for Cassandra and DSE. */
final class DataStaxProfile implements SinkProfile {
  @Override
  public String name() {
    return "DataStax";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "com.datastax.oss.kafka.sink.CassandraSinkConnector",
        "com.datastax.kafkaconnector.DseSinkConnector");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.keptOnUnwrap(
            "ignoreErrors", "None", "an error that the sink ignores is a lost record"));
  }
}
