package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/**
 * Aiven's fork of Confluent's JDBC sink.
 *
 * <p>It never rolls a failed batch back. It closes the connection, which does that, only while it
 * has retries left. A retry costs nothing, because the sink just throws and expects the batch
 * again. So unlike Confluent's sink, it is given all the retries that it can count.
 */
final class AivenJdbcProfile implements SinkProfile {
  private static final String MAX_RETRIES = "max.retries";
  private static final String UNLIMITED = Integer.toString(Integer.MAX_VALUE);

  @Override
  public String name() {
    return "Aiven JDBC";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass("io.aiven.connect.jdbc.JdbcSinkConnector");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            MAX_RETRIES,
            UNLIMITED,
            "the sink rolls a failed batch back only while it has retries left. It still throws at"
                + " once, and Sidetrack does the retrying"));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    return config.isAnyOf(MAX_RETRIES, "0")
        ? List.of(
            UnsafeSetting.withSafeValue(
                MAX_RETRIES,
                UNLIMITED,
                "the sink leaves a failed batch's transaction open, so good records can fail after"
                    + " it or be written twice"))
        : List.of();
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return JdbcSinks.writeStyle(config);
  }
}
