package io.sidetrack.connect.cli;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.transforms.Repairs;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import org.jspecify.annotations.Nullable;

/** What a replay changes: first the hand edits, then {@code --set}, then the turn into Avro. */
record Correction(
    Codecs codecs, @Nullable Edits edits, @Nullable Repairs repairs, @Nullable String avroSubject) {

  /** A record that was taken out of the edited file is not replayed. */
  boolean covers(Item stored) {
    return edits == null || edits.covers(stored);
  }

  /**
   * The bytes to deliver.
   *
   * @throws DataException if the correction cannot be made
   */
  Wire apply(Item stored) {
    Wire edited = edits == null ? stored.record().bytes() : edits.apply(stored, codecs);
    if (repairs == null && avroSubject == null) {
      return edited;
    }
    Repairs rules = requireNonNullElse(repairs, Repairs.NONE);
    return codecs
        .correct(
            stored.record().withBytes(edited),
            decoded -> rules.apply(stored.forCorrection(decoded)),
            avroSubject)
        .orElseThrow();
  }
}
