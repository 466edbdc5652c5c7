package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.FormatException;
import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.NewerFormatException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DeadLetterParser;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A letter as it was read from a topic, whoever wrote it.
 *
 * @param location where it lies
 * @param openCase null for a foreign or archived letter, and for one whose case has closed
 */
public record StoredRecord(
    RecordAddress location,
    DeadLetterParser.ParsedDeadLetter parsed,
    @Nullable CaseSummary openCase,
    CopyStatus copyStatus) {

  /** What this copy of the record is worth. */
  public enum CopyStatus {
    CURRENT,
    /** The record has an open case, whose bytes lie elsewhere. */
    OUTDATED,
    /** The bytes were deleted or are damaged. The letter is empty but for its origin. */
    GONE
  }

  /**
   * Reads a record of any DLQ. {@link JournalView#attachCase} finds its case.
   *
   * @param originTopic for letters that name none
   * @throws NewerFormatException if a later release wrote it
   */
  public static StoredRecord of(
      ConsumerRecord<byte[], byte[]> record, @Nullable String originTopic) {
    RecordAddress at = new RecordAddress(record.topic(), record.partition(), record.offset());
    try {
      return new StoredRecord(
          at, DeadLetterParser.parse(record, originTopic), null, CopyStatus.CURRENT);
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException damaged) {
      return gone(at, at, null);
    }
  }

  static StoredRecord gone(RecordAddress at, RecordAddress id, @Nullable CaseSummary openCase) {
    RawRecord empty =
        new RawRecord(
            id,
            RawRecord.NO_TIMESTAMP,
            TimestampType.NO_TIMESTAMP_TYPE,
            new RecordBytes(null, null, List.of()));
    DeadLetterParser.ParsedDeadLetter found =
        new DeadLetterParser.ParsedDeadLetter(
            FailedRecord.of(empty, "", 0), DlqHeaderFormat.SIDETRACK, true, true);
    return new StoredRecord(at, found, openCase, CopyStatus.GONE);
  }

  public RecordAddress id() {
    return failedRecord().origin();
  }

  public FailedRecord failedRecord() {
    return parsed.failedRecord();
  }

  public RawRecord record() {
    return failedRecord().record();
  }

  /**
   * The decoded record as a correction should see it. If the letter does not say where it came
   * from, the record has no original partition, so that no expression takes the letter's own place
   * in the DLQ for {@code partition} and {@code offset}.
   */
  public SinkRecord forCorrection(SinkRecord decoded) {
    if (parsed.originKnown()) {
      return decoded;
    }
    return new SinkRecord(
        decoded.topic(),
        decoded.kafkaPartition(),
        decoded.keySchema(),
        decoded.key(),
        decoded.valueSchema(),
        decoded.value(),
        decoded.kafkaOffset(),
        decoded.timestamp(),
        decoded.timestampType(),
        decoded.headers(),
        decoded.originalTopic(),
        null,
        decoded.originalKafkaOffset());
  }

  /** When it was set aside, in epoch milliseconds. */
  public long since() {
    return openCase == null ? failedRecord().firstFailure() : openCase.entry().since();
  }

  /** Of its last failure; null if it has only ever waited. */
  public @Nullable String fingerprint() {
    Failure failure = failedRecord().failure();
    if (failure != null) {
      return failure.fingerprint();
    }
    return openCase == null ? null : openCase.entry().fingerprint();
  }

  /**
   * How often the record has been replayed. Sidetrack's own headers count the replays into a
   * connector. A replay to a plain topic is counted in a header that travels with the record's
   * original headers.
   */
  public long replayCount() {
    String toTopics = record().bytes().lastHeaderText(HeaderNames.REPLAYS);
    return failedRecord().replays()
        + (toTopics != null && toTopics.matches("\\d{1,18}") ? Long.parseLong(toTopics) : 0);
  }
}
