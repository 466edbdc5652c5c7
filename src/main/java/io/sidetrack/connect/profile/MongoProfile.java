package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** MongoDB's sink. */
final class MongoProfile implements SinkProfile {
  @Override
  public String name() {
    return "MongoDB";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "com.mongodb.kafka.connect.MongoSinkConnector", "MongoSinkConnector", "MongoSink");
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            "mongo.errors.tolerance",
            "data",
            "the sink then names the documents that it refuses, and throws on an outage"));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    String writeModel = config.value("writemodel.strategy");
    String idStrategy = config.value("document.id.strategy");
    if (config.has("change.data.capture.handler") || writeModel.contains(".Update")) {
      return Optional.of(WriteStyle.UPDATES_PARTS_OF_ROWS);
    }
    // These strategies give every record an id of its own.
    if (idStrategy.isEmpty() || idStrategy.matches(".*\\.(BsonOid|Uuid|KafkaMetaData)Strategy")) {
      return Optional.of(WriteStyle.APPENDS_ROWS);
    }
    boolean replaces =
        writeModel.isEmpty()
            || writeModel.matches(".*\\.(ReplaceOne\\w+|DefaultWriteModelStrategy)");
    return replaces ? Optional.of(WriteStyle.REPLACES_ROWS) : Optional.empty();
  }
}
