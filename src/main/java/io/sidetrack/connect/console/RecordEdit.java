package io.sidetrack.connect.console;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.javalin.http.ConflictResponse;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.JsonTrees;
import io.sidetrack.connect.triage.codec.KeyOrValueCodec;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * An edit of the text that {@link RecordView} gave. A part that is null stays byte for byte.
 *
 * @param at where the edited bytes lay, so that an edit never lands on someone else's
 */
record RecordEdit(@Nullable String at, @Nullable String key, @Nullable String value) {
  /**
   * The corrected record, encoded as it came.
   *
   * @throws DataException if the connector could not read it
   */
  RecordBytes applyTo(StoredRecord stored, RecordCodecs codecs) {
    if (stored.copyStatus() != StoredRecord.CopyStatus.CURRENT
        || !stored.location().toString().equals(at)) {
      throw new ConflictResponse("The record has moved on since this page loaded. Load it again.");
    }
    RawRecord record = stored.record();
    return codecs.edit(
        record,
        parseEditedText(key, codecs.key(), record),
        parseEditedText(value, codecs.value(), record));
  }

  private static @Nullable JsonNode parseEditedText(
      @Nullable String text, KeyOrValueCodec codec, RawRecord record) {
    if (text == null) {
      return null;
    }
    return RecordView.KeyOrValueView.isJson(codec.display(record))
        ? JsonTrees.read(text)
        : new TextNode(text);
  }
}
