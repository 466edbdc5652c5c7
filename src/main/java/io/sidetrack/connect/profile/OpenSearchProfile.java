package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** Aiven's OpenSearch sink. */
final class OpenSearchProfile implements SinkProfile {
  @Override
  public String name() {
    return "Aiven OpenSearch";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "io.aiven.kafka.connect.opensearch.OpensearchSinkConnector",
        "io.aiven.kafka.connect.opensearch.OpenSearchSinkConnector",
        "OpensearchSinkConnector",
        "OpensearchSink");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.keptOnUnwrap(
            "behavior.on.version.conflict",
            "ignore",
            "a record that is written twice conflicts with itself, which is no failure"));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(ElasticsearchProfile.detectWriteStyle(config, "index.write.method"));
  }
}
