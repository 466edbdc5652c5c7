package io.sidetrack.connect.profile;

import java.util.List;

/** DataStax's sink for Cassandra and DSE. */
final class DataStaxProfile implements SinkProfile {
  private static final String IGNORE_ERRORS = "ignoreErrors";
  private static final String LOSES_RECORDS = "an error that the sink ignores is a lost record";

  @Override
  public String name() {
    return "DataStax";
  }

  /** Other vendors' Cassandra sinks have the same alias, but another key for the hosts. */
  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
            "com.datastax.oss.kafka.sink.CassandraSinkConnector",
            "com.datastax.kafkaconnector.DseSinkConnector",
            "DseSinkConnector",
            "DseSink")
        || (config.hasConnectorClass("CassandraSinkConnector", "CassandraSink")
            && (config.has("contactPoints") || config.has("cloud.secureConnectBundle")));
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(RecommendedSetting.keptOnUnwrap(IGNORE_ERRORS, "None", LOSES_RECORDS));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    return config.isAnyOf(IGNORE_ERRORS, "all", "driver", "true")
        ? List.of(UnsafeSetting.withSafeValue(IGNORE_ERRORS, "None", LOSES_RECORDS))
        : List.of();
  }
}
