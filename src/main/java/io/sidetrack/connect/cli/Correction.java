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
  boolean covers(Item item) {
    return edits == null || edits.covers(item);
  }

  /**
   * The bytes to deliver.
   *
   * @throws DataException if the correction cannot be made
   */
  Wire apply(Item item) {
    Wire edited = edits == null ? item.record().wire() : edits.apply(item, codecs);
    if (repairs == null && avroSubject == null) {
      return edited;
    }
    Repairs rules = requireNonNullElse(repairs, Repairs.NONE);
    return codecs
        .correct(
            item.record().with(edited),
            decoded -> rules.apply(item.forCorrection(decoded)),
            avroSubject)
        .orElseThrow();
  }
}
