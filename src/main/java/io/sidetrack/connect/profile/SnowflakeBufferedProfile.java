package io.sidetrack.connect.profile;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How to run Snowflake's sink, as the source of its version 4.1.0 shows it.
 *
 * <p>It gets one record in each {@code put}, because its errors do not say which record failed. It
 * has no second task, for a scout or for replays, because tasks with the same id share a client
 * that either would close.
 *
 * @param addsMetadata whether each row gets a metadata column, so that no row is empty
 */
record SnowflakeBufferedProfile(boolean ignoresTombstones, boolean addsMetadata)
    implements BufferedProfile {
  /** The client sends its rows within seconds, with no call from the task. */
  private static final Duration FLUSH_ALLOWANCE = Duration.ofMinutes(1);

  private static final Pattern FAILED_VALIDATION =
      Pattern.compile("Error inserting Records using Streaming API with msg:");
  private static final Pattern REFUSED_BY_SERVER =
      Pattern.compile("\\[SF_KAFKA_CONNECTOR] Exception: [^\\n]*\\nError Code: 5030\\b");
  private static final List<String> PACKAGES_THAT_PREPARE_ROWS =
      List.of(
          "com.snowflake.kafka.connector.records.",
          "com.snowflake.kafka.connector.internal.validation.",
          "com.snowflake.kafka.connector.internal.schemaevolution.");

  static SnowflakeBufferedProfile of(UnwrappedConfig config) {
    return new SnowflakeBufferedProfile(
        config.isAnyOf("behavior.on.null.values", "ignore"),
        config.isAnyOf("snowflake.metadata.all", "", "true"));
  }

  @Override
  public boolean hasBeenRun() {
    return false;
  }

  @Override
  public Optional<Duration> commitsWithin() {
    return Optional.of(FLUSH_ALLOWANCE);
  }

  @Override
  public PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
    ThrownError thrown = ThrownError.of(error);
    if (thrown.hasMessageStart(REFUSED_BY_SERVER)) {
      return new PutDiagnosis.Fatal(
          "Snowflake has refused rows that passed the sink's own validation. The sink does not say"
              + " which, so they are not in the DLQ, and its offset is already past them. Recover"
              + " them from the table's error table, and then restart the task.");
    }
    boolean refusedRecord =
        thrown.hasMessageStart(FAILED_VALIDATION)
            || PACKAGES_THAT_PREPARE_ROWS.stream().anyMatch(thrown::aroseIn);
    // No throw is harmless. A put that throws forgets the rewinds that it was about to ask for,
    // such as that of another partition whose channel has just lost its buffer.
    return refusedRecord && batch.size() == 1
        ? new PutDiagnosis.OneRecord(0, false)
        : new PutDiagnosis.NoRecord();
  }

  /** The sink sends no row that has no columns, so its token never reaches such a record. */
  @Override
  public boolean ignores(SinkRecord record) {
    return record.value() == null
        ? ignoresTombstones || !addsMetadata
        : !addsMetadata && record.value() instanceof Map<?, ?> columns && columns.isEmpty();
  }
}
