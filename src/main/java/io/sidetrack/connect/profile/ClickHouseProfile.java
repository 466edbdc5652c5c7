package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** ClickHouse's sink. With {@code exactlyOnce} it keeps its own offsets, in the server. */
final class ClickHouseProfile implements SinkProfile {
  private static final String EXACTLY_ONCE = "exactlyOnce";
  private static final String IGNORE_PARTITIONS = "ignorePartitionsWhenBatching";
  private static final String BUFFER_COUNT = "bufferCount";
  private static final String ERRORS_TOLERANCE = "errors.tolerance";
  private static final String SUPPRESS_MISSING_TABLE = "suppressTableExistenceException";
  private static final String SERVER_SETTINGS = "clickhouseSettings";
  private static final Pattern DOES_NOT_WAIT =
      Pattern.compile("wait_for_async_insert\\s*=\\s*(0|false)");

  /**
   * The profile for a fork of the sink, whose connector class has the same name in another package.
   * It may keep its offsets in another way, so it cannot be wrapped with {@code exactlyOnce}. Its
   * other settings may differ too, so this profile recommends none.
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
  public Optional<BufferedProfile> buffered(UnwrappedConfig config) {
    return ownsOffsets(config) ? Optional.of(new ClickHouseBufferedProfile()) : Optional.empty();
  }

  @Override
  public Optional<String> whyTasksNeedWholePartitions(UnwrappedConfig config) {
    return ownsOffsets(config) || !config.isTrue(IGNORE_PARTITIONS)
        ? Optional.of(
            "This sink knows a batch by its range of offsets in a partition, unless exactlyOnce is"
                + " false and ignorePartitionsWhenBatching is true.")
        : Optional.empty();
  }

  @Override
  public List<RecommendedSetting> recommendedSettings(UnwrappedConfig config) {
    if (ownsOffsets(config)) {
      return List.of();
    }
    return List.of(
        RecommendedSetting.removedOnUnwrap(
            IGNORE_PARTITIONS,
            "true",
            "the sink would otherwise take a retried record's old offset for a repeat"),
        RecommendedSetting.keptOnUnwrap(
            BUFFER_COUNT, "0", RecommendedSetting.FAILS_WITH_ITS_RECORDS));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    List<UnsafeSetting> unsafe = new ArrayList<>();
    if (ownsOffsets(config)) {
      addUnsafeWithExactlyOnce(config, unsafe);
    } else if (!config.isTrue(IGNORE_PARTITIONS)) {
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

  private static void addUnsafeWithExactlyOnce(UnwrappedConfig config, List<UnsafeSetting> unsafe) {
    if (!config.isAnyOf(BUFFER_COUNT, "", "0")) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              BUFFER_COUNT,
              "0",
              "a bad record fails a whole buffer, and the sink refuses that range of offsets if it"
                  + " comes again in smaller pieces"));
    }
    if (!config.isAnyOf(ERRORS_TOLERANCE, "", "none")) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              ERRORS_TOLERANCE,
              "none",
              "the sink reports a whole batch as failed after almost any error, even if the server"
                  + " has written it, so a retry would write it twice"));
    }
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    if (!ownsOffsets(config)) {
      return List.of();
    }
    return List.of(
        "With exactlyOnce, the sink gets one record at a time, so each record costs an INSERT and"
            + " three queries of the sink's state. That suits only a topic with little traffic. For"
            + " any other, set exactlyOnce=false before you wrap the sink.",
        "Wrap the connector only while it is healthy. If its last batch has failed, the sink"
            + " refuses those records when they come one at a time.");
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
