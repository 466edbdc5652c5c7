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
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A failed record as a tool has read it from a retry topic or a DLQ. Sidetrack or another tool may
 * have written it.
 *
 * @param location the topic, partition and offset that the record was read from
 * @param openCase null for a foreign or archived dead letter, for an outdated copy, and if the case
 *     has closed
 * @param original the bytes that the source delivered, if this copy {@linkplain #isEdited is
 *     edited}. It is null if Kafka no longer holds them, or if the copy was read by a scan of its
 *     topic.
 */
public record StoredRecord(
    RecordAddress location,
    DeadLetterParser.ParsedDeadLetter parsed,
    @Nullable CaseSummary openCase,
    CopyStatus copyStatus,
    @Nullable RecordBytes original) {

  public StoredRecord(
      RecordAddress location,
      DeadLetterParser.ParsedDeadLetter parsed,
      @Nullable CaseSummary openCase,
      CopyStatus copyStatus) {
    this(location, parsed, openCase, copyStatus, null);
  }

  /**
   * The state of one stored copy of a record. A new copy is written each time the record is set
   * aside, and only a {@code CURRENT} copy can be replayed.
   */
  public enum CopyStatus {
    CURRENT,
    /** The record has an open case, which names another copy. */
    OUTDATED,
    /**
     * The bytes were deleted or are damaged. The record is an empty placeholder that has only an
     * id.
     */
    GONE
  }

  /**
   * Parses a record of any DLQ. The result has no case until {@link JournalView#attachCase} finds
   * it.
   *
   * @param originTopic the source topic to assume if the record's headers name none
   * @throws NewerFormatException if a later release wrote the record
   */
  public static StoredRecord of(
      ConsumerRecord<byte[], byte[]> record, @Nullable String originTopic) {
    RecordAddress location = new RecordAddress(record.topic(), record.partition(), record.offset());
    try {
      return new StoredRecord(
          location, DeadLetterParser.parse(record, originTopic), null, CopyStatus.CURRENT);
    } catch (NewerFormatException e) {
      throw e;
    } catch (FormatException damaged) {
      return placeholderForGoneBytes(location, location, null);
    }
  }

  static StoredRecord placeholderForGoneBytes(
      RecordAddress location, RecordAddress id, @Nullable CaseSummary openCase) {
    RawRecord empty =
        new RawRecord(
            id,
            RawRecord.NO_TIMESTAMP,
            TimestampType.NO_TIMESTAMP_TYPE,
            new RecordBytes(null, null, List.of()));
    DeadLetterParser.ParsedDeadLetter parsed =
        new DeadLetterParser.ParsedDeadLetter(
            FailedRecord.of(empty, "", 0), DlqHeaderFormat.SIDETRACK, true, true);
    return new StoredRecord(location, parsed, openCase, CopyStatus.GONE);
  }

  public StoredRecord withCase(@Nullable CaseSummary c, CopyStatus status) {
    return new StoredRecord(location, parsed, c, status, original);
  }

  StoredRecord withOriginal(@Nullable RecordBytes bytes) {
    return new StoredRecord(location, parsed, openCase, copyStatus, bytes);
  }

  StoredRecord asEditOf(RecordAddress at, @Nullable RecordBytes bytes) {
    DeadLetterParser.ParsedDeadLetter marked =
        new DeadLetterParser.ParsedDeadLetter(
            failedRecord().withCorrectedFrom(at),
            parsed.headerFormat(),
            parsed.topicKnown(),
            parsed.originKnown());
    return new StoredRecord(location, marked, openCase, copyStatus, bytes);
  }

  /**
   * Whether this is an intact copy of the record with this id. A dead letter that does not name its
   * origin has its DLQ partition in its id, and a replay may have given it another partition.
   */
  boolean isCopyOf(RecordAddress id) {
    return copyStatus == CopyStatus.CURRENT
        && (parsed.originKnown() ? id().equals(id) : id().offset() == id.offset());
  }

  /** Whether this copy's bytes are an operator's correction. */
  public boolean isEdited() {
    return failedRecord().correctedFrom() != null;
  }

  /**
   * The bytes from before any correction, which are the copy's own if it is not edited.
   *
   * @throws DataException if they have been deleted from Kafka
   */
  public RecordBytes requireOriginal() {
    if (isEdited() && original == null) {
      throw new DataException(
          "Its original at "
              + failedRecord().correctedFrom()
              + " has been deleted, so it cannot be restored");
    }
    return original == null ? record().bytes() : original;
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
   * Returns the decoded record to pass to a correction. If the headers do not say where the record
   * came from, the result's {@code originalKafkaPartition} is null, which marks its source position
   * as unknown. Otherwise an expression would mistake the record's position in the DLQ for its
   * source {@code partition} and {@code offset}.
   */
  public SinkRecord withoutPositionIfUnknown(SinkRecord decoded) {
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

  /**
   * When the case was opened, in epoch milliseconds. For a record with no case, it is the time of
   * the first failure.
   */
  public long setAsideAt() {
    return openCase == null ? failedRecord().firstFailure() : openCase.entry().since();
  }

  /** The fingerprint of the record's last failure; null if the record has only ever waited. */
  public @Nullable String fingerprint() {
    Failure failure = failedRecord().failure();
    if (failure != null) {
      return failure.fingerprint();
    }
    return openCase == null ? null : openCase.entry().fingerprint();
  }

  /**
   * How often the record has been replayed, which is the sum of two counts. Replays into a
   * connector are counted in the headers that Sidetrack adds when it sets a record aside. Replays
   * to a plain topic are counted in a header that is added to the record's own headers.
   */
  public long replayCount() {
    String toTopics = record().bytes().lastHeaderText(HeaderNames.REPLAYS);
    return failedRecord().replays()
        + (toTopics != null && toTopics.matches("\\d{1,18}") ? Long.parseLong(toTopics) : 0);
  }
}
