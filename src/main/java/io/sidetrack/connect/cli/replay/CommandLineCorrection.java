package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayCorrection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The correction that the options of {@code sidetrack replay} describe. It applies the operator's
 * edits, then the rules of {@code --repair} and {@code --set}, and then the conversion to Avro.
 *
 * @param scope the records that the config of {@code --repair} selects; null if there is none
 */
public record CommandLineCorrection(
    RecordCodecs codecs,
    @Nullable EditedRecords edits,
    @Nullable RepairScope scope,
    RepairRules repairs,
    @Nullable String avroSubject)
    implements ReplayCorrection {

  /** Whether every record is replayed as it is. */
  boolean isEmpty() {
    return edits == null && repairs.isEmpty() && avroSubject == null;
  }

  /**
   * Whether the record is part of the replay. It is not if the operator deleted it from the edited
   * file, or if the reprocessor's config does not select it.
   */
  boolean covers(StoredRecord stored) {
    return (edits == null || edits.covers(stored)) && (scope == null || scope.contains(stored));
  }

  /** How many of the selected records are covered, at most. */
  int countCovered(int selected) {
    if (scope != null) {
      return scope.size();
    }
    return edits == null ? selected : Math.min(selected, edits.size());
  }

  @Override
  public Optional<RecordBytes> apply(StoredRecord stored) {
    RawRecord start = stored.record();
    RecordBytes edited = edits == null ? start.bytes() : edits.apply(stored, codecs);
    if (repairs.isEmpty() && avroSubject == null) {
      return Optional.of(edited);
    }
    return codecs.correct(
        start.withBytes(edited),
        decoded -> repairs.apply(stored.withoutPositionIfUnknown(decoded)),
        avroSubject);
  }

  @Override
  public CorrectionCheck check(StoredRecord stored, RecordBytes corrected) {
    return codecs.check(stored.record(), corrected);
  }
}
