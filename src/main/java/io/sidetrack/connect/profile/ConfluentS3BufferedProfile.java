package io.sidetrack.connect.profile;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How to run Confluent's S3 sink. Its {@code put} first queues the records, and then writes the
 * queues of all its partitions. It reports most bad records, and goes on.
 *
 * @param rotationMillis the interval at which the sink finishes its files by the clock, if positive
 */
record ConfluentS3BufferedProfile(long rotationMillis, boolean ignoresTombstones)
    implements BufferedProfile {
  private static final Pattern TOMBSTONE_REFUSED =
      Pattern.compile("Null valued records are not writeable");

  static ConfluentS3BufferedProfile of(UnwrappedConfig config) {
    return new ConfluentS3BufferedProfile(
        config.number("rotate.schedule.interval.ms").orElse(-1),
        config.isAnyOf("behavior.on.null.values", "ignore"));
  }

  @Override
  public boolean hasBeenRun() {
    return true;
  }

  @Override
  public boolean takesBatches() {
    return true;
  }

  /** The sink's other rotations, by size and by the records' time, all wait for a later record. */
  @Override
  public Optional<Duration> commitsWithin() {
    return rotationMillis > 0 ? Optional.of(Duration.ofMillis(rotationMillis)) : Optional.empty();
  }

  /** Files are often rotated hourly, so each bad record would stop its partition for that long. */
  @Override
  public boolean awaitsCommitAfterFailure() {
    return false;
  }

  @Override
  public PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
    ThrownError thrown = ThrownError.of(error);
    if (thrown.hasMessageStart(TOMBSTONE_REFUSED)) {
      // The sink throws this while it queues the batch, before it has written anything.
      for (int i = 0; i < batch.size(); i++) {
        if (batch.get(i).value() == null) {
          return new PutDiagnosis.OneRecord(i, true);
        }
      }
    }
    // The store gets whole parts of files, and does not read them.
    return thrown.hasClassNamed("SdkException")
        ? new PutDiagnosis.NoRecord()
        : new PutDiagnosis.AnyRecord();
  }

  @Override
  public boolean ignores(SinkRecord record) {
    return ignoresTombstones && record.value() == null;
  }

  /**
   * Each replayed record is written at once, to an object that is named by its offset in the replay
   * topic. If it comes again after a crash, it may overwrite that object, which holds nothing else.
   */
  @Override
  public Map<String, String> replaySettings() {
    return Map.of("flush.size", "1", "enable.conditional.writes", "false");
  }
}
