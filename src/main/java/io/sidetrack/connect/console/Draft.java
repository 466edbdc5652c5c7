package io.sidetrack.connect.console;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.javalin.http.ConflictResponse;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.JsonTrees;
import io.sidetrack.connect.triage.PartCodec;
import org.jspecify.annotations.Nullable;

/**
 * An edit of the text that {@link Contents} gave. A part that is null stays byte for byte.
 *
 * @param at where the edited bytes lay, so that an edit never lands on someone else's
 */
record Draft(@Nullable String at, @Nullable String key, @Nullable String value) {
  /**
   * The corrected record, encoded as it came.
   *
   * @throws DataException if the connector could not read it
   */
  Wire applyTo(Item stored, Codecs codecs) {
    if (stored.copyStatus() != Item.Copy.CURRENT || !stored.location().toString().equals(at)) {
      throw new ConflictResponse("The record has moved on since this page loaded. Load it again.");
    }
    RawRecord record = stored.record();
    return codecs.edit(
        record,
        parseEditedText(key, codecs.key(), record),
        parseEditedText(value, codecs.value(), record));
  }

  private static @Nullable JsonNode parseEditedText(
      @Nullable String text, PartCodec codec, RawRecord record) {
    if (text == null) {
      return null;
    }
    return Contents.Part.isJson(codec.display(record)) ? JsonTrees.read(text) : new TextNode(text);
  }
}
