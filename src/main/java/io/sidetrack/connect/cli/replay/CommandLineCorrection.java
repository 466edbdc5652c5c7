package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayCorrection;
import io.sidetrack.connect.triage.replay.StartingPoint;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The correction that the options of {@code sidetrack replay} describe. To its starting point it
 * applies the operator's edits, then the rules of {@code --repair} and {@code --set}, and then the
 * conversion to Avro.
 *
 * @param scope the records that the config of {@code --repair} selects; null if there is none
 */
public record CommandLineCorrection(
    RecordCodecs codecs,
    StartingPoint start,
    @Nullable EditedRecords edits,
    @Nullable RepairScope scope,
    RepairRules repairs,
    @Nullable String avroSubject)
    implements ReplayCorrection {

  /** Whether every record is replayed as it is. */
  boolean isEmpty() {
    return start == StartingPoint.PRESENT
        && edits == null
        && repairs.isEmpty()
        && avroSubject == null;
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
    StoredRecord base = start.recordOf(stored);
    RecordBytes edited = edits == null ? base.record().bytes() : edits.apply(base, codecs);
    if (repairs.isEmpty() && avroSubject == null) {
      return Optional.of(edited);
    }
    return codecs.correct(
        base.record().withBytes(edited),
        decoded -> repairs.apply(stored.withoutPositionIfUnknown(decoded)),
        avroSubject);
  }

  @Override
  public CorrectionCheck check(StoredRecord stored, RecordBytes corrected) {
    return start.check(stored, corrected, codecs);
  }
}
