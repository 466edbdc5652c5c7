package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** Confluent's Elasticsearch sink. */
final class ElasticsearchProfile implements SinkProfile {
  @Override
  public String name() {
    return "Confluent Elasticsearch";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "io.confluent.connect.elasticsearch.ElasticsearchSinkConnector",
        "ElasticsearchSinkConnector",
        "ElasticsearchSink");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.keptOnUnwrap(
            "flush.synchronously", "true", RecommendedSetting.FAILS_WITH_ITS_RECORDS));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(detectWriteStyle(config, "write.method"));
  }

  /** The OpenSearch sink has the same settings, but another key for the write method. */
  static WriteStyle detectWriteStyle(UnwrappedConfig config, String writeMethodKey) {
    if (config.isTrue("key.ignore")) {
      return WriteStyle.APPENDS_ROWS;
    }
    return config.lowerCaseValue(writeMethodKey).equals("upsert")
        ? WriteStyle.UPDATES_PARTS_OF_ROWS
        : WriteStyle.REPLACES_ROWS;
  }
}
