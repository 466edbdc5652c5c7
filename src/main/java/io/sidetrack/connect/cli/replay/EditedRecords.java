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

/** Records as a person edited them: an export, or the file of {@code --edit}. */
public final class EditedRecords {
  private final Map<RecordAddress, List<Edit>> byId = new HashMap<>();
  private int size;

  /** The JSON is kept as text, which takes a fraction of a tree's memory. */
  private record Edit(int line, @Nullable RecordAddress storedAt, String json) {}

  private EditedRecords() {}

  /** Reads the whole file, so that a fault in its last line stops a replay before it begins. */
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

  /** A misspelt or misplaced field would otherwise be replayed uncorrected. */
  private static void checkField(String name) {
    if (!RecordJson.FIELDS.contains(name)) {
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

  /** An open case takes its edit even if it has failed again since the export. */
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
   * The edited bytes of a record that is {@linkplain #covers covered}.
   *
   * @throws DataException if the edit does not fit
   */
  public RecordBytes apply(StoredRecord stored, RecordCodecs codecs) {
    JsonNode edit = JsonTrees.read(findEdit(stored).orElseThrow().json);
    RawRecord record = stored.record();
    checkFormat(edit, codecs.key(), record);
    checkFormat(edit, codecs.value(), record);
    RecordBytes recordBytes = codecs.edit(record, edit.get("key"), edit.get("value"));
    return edit.has("headers")
        ? new RecordBytes(
            recordBytes.key(), recordBytes.value(), HeadersJson.read(edit.path("headers")))
        : recordBytes;
  }

  /**
   * A string means another thing in another format: Avro exported without its registry is base64.
   */
  private static void checkFormat(JsonNode edit, KeyOrValueCodec part, RawRecord record) {
    JsonNode data = edit.path(part.name());
    JsonNode exportedFormat = edit.path(part.name() + "Format");
    if (!exportedFormat.isTextual()
        || !(data.isTextual() || exportedFormat.asText().equals("gone"))) {
      return;
    }
    String currentFormat = part.display(record).format();
    if (!exportedFormat.asText().equals(currentFormat)) {
      throw new DataException(
          "The file has the %s as %s, and it now reads as %s: export it again"
              .formatted(part.name(), exportedFormat.asText(), currentFormat));
    }
  }
}
