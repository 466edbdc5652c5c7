package io.sidetrack.connect.profile;

import io.sidetrack.connect.util.StackFrames;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How Apache Iceberg's sink writes and commits.
 *
 * <p>Its {@code put} converts and writes each record, and then reads the control topic. If the
 * coordinator has asked for a commit there, the task closes its files, and commits their names and
 * its offsets in one Kafka transaction. The coordinator later adds those files to the table.
 */
record IcebergBufferedProfile(UnwrappedConfig config) implements BufferedProfile {
  static final String CONNECT_GROUP = "iceberg.connect.group-id";

  private static final String TRANSACTIONAL_SUFFIX = "iceberg.coordinator.transactional.suffix";
  private static final String COMMITTER = "org.apache.iceberg.connect.channel.CommitterImpl";
  private static final String CONVERTER = "org.apache.iceberg.connect.data.RecordConverter";
  private static final String WRITE_FAILED = "An error occurred converting record, topic: ";

  /** The consumer group that the sink takes for the connector's. */
  static String connectGroup(UnwrappedConfig config) {
    String group = config.value(CONNECT_GROUP);
    return group.isEmpty() ? "connect-" + config.value("name") : group;
  }

  @Override
  public boolean hasBeenRun() {
    return true;
  }

  @Override
  public boolean commitsToGroup() {
    return true;
  }

  @Override
  public boolean takesBatches() {
    return true;
  }

  @Override
  public Optional<Duration> commitsWithin() {
    return Optional.of(
        millis("iceberg.control.commit.interval-ms", 300_000)
            .plus(millis("iceberg.control.commit.timeout-ms", 30_000)));
  }

  private Duration millis(String key, long sinksDefault) {
    return Duration.ofMillis(config.number(key).orElse(sinksDefault));
  }

  @Override
  public Optional<ControlGroup> controlGroup() {
    String topic = config.value("iceberg.control.topic");
    return Optional.of(
        new ControlGroup(
            connectGroup(config) + "-coord", topic.isEmpty() ? "control-iceberg" : topic));
  }

  /**
   * A scout cannot commit, because the sink asks its context for the assignment before it sends
   * anything. It needs only a transactional id of its own, or its producer would fence the task's.
   */
  @Override
  public Optional<Map<String, String>> scoutSettings(Map<String, String> taskConfig) {
    return Optional.of(
        Map.of(TRANSACTIONAL_SUFFIX, taskConfig.getOrDefault(TRANSACTIONAL_SUFFIX, "") + "-scout"));
  }

  @Override
  public PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
    String message = error.getMessage();
    if (message != null && message.startsWith(WRITE_FAILED)) {
      int[] named =
          IntStream.range(0, batch.size()).filter(i -> names(message, batch.get(i))).toArray();
      return named.length == 1
          ? new PutDiagnosis.OneRecord(named[0], failedBeforeAnyWrite(error))
          : new PutDiagnosis.AnyRecord();
    }
    return isFromControlChannel(error) ? new PutDiagnosis.NoRecord() : new PutDiagnosis.AnyRecord();
  }

  private static boolean names(String message, SinkRecord record) {
    return message.endsWith(", offset: " + record.kafkaOffset())
        && message.startsWith(
            WRITE_FAILED + record.topic() + ", partition, " + record.kafkaPartition() + ",");
  }

  /**
   * A failure inside the file writer leaves some columns one value longer than others, and later
   * rows then take their neighbours' values. So only a stack trace that shows the converter counts.
   * The JVM leaves out the stack trace of an exception that it throws often.
   */
  private boolean failedBeforeAnyWrite(Throwable error) {
    Throwable cause = error.getCause();
    return cause != null && StackFrames.hasCall(cause, CONVERTER, "convert") && !mayWriteTwice();
  }

  /** Whether one record can go to several tables, so that an earlier one may already have it. */
  private boolean mayWriteTwice() {
    return Arrays.stream(config.value("iceberg.tables").split(","))
            .filter(table -> !table.isBlank())
            .count()
        > 1;
  }

  /**
   * The sink uses Kafka's clients only for its control topic. Their exceptions may have been made
   * on another thread, whose stack trace does not show the sink.
   */
  private static boolean isFromControlChannel(Throwable error) {
    String type = error.getClass().getName();
    return type.startsWith("org.apache.kafka.common.errors.")
        || type.startsWith("org.apache.kafka.clients.")
        || StackFrames.hasCall(error, COMMITTER, "processControlEvents")
        || StackFrames.hasCall(error, COMMITTER, "startWorker");
  }
}
