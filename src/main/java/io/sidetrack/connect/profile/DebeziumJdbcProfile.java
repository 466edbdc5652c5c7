package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkTask;

/** Debezium's JDBC sink. */
final class DebeziumJdbcProfile implements SinkProfile {
  @Override
  public String name() {
    return "Debezium JDBC";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    // The JDBC sinks of Debezium, Confluent and Aiven have the same alias, so a config that uses
    // the alias is recognised by keys that only Debezium's sink has.
    return config.hasConnectorClass("io.debezium.connector.jdbc.JdbcSinkConnector")
        || (JdbcSinks.hasSharedAlias(config)
            && (config.has("connection.username") || config.has("primary.key.mode")));
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            "flush.max.retries", "0", RecommendedSetting.SIDETRACK_RETRIES),
        RecommendedSetting.removedOnUnwrap(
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

  /**
   * Debezium's task stays broken after a failure that cannot be cleared, and two of its tasks can
   * run side by side.
   */
  @Override
  public boolean keepsSpareTask() {
    return true;
  }

  @Override
  public void clearStoredFailure(SinkTask task) {
    DebeziumStoredFailure.clearIfBatchWasRefused(task);
  }
}
