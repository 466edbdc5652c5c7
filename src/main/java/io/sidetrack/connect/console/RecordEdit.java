package io.sidetrack.connect.console;

import io.javalin.http.ConflictResponse;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.PayloadEdit;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.StartingPoint;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The user's edit of the text that {@link EditorView} showed. A key or value that is null here was
 * not edited, and keeps its exact bytes.
 *
 * @param at where the record was stored when the page loaded. The edit is refused if the record has
 *     moved since, because its bytes may then be another user's correction.
 * @param keyIsText whether the key is text, although it was shown as base64 and may look like it
 * @param valueIsText the same for the value
 * @param restore whether the edit starts from the original of a record that is itself an edit
 */
record RecordEdit(
    @Nullable String at,
    @Nullable String key,
    @Nullable String value,
    boolean keyIsText,
    boolean valueIsText,
    boolean restore) {

  /**
   * The bytes to replay, and what the operator must be told first.
   *
   * @param delete whether the edit makes the record a delete, which needs its own confirmation
   * @param unchecked why it is not known whether the connector can read the bytes; null if it can
   */
  record Checked(RecordBytes bytes, boolean delete, @Nullable String unchecked) {}

  /**
   * Encodes the edit in the record's original format, and checks the result.
   *
   * @throws DataException if the connector could not read the corrected record
   */
  Checked check(StoredRecord stored, DlqAdmin dlqAdmin) {
    if (stored.copyStatus() != StoredRecord.CopyStatus.CURRENT
        || !stored.location().toString().equals(at)) {
      throw new ConflictResponse("The record has moved on since this page loaded. Load it again.");
    }
    RecordCodecs codecs = dlqAdmin.codecs();
    StartingPoint start = StartingPoint.of(restore);
    RecordBytes bytes =
        codecs.encodeEdits(
            start.recordOf(stored).record(),
            editOf(key, keyIsText),
            editOf(value, valueIsText),
            null);
    CorrectionCheck check = start.check(stored, bytes, codecs);
    return new Checked(bytes, check.delete(), check.unchecked());
  }

  private static @Nullable PayloadEdit editOf(@Nullable String typed, boolean isText) {
    if (typed == null) {
      return null;
    }
    return isText ? new PayloadEdit.Text(typed) : new PayloadEdit.Typed(typed);
  }
}
