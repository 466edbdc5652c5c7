package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Optional;

/** ClickHouse's sink, which can be wrapped unless it runs with {@code exactlyOnce}. */
final class ClickHouseProfile implements SinkProfile {
  private static final String EXACTLY_ONCE = "exactlyOnce";

  /**
   * The profile for a fork of the sink, whose connector class has the same name in another package.
   * Like the original, a fork cannot be wrapped with {@code exactlyOnce}. Its other settings may
   * differ, so this profile recommends none.
   */
  static final SinkProfile FORK =
      OffsetOwnerProfile.owningOffsetsIfAnyIsTrue("ClickHouseSink", EXACTLY_ONCE);

  @Override
  public String name() {
    return "ClickHouse";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "com.clickhouse.kafka.connect.ClickHouseSinkConnector",
        "ClickHouseSinkConnector",
        "ClickHouseSink");
  }

  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return config.isTrue(EXACTLY_ONCE);
  }

  @Override
  public List<RecommendedSetting> recommendedSettings() {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            "ignorePartitionsWhenBatching",
            "true",
            "the sink would otherwise take a retried record's old offset for a repeat"),
        RecommendedSetting.keptOnUnwrap(
            "bufferCount", "0", RecommendedSetting.FAILS_WITH_ITS_RECORDS));
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
