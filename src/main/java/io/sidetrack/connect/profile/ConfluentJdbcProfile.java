package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** Confluent's JDBC sink, and Aiven's fork of it. */
final class ConfluentJdbcProfile implements SinkProfile {
  @Override
  public String name() {
    return "Confluent or Aiven JDBC";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return JdbcSinks.hasSharedAlias(config)
        || config.hasConnectorClass(
            "io.confluent.connect.jdbc.JdbcSinkConnector",
            "io.aiven.connect.jdbc.JdbcSinkConnector");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            "max.retries", "0", RecommendedSetting.SIDETRACK_RETRIES));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return JdbcSinks.writeStyle(config);
  }
}
