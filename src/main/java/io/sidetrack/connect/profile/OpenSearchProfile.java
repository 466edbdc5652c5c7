package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Aiven's OpenSearch sink, whose classes are spelt "Opensearch" before version 4. */
final class OpenSearchProfile implements SinkProfile {
  private static final String ON_CONFLICT = "behavior.on.version.conflict";
  private static final String ON_MALFORMED = "behavior.on.malformed.documents";
  private static final String DROP_INVALID = "drop.invalid.message";
  private static final String WRITE_METHOD = "index.write.method";

  @Override
  public String name() {
    return "Aiven OpenSearch";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "io.aiven.kafka.connect.opensearch.OpensearchSinkConnector",
        "OpensearchSinkConnector",
        "OpensearchSink",
        "io.aiven.kafka.connect.opensearch.OpenSearchSinkConnector",
        "OpenSearchSinkConnector",
        "OpenSearchSink");
  }

  /**
   * An insert conflicts only with its own earlier write, or with a higher offset of its key. But an
   * upsert that conflicts has not been applied, and nor has a key's second record in a data stream.
   * The write method must be spelt out as "insert" or be absent, since a config provider's
   * reference could stand for "upsert".
   */
  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    if (!config.isAnyOf(WRITE_METHOD, "", "insert") || writesKeyedDataStream(config)) {
      return List.of();
    }
    return List.of(
        RecommendedSetting.keptOnUnwrap(
            ON_CONFLICT,
            "ignore",
            "a record that is written twice conflicts with itself, which is no failure. The sink"
                + " then keeps the document with the highest offset, so each key must stay in one"
                + " partition of one topic"));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    List<UnsafeSetting> unsafe = new ArrayList<>();
    if (swallows(config, ON_CONFLICT) && upserts(config)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              ON_CONFLICT,
              "fail",
              "the sink drops an upsert that meets a version conflict, which is a real update"));
    } else if (swallows(config, ON_CONFLICT) && writesKeyedDataStream(config)) {
      unsafe.add(SearchSinks.keyedDataStream(ON_CONFLICT));
    }
    if (swallows(config, ON_MALFORMED)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              ON_MALFORMED,
              "fail",
              "the sink drops a document that OpenSearch refuses, and tells nobody"));
    }
    if (config.isTrue(DROP_INVALID)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              DROP_INVALID,
              "false",
              "the sink drops a record that it cannot convert, and tells nobody"));
    }
    SearchSinks.findConcurrentUpserts(config, upserts(config)).ifPresent(unsafe::add);
    return unsafe;
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(
        SearchSinks.writeStyle(keyIsId(config), writesToDataStream(config), upserts(config)));
  }

  private static boolean swallows(UnwrappedConfig config, String behaviourKey) {
    return config.isAnyOf(behaviourKey, "ignore", "warn");
  }

  private static boolean upserts(UnwrappedConfig config) {
    return config.isAnyOf(WRITE_METHOD, "upsert");
  }

  private static boolean keyIsId(UnwrappedConfig config) {
    return !config.isTrue(SearchSinks.KEY_IGNORE)
        || config.isAnyOf("key.ignore.id.strategy", "record.key");
  }

  private static boolean writesToDataStream(UnwrappedConfig config) {
    return config.isTrue("data.stream.enabled")
        || config.isAnyOf("existing.resource.type", "data_stream");
  }

  private static boolean writesKeyedDataStream(UnwrappedConfig config) {
    return writesToDataStream(config) && keyIsId(config);
  }
}
