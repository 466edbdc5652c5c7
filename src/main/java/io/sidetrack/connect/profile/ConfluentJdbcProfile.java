package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/**
 * Confluent's JDBC sink. Aiven's fork has the same alias and the same keys, so a config that names
 * the fork by that alias gets this profile too.
 */
final class ConfluentJdbcProfile implements SinkProfile {
  @Override
  public String name() {
    return "Confluent or Aiven JDBC";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return JdbcSinks.hasSharedAlias(config)
        || config.hasConnectorClass("io.confluent.connect.jdbc.JdbcSinkConnector");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            "max.retries", "0", RecommendedSetting.SIDETRACK_RETRIES),
        RecommendedSetting.removedOnUnwrap(
            "connection.attempts",
            "1",
            "an outage then shows at once, and not after 20 seconds of attempts to connect"));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return JdbcSinks.writeStyle(config);
  }
}
