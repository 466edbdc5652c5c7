package io.sidetrack.connect.triage.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.Optional;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;

/** Gives the bytes to replay for a failed record. Each front end has its own kind of correction. */
@FunctionalInterface
public interface ReplayCorrection {
  /**
   * Returns the bytes to replay, or nothing if a transform dropped the record.
   *
   * @throws DataException if the correction cannot be applied to this record
   * @throws RetriableException if the schema registry is unreachable
   */
  Optional<RecordBytes> apply(StoredRecord stored);

  /**
   * Checks the bytes that {@link #apply} gave, with {@link RecordCodecs#check}. The default is for
   * bytes that were checked when they were made, as the console's are.
   *
   * @throws DataException if the connector could not read them
   */
  default CorrectionCheck check(StoredRecord stored, RecordBytes corrected) {
    return CorrectionCheck.NO_WARNINGS;
  }
}
