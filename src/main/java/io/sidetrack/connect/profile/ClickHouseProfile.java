package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** ClickHouse's sink, which can be wrapped unless it runs with {@code exactlyOnce}. */
final class ClickHouseProfile implements SinkProfile {
  private static final String EXACTLY_ONCE = "exactlyOnce";
  private static final String IGNORE_PARTITIONS = "ignorePartitionsWhenBatching";
  private static final String SUPPRESS_MISSING_TABLE = "suppressTableExistenceException";
  private static final String SERVER_SETTINGS = "clickhouseSettings";
  private static final Pattern DOES_NOT_WAIT =
      Pattern.compile("wait_for_async_insert\\s*=\\s*(0|false)");

  /**
   * The profile for a fork of the sink, whose connector class has the same name in another package.
   * Like the original, a fork cannot be wrapped with {@code exactlyOnce}. Its other settings may
   * differ, so this profile recommends none.
   */
  static final SinkProfile FORK =
      OffsetOwnerProfile.owningOffsetsIfTrue("ClickHouseSink", EXACTLY_ONCE);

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
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            IGNORE_PARTITIONS,
            "true",
            "the sink would otherwise take a retried record's old offset for a repeat"),
        RecommendedSetting.keptOnUnwrap(
            "bufferCount", "0", RecommendedSetting.FAILS_WITH_ITS_RECORDS));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    List<UnsafeSetting> unsafe = new ArrayList<>();
    if (!config.isTrue(IGNORE_PARTITIONS)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              IGNORE_PARTITIONS,
              "true",
              "the sink can take a retried record's old offset for a repeat, and drop the record"));
    }
    if (config.isTrue(SUPPRESS_MISSING_TABLE)) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              SUPPRESS_MISSING_TABLE,
              "false",
              "the sink drops the records of a table that does not exist, and tells nobody"));
    }
    if (DOES_NOT_WAIT.matcher(config.lowerCaseValue(SERVER_SETTINGS)).find()) {
      unsafe.add(
          UnsafeSetting.withNoSafeValue(
              SERVER_SETTINGS,
              "with wait_for_async_insert off, the server confirms an asynchronous insert before it"
                  + " has written the rows. Remove wait_for_async_insert from the list"));
    }
    return unsafe;
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
