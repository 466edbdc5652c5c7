package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** Debezium's JDBC sink. */
final class DebeziumJdbcProfile implements SinkProfile {
  @Override
  public String name() {
    return "Debezium JDBC";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    // Three sinks have the same alias. Only Debezium's has these keys.
    return config.hasConnectorClass("io.debezium.connector.jdbc.JdbcSinkConnector")
        || (JdbcSinks.hasSharedAlias(config)
            && (config.has("connection.username") || config.has("primary.key.mode")));
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.whileWrapped(
            "flush.max.retries", "0", RecommendedSetting.SIDETRACK_RETRIES),
        RecommendedSetting.whileWrapped(
            "hibernate.c3p0.acquireRetryAttempts",
            "1",
            "a start against a dead database then fails in seconds, not in half a minute"));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return JdbcSinks.writeStyle(config);
  }

  @Override
  public Optional<String> taskClass() {
    return Optional.of("io.debezium.connector.jdbc.JdbcSinkConnectorTask");
  }

  /** The task stays broken after any failure, and two of them can run side by side. */
  @Override
  public boolean keepsSpareTask() {
    return true;
  }
}
