package io.sidetrack.connect.letter.record;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import org.apache.kafka.common.record.TimestampType;

/**
 * A source record before any converter has seen it.
 *
 * @param origin the record's address in its source topic
 * @param timestamp epoch milliseconds, or {@link #NO_TIMESTAMP}
 */
public record RawRecord(
    RecordAddress origin, long timestamp, TimestampType timestampType, RecordBytes bytes) {
  public static final long NO_TIMESTAMP = -1;

  /**
   * Returns a record with the same origin and timestamp, and a corrected key, value and headers.
   */
  public RawRecord withBytes(RecordBytes corrected) {
    return new RawRecord(origin, timestamp, timestampType, corrected);
  }
}
