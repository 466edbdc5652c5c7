package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Snowflake's sink from version 4, which stores each partition's offset with the rows, as the token
 * of a streaming channel.
 */
final class SnowflakeProfile implements SinkProfile {
  private static final String VALIDATION = "snowflake.validation";
  private static final String ERRORS_TOLERANCE = "errors.tolerance";
  private static final String DLQ_TOPIC = "errors.deadletterqueue.topic.name";
  private static final String OFFSET_MIGRATION = "snowflake.streaming.classic.offset.migration";

  /**
   * Version 4 renamed the connector's class, but not the task's. So only the connector's class
   * tells the versions apart, and this profile names no task class.
   */
  static final SinkProfile BEFORE_VERSION_4 =
      OffsetOwnerProfile.alwaysOwningOffsets(
          "SnowflakeSink",
          "It keeps its own offsets, and Sidetrack knows how only from version 4 of the sink, whose"
              + " class is SnowflakeStreamingSinkConnector.");

  @Override
  public String name() {
    return "Snowflake";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(
        "com.snowflake.kafka.connector.SnowflakeStreamingSinkConnector",
        "SnowflakeStreamingSinkConnector",
        "SnowflakeStreamingSink");
  }

  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return true;
  }

  @Override
  public Optional<BufferedProfile> buffered(UnwrappedConfig config) {
    return Optional.of(SnowflakeBufferedProfile.of(config));
  }

  @Override
  public List<UnsafeSetting> unsafeSettings(UnwrappedConfig config) {
    List<UnsafeSetting> unsafe = new ArrayList<>();
    if (!config.isAnyOf(VALIDATION, "client_side")) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              VALIDATION,
              "client_side",
              "only the server checks the rows, and the sink learns just how many it has refused, so"
                  + " those never reach the DLQ"));
    }
    if (!config.isAnyOf(ERRORS_TOLERANCE, "", "none")) {
      unsafe.add(
          UnsafeSetting.withSafeValue(
              ERRORS_TOLERANCE,
              "none",
              "the sink only logs that the server has refused rows, and commits their offsets"));
    }
    if (!config.value(DLQ_TOPIC).isEmpty()) {
      unsafe.add(
          UnsafeSetting.withNoSafeValue(
              DLQ_TOPIC,
              "the sink both reports a bad record and throws, so the record fails twice. Remove the"
                  + " setting"));
    }
    if (config.isAnyOf(OFFSET_MIGRATION, "strict")) {
      unsafe.add(
          UnsafeSetting.withNoSafeValue(
              OFFSET_MIGRATION,
              "the sink refuses to open a channel that version 3 did not have, such as the one for"
                  + " replayed records. Finish the migration unwrapped, and then set it to skip"));
    }
    return unsafe;
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    return List.of(
        "With client-side validation, the sink refuses to start if the table has a pipe of your own.",
        "If Snowflake refuses a row that has passed that validation, the row never reaches the DLQ,"
            + " and the task does not always fail. Set ERROR_LOGGING = TRUE on each table, and watch"
            + " its error table.",
        "In RECORD_METADATA, a retried or replayed row has a partition number of 1000000 or more,"
            + " and its offset in the replay topic.");
  }

  @Override
  public List<String> unwrapNotes(UnwrappedConfig config) {
    return List.of(
        "This sink resumes after the last row that it wrote from each partition, whatever the"
            + " consumer group's offset is. If a partition ends with records that were set aside,"
            + " the unwrapped sink reads them again, even those that have been replayed. So unwrap"
            + " it only once a good record has followed them.");
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
