package io.sidetrack.connect.profile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;

/** Confluent's S3 sink, which commits a record's offset only when it has finished the file. */
final class ConfluentS3Profile implements SinkProfile {
  private static final String CONNECTOR_CLASS = "io.confluent.connect.s3.S3SinkConnector";

  /** The profile for a connector class of the same name in another package, or for its alias. */
  static final SinkProfile NAMESAKE =
      OffsetOwnerProfile.alwaysOwningOffsets(
          "S3Sink",
          "It keeps its own offsets. Several sinks have this name, and Sidetrack knows only how"
              + " Confluent's commits. If it is Confluent's, give its class in full, as "
              + CONNECTOR_CLASS
              + ".");

  @Override
  public String name() {
    return "Confluent S3";
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasConnectorClass(CONNECTOR_CLASS);
  }

  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return true;
  }

  @Override
  public Optional<BufferedProfile> buffered(UnwrappedConfig config) {
    return Optional.of(ConfluentS3BufferedProfile.of(config));
  }

  @Override
  public List<String> wrapNotes(UnwrappedConfig config) {
    List<String> notes = new ArrayList<>();
    notes.add(
        "A retried or replayed record gets an object of its own, whose name has a partition number"
            + " of 1000000 or more. The default partitioner puts that number into the folder's name"
            + " too, so make sure that the bucket's readers look there.");
    if (ConfluentS3BufferedProfile.of(config).commitsWithin().isEmpty()) {
      notes.add(
          "A record can be retried or replayed only once the sink has finished the file with the"
              + " records before it. Without rotate.schedule.interval.ms, that can take long on a"
              + " quiet partition.");
    }
    return notes;
  }

  /** Under {@code behavior.on.null.values=ignore}, the sink reports each tombstone by default. */
  @Override
  public boolean isHarmlessReport(SinkRecord record, Throwable error) {
    return record.value() == null && "Skipping null value record.".equals(error.getMessage());
  }

  @Override
  public Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    return Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
