package io.sidetrack.connect.cli.replay;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.io.InputFile;
import io.sidetrack.connect.cli.output.HeadersJson;
import io.sidetrack.connect.cli.output.RecordJson;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.triage.codec.JsonTrees;
import io.sidetrack.connect.triage.codec.KeyOrValueCodec;
import io.sidetrack.connect.triage.codec.PayloadEdit;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * The records of a file that the user edited: an export given to {@code --from-file}, or the
 * temporary file of {@code --edit}.
 */
public final class EditedRecords {
  private final Map<RecordAddress, List<Edit>> byId = new HashMap<>();
  private int size;

  /**
   * One record of the file. Its JSON is kept as text, which takes far less memory than a tree.
   *
   * @param line the record's line in the file, for error messages
   * @param storedAt where the exported record is stored (the {@code letter} field); null if the
   *     file does not say
   */
  private record Edit(int line, @Nullable RecordAddress storedAt, String json) {}

  private EditedRecords() {}

  /**
   * Reads and checks the whole file, so that a mistake even in its last line stops a replay before
   * anything is sent.
   */
  public static EditedRecords read(Path file) {
    EditedRecords edits = new EditedRecords();
    try {
      InputFile.stream(file, text -> JsonTrees.forEach(text, edits::add));
    } catch (DataException e) {
      throw new BadInputException(file + ": " + e.getMessage(), e);
    }
    return edits;
  }

  private void add(JsonNode record, int line) {
    try {
      if (!record.path("id").isTextual()) {
        throw new IllegalArgumentException(
            "this is not a record with an \"id\". Only a JSON Lines export can be replayed, not CSV.");
      }
      record.fieldNames().forEachRemaining(EditedRecords::checkField);
      if (record.has("headers")) {
        HeadersJson.read(record.path("headers"));
      }
      RecordAddress id = RecordAddress.parse(record.path("id").asText().strip());
      RecordAddress storedAt =
          record.hasNonNull("letter")
              ? RecordAddress.parse(record.path("letter").asText().strip())
              : null;
      List<Edit> edits = byId.computeIfAbsent(id, same -> new ArrayList<>(1));
      for (Edit earlier : edits) {
        if (storedAt == null || earlier.storedAt == null || storedAt.equals(earlier.storedAt)) {
          throw new IllegalArgumentException(
              id + " is also on line " + earlier.line + ". Keep one.");
        }
      }
      ObjectNode editableFields =
          ((ObjectNode) record).retain("key", "keyFormat", "value", "valueFormat", "headers");
      edits.add(new Edit(line, storedAt, editableFields.toString()));
      size++;
    } catch (IllegalArgumentException | DataException e) {
      throw new DataException("line " + line + ": " + e.getMessage(), e);
    }
  }

  /**
   * Refuses an unknown field. Otherwise a correction under a misspelt or misplaced name would be
   * ignored, and the record replayed unchanged.
   */
  private static void checkField(String name) {
    // The records that list --json prints are accepted too, and they have one more field.
    if (!RecordJson.FIELDS.contains(name) && !name.equals("request")) {
      throw new IllegalArgumentException(
          "an export has no field \"%s\". Make corrections within \"key\", \"value\" or \"headers\"."
              .formatted(name));
    }
  }

  public Set<RecordAddress> ids() {
    return byId.keySet();
  }

  int size() {
    return size;
  }

  boolean covers(StoredRecord stored) {
    return findEdit(stored).isPresent();
  }

  /**
   * Finds the edit for a stored record. A DLQ can hold several copies of one id, so an edit
   * normally applies only to the copy that was exported. But if the record has an open case and the
   * file has only one edit with its id, that edit applies wherever the record is stored. The reason
   * is that the record may have failed again since the export, and so been stored at a new
   * position.
   */
  private Optional<Edit> findEdit(StoredRecord stored) {
    List<Edit> edits = byId.getOrDefault(stored.id(), List.of());
    return edits.stream()
        .filter(
            edit ->
                edit.storedAt == null
                    || edit.storedAt.equals(stored.location())
                    || (edits.size() == 1 && stored.openCase() != null))
        .findFirst();
  }

  /**
   * Returns the edited bytes of a record that the file {@linkplain #covers covers}.
   *
   * @throws DataException if the edit cannot be encoded in the record's format
   */
  RecordBytes apply(StoredRecord stored, RecordCodecs codecs) {
    JsonNode edit = JsonTrees.read(findEdit(stored).orElseThrow().json);
    RawRecord record = stored.record();
    return codecs.encodeEdits(
        record,
        editOf(edit, codecs.keyCodec(), record),
        editOf(edit, codecs.valueCodec(), record),
        edit.has("headers") ? HeadersJson.read(edit.path("headers")) : null);
  }

  /**
   * The line's edit of the key or the value; null if it has none. The edit is refused if the part
   * now decodes in a different format than it did when it was exported, because the edited string
   * would then be encoded to different bytes. For example, Avro appears as base64 in an export that
   * was made without its schema registry. The one change of format that a user may make is from
   * bytes to string, to say that the string is not base64.
   */
  private static @Nullable PayloadEdit editOf(
      JsonNode line, KeyOrValueCodec part, RawRecord record) {
    JsonNode data = line.path(part.name());
    JsonNode exportedFormat = line.path(part.name() + "Format");
    if (exportedFormat.isTextual()
        && (data.isTextual() || exportedFormat.asText().equals("gone"))) {
      String currentFormat = part.decodeForDisplay(record).format();
      if (exportedFormat.asText().equals("string") && currentFormat.equals("bytes")) {
        return new PayloadEdit.Text(data.asText());
      } else if (!exportedFormat.asText().equals(currentFormat)) {
        throw new DataException(
            "The file has the %s as %s, and it now reads as %s: export it again"
                .formatted(part.name(), exportedFormat.asText(), currentFormat));
      }
    }
    return data.isMissingNode() ? null : new PayloadEdit.Json(data);
  }
}
