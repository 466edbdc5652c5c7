package io.sidetrack.connect.cli.replay;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.jspecify.annotations.Nullable;

/** What a replay changes: first the hand edits, then {@code --set}, then the turn into Avro. */
public record CommandLineCorrection(
    RecordCodecs codecs,
    @Nullable EditedRecords edits,
    @Nullable RepairRules repairs,
    @Nullable String avroSubject) {

  /** A record that was taken out of the edited file is not replayed. */
  boolean covers(StoredRecord stored) {
    return edits == null || edits.covers(stored);
  }

  /**
   * The bytes to deliver.
   *
   * @throws DataException if the correction cannot be made
   */
  RecordBytes apply(StoredRecord stored) {
    RecordBytes edited = edits == null ? stored.record().bytes() : edits.apply(stored, codecs);
    if (repairs == null && avroSubject == null) {
      return edited;
    }
    RepairRules rules = requireNonNullElse(repairs, RepairRules.NONE);
    return codecs
        .correct(
            stored.record().withBytes(edited),
            decoded -> rules.apply(stored.forCorrection(decoded)),
            avroSubject)
        .orElseThrow();
  }
}
