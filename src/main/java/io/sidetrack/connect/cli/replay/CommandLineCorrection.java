package io.sidetrack.connect.cli.replay;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayCorrection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The correction that the options of {@code sidetrack replay} describe. It applies the operator's
 * edits, then the {@code --set} rules, and then the conversion to Avro.
 */
public record CommandLineCorrection(
    RecordCodecs codecs,
    @Nullable EditedRecords edits,
    @Nullable RepairRules repairs,
    @Nullable String avroSubject)
    implements ReplayCorrection {

  /**
   * Whether the record is part of the replay. A record that the operator deleted from the edited
   * file is not.
   */
  boolean covers(StoredRecord stored) {
    return edits == null || edits.covers(stored);
  }

  @Override
  public Optional<RecordBytes> apply(StoredRecord stored) {
    RecordBytes edited = edits == null ? stored.record().bytes() : edits.apply(stored, codecs);
    if (repairs == null && avroSubject == null) {
      return Optional.of(edited);
    }
    RepairRules rules = requireNonNullElse(repairs, RepairRules.NONE);
    return codecs.correct(
        stored.record().withBytes(edited),
        decoded -> rules.apply(stored.withoutPositionIfUnknown(decoded)),
        avroSubject);
  }

  @Override
  public CorrectionCheck check(StoredRecord stored, RecordBytes corrected) {
    return codecs.check(stored.record(), corrected);
  }
}
