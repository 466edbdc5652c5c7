package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DeadLetterParser.ParsedDeadLetter;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.apache.kafka.connect.errors.DataException;

/** The bytes that an operator's correction starts from. They differ once an edit has failed. */
public enum StartingPoint {
  PRESENT,
  ORIGINAL;

  public static StartingPoint of(boolean restore) {
    return restore ? ORIGINAL : PRESENT;
  }

  /**
   * The record with these bytes in place of its own. It is for reading and correcting only: a
   * request must be built from the record as it is stored.
   *
   * @throws DataException if the original has been deleted from Kafka
   */
  public StoredRecord recordOf(StoredRecord stored) {
    if (!replacesBytesOf(stored)) {
      return stored;
    }
    FailedRecord edited = stored.failedRecord();
    FailedRecord original =
        new FailedRecord(
            edited.record().withBytes(stored.requireOriginal()),
            edited.connector(),
            edited.task(),
            edited.attempts(),
            edited.replays(),
            edited.firstFailure(),
            edited.due(),
            edited.failure(),
            edited.requester(),
            edited.maybeDelivered());
    ParsedDeadLetter parsed = stored.parsed();
    return new StoredRecord(
        stored.location(),
        new ParsedDeadLetter(
            original, parsed.headerFormat(), parsed.topicKnown(), parsed.originKnown()),
        stored.openCase(),
        stored.copyStatus());
  }

  /**
   * Checks a correction that began here.
   *
   * @throws DataException if the connector could not read it
   */
  public CorrectionCheck check(StoredRecord stored, RecordBytes corrected, RecordCodecs codecs) {
    CorrectionCheck check =
        replacesBytesOf(stored)
            ? codecs.checkRestored(stored.record(), stored.requireOriginal(), corrected)
            : codecs.check(stored.record(), corrected);
    // The edit that closed a case may have written a row, which a restored tombstone would delete.
    boolean restoresClosedDelete =
        this == ORIGINAL
            && stored.openCase() == null
            && codecs.isDelete(stored.record().withBytes(corrected));
    return restoresClosedDelete ? new CorrectionCheck(true, check.unchecked()) : check;
  }

  private boolean replacesBytesOf(StoredRecord stored) {
    return this == ORIGINAL && stored.isEdited();
  }
}
