package io.sidetrack.connect.profile;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * How to run ClickHouse's sink with {@code exactlyOnce}, as the source of its version 1.5.0 shows
 * it.
 *
 * <p>The sink stores a batch's range of offsets before and after it inserts the batch. It refuses a
 * part of a range whose insert has failed, so it gets one record in each {@code put}.
 *
 * <p>The server drops a repeated insert only if it has the same offset. So a record is blamed only
 * if it is certain that nothing was written. After any other error it must come again as it is, and
 * never through the replay topic.
 */
final class ClickHouseBufferedProfile implements BufferedProfile {
  /** What the sink throws for a record below its stored range. It has been past that record. */
  private static final Pattern BELOW_STORED_RANGE =
      Pattern.compile("BEFORE_PROCESSING: ERROR State given |AFTER_PROCESSING: State MISMATCH ");

  /** The message of the exception in which the sink wraps each failure of an insert. */
  private static final Pattern DURING_INSERT =
      Pattern.compile("Topic: \\[[^]]*], Partition: \\[\\d+], MinOffset: ");

  private static final Pattern SERVER_ERROR =
      Pattern.compile("Code: (\\d+)\\. DB::.*", Pattern.DOTALL);

  /** The codes of timeouts, cancellations and failures of memory, disk, network or Keeper. */
  private static final Set<String> CODES_OF_UNKNOWN_OUTCOME =
      Set.of(
          "3", "107", "159", "209", "210", "225", "236", "241", "242", "243", "244", "279", "285",
          "286", "319", "394", "425", "499", "999", "1000", "1001", "1002");

  private static final String RECORD_CONVERSION = "com.clickhouse.kafka.connect.sink.data.";

  @Override
  public boolean hasBeenRun() {
    return false;
  }

  /** A record is in the table when its {@code put} returns. */
  @Override
  public Optional<Duration> commitsWithin() {
    return Optional.of(Duration.ZERO);
  }

  @Override
  public boolean awaitsCommitAfterFailure() {
    return false;
  }

  @Override
  public PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
    ThrownError thrown = ThrownError.of(error);
    if (batch.size() == 1 && thrown.hasMessageStart(BELOW_STORED_RANGE)) {
      return new PutDiagnosis.AlreadyWritten();
    }
    return batch.size() == 1 && wroteNothing(thrown)
        ? new PutDiagnosis.OneRecord(0, true)
        : new PutDiagnosis.NoRecord();
  }

  private static boolean wroteNothing(ThrownError thrown) {
    if (!thrown.hasMessageStart(DURING_INSERT)) {
      // Besides the conversion, this may be the write of the state after a successful insert.
      return thrown.aroseIn(RECORD_CONVERSION);
    }
    return thrown
        .findMessageStart(SERVER_ERROR)
        .map(ClickHouseBufferedProfile::isRefusalOfInsert)
        .orElseGet(
            () -> thrown.chain().stream().allMatch(ClickHouseBufferedProfile::isFromEncoding));
  }

  /** A materialized view can fail after the table itself has taken the row. */
  private static boolean isRefusalOfInsert(MatchResult serverError) {
    return !CODES_OF_UNKNOWN_OUTCOME.contains(serverError.group(1))
        && !serverError.group().contains("while pushing to view");
  }

  /** The sink encodes a row before it sends it, and the client's exceptions have other classes. */
  private static boolean isFromEncoding(Throwable error) {
    return error instanceof DataException
        || (error instanceof RuntimeException
            && error.getClass().getName().matches("java\\.(lang|time)\\..*"));
  }
}
