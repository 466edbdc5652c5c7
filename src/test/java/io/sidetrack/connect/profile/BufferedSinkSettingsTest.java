package io.sidetrack.connect.profile;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which set-ups of the sinks that keep their own offsets can be wrapped, and how they are run. */
class BufferedSinkSettingsTest {
  static final String S3 = "io.confluent.connect.s3.S3SinkConnector";
  static final String SNOWFLAKE = "SnowflakeStreamingSink snowflake.validation=client_side";
  static final String CLICKHOUSE = "ClickHouseSink exactlyOnce=true";

  private static final SinkRecord TOMBSTONE = new SinkRecord("t", 0, null, "k", null, null, 0);

  /** The text has the connector's class, and then settings, with spaces between them. */
  private static Map<String, String> parse(String text) {
    Map<String, String> settings = new HashMap<>();
    for (String setting : ("connector.class=" + text).split(" ", -1)) {
      String[] keyAndValue = setting.split("=", 2);
      settings.put(keyAndValue[0], keyAndValue[1]);
    }
    return settings;
  }

  static UnwrappedConfig config(String text) {
    return new UnwrappedConfig(parse(text));
  }

  static SinkProfile profile(String text) {
    return SinkProfiles.forConfig(config(text));
  }

  static BufferedProfile buffered(String text) {
    return profile(text).buffered(config(text)).orElseThrow();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          S3SinkConnector | give its class in full
          io.lenses.streamreactor.connect.aws.s3.sink.S3SinkConnector | only how Confluent's commits
          com.snowflake.kafka.connector.SnowflakeSinkConnector | only from version 4
          com.example.SnowflakeStreamingSinkConnector | does not know when it commits
          com.example.ClickHouseSinkConnector exactlyOnce=true | does not know when it commits
          io.confluent.connect.gcs.GcsSinkConnector | does not know when it commits
          AzureBlobStorageSink | does not know when it commits
          HdfsSink | does not know when it commits
          Hdfs3Sink | does not know when it commits
          io.tabular.iceberg.connect.IcebergSinkConnector | only how Apache Iceberg's commits
          BigQuerySink upsertEnabled=true | names no record
          """)
  void aSinkThatNoModeSuitsIsRefusedWithItsReason(String sink, String reason) {
    assertThat(SinkProfiles.whyNotWrappable(config(sink)).orElseThrow())
        .contains("keeps its own offsets", reason, "Run it unwrapped");
    assertThat(SinkProfiles.warningsAbout(config(sink)))
        .singleElement()
        .asString()
        .contains(reason);
  }

  @ParameterizedTest
  @CsvSource({S3 + ", true", SNOWFLAKE + ", false", CLICKHOUSE + ", false"})
  void onlyS3HasBeenRunAndTakesBatchesAndTheOthersStoreOffsetsInTheTarget(
      String sink, boolean isS3) {
    assertThat(SinkProfiles.whyNotWrappable(config(sink))).isEmpty();
    assertThat(profile(sink).unsafeSettings(config(sink))).isEmpty();
    assertThat(buffered(sink).hasBeenRun()).isEqualTo(isS3);
    assertThat(buffered(sink).takesBatches()).isEqualTo(isS3);
    assertThat(buffered(sink).scoutSettings(Map.of())).isEmpty();
  }

  @Test
  void aStoredConfigInTheConfirmedModeIsToldOfTheBufferedOne() {
    assertThat(SinkProfiles.warningsAbout(config(CLICKHOUSE)))
        .singleElement()
        .asString()
        .contains("only under sidetrack.mode=buffered");
  }

  @ParameterizedTest
  @CsvSource({
    "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector, io.aiven.kafka.connect.s3.S3SinkTask",
    "SnowflakeSink, com.snowflake.kafka.connector.SnowflakeSinkTask",
    "ClickHouseSink, com.clickhouse.kafka.connect.sink.ClickHouseSinkTask"
  })
  void aTaskClassOfTheSameNameDoesNotMakeASinkABufferedOne(String sink, String taskClass) {
    assertThat(SinkProfiles.forTask(taskClass, config(sink)).buffered(config(sink))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SnowflakeStreamingSink | snowflake.validation | client_side",
        SNOWFLAKE + " snowflake.validation=server_side | snowflake.validation | client_side",
        SNOWFLAKE + " errors.tolerance=ALL | errors.tolerance | none",
        SNOWFLAKE + " errors.deadletterqueue.topic.name=d | errors.deadletterqueue.topic.name |",
        SNOWFLAKE
            + " snowflake.streaming.classic.offset.migration=strict | snowflake.streaming.classic.offset.migration |",
        CLICKHOUSE + " bufferCount=1000 | bufferCount | 0",
        CLICKHOUSE + " bufferCount=${env:COUNT} | bufferCount | 0",
        CLICKHOUSE + " errors.tolerance=all | errors.tolerance | none",
        CLICKHOUSE
            + " suppressTableExistenceException=true | suppressTableExistenceException | false",
        CLICKHOUSE + " clickhouseSettings=wait_for_async_insert=0 | clickhouseSettings |"
      })
  void anUnsafeSettingIsNamedAndItsSafeValueEndsTheRisk(String sink, String key, String safeValue) {
    assertThat(profile(sink).unsafeSettings(config(sink)))
        .singleElement()
        .returns(key, UnsafeSetting::key)
        .returns(safeValue, UnsafeSetting::safeValue);

    Map<String, String> corrected = parse(sink);
    corrected.compute(key, (unused, before) -> safeValue);
    assertThat(profile(sink).unsafeSettings(new UnwrappedConfig(corrected))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "rotate.schedule.interval.ms=60000, PT1M",
    "rotate.schedule.interval.ms=-1,",
    "rotate.schedule.interval.ms=${env:INTERVAL},",
    "rotate.interval.ms=60000,"
  })
  void s3CommitsInTimeOnlyIfItRotatesByTheClockAndIsNeverAwaited(String setting, Duration within) {
    String sink = S3 + " " + setting;

    assertThat(buffered(sink).commitsWithin().orElse(null)).isEqualTo(within);
    assertThat(buffered(sink).awaitsCommitAfterFailure()).isFalse();
    assertThat(String.join(" ", profile(sink).wrapNotes(config(sink))).contains("quiet partition"))
        .isEqualTo(within == null);
  }

  @Test
  void onlyS3HasATaskOfItsOwnForReplaysWhichWritesEachAtOnce() {
    assertThat(buffered(S3).replaySettings()).containsEntry("flush.size", "1");
    assertThat(buffered(SNOWFLAKE).replaySettings()).isEmpty();
    assertThat(buffered(CLICKHOUSE).replaySettings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    S3 + ", false",
    S3 + " behavior.on.null.values=write, false",
    S3 + " behavior.on.null.values=IGNORE, true",
    SNOWFLAKE + ", false",
    SNOWFLAKE + " behavior.on.null.values=ignore, true",
    SNOWFLAKE + " snowflake.metadata.all=false, true",
    CLICKHOUSE + ", false"
  })
  void aTombstoneIsIgnoredIfTheSinkWouldNeverCommitItsOffset(String sink, boolean ignored) {
    SinkRecord order = new SinkRecord("t", 0, null, "k", null, Map.of("id", 1), 0);

    assertThat(buffered(sink).ignores(TOMBSTONE)).isEqualTo(ignored);
    assertThat(buffered(sink).ignores(order)).isFalse();
  }

  @Test
  void onlyS3sReportOfASkippedTombstoneIsHarmless() {
    Throwable skipped = new RuntimeException("Skipping null value record.");
    Throwable noKey = new RuntimeException("Key cannot be null for SinkRecord");

    assertThat(profile(S3).isHarmlessReport(TOMBSTONE, skipped)).isTrue();
    assertThat(profile(S3).isHarmlessReport(TOMBSTONE, noKey)).isFalse();
  }
}
