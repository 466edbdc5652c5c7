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
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The user's edit of the text that {@link RecordView} showed. A key or value that is null here was
 * not edited, and keeps its exact bytes.
 *
 * @param at where the record was stored when the page loaded. The edit is refused if the record has
 *     moved since, because its bytes may then be another user's correction.
 */
record RecordEdit(@Nullable String at, @Nullable String key, @Nullable String value) {
  /**
   * Returns the corrected bytes, encoded in the record's original format.
   *
   * @throws DataException if the connector could not read the corrected record
   */
  RecordBytes applyTo(StoredRecord stored, RecordCodecs codecs) {
    if (stored.copyStatus() != StoredRecord.CopyStatus.CURRENT
        || !stored.location().toString().equals(at)) {
      throw new ConflictResponse("The record has moved on since this page loaded. Load it again.");
    }
    RawRecord record = stored.record();
    return codecs.encodeEdits(
        record,
        parseEditedText(key, codecs.keyCodec(), record),
        parseEditedText(value, codecs.valueCodec(), record));
  }

  private static @Nullable JsonNode parseEditedText(
      @Nullable String text, KeyOrValueCodec codec, RawRecord record) {
    if (text == null) {
      return null;
    }
    return RecordView.KeyOrValueView.isJson(codec.decodeForDisplay(record))
        ? JsonTrees.read(text)
        : new TextNode(text);
  }
}
