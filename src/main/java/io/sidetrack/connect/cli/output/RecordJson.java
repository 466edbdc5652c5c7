package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.triage.codec.DisplayedPayload;
import io.sidetrack.connect.triage.codec.KeyOrValueCodec;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;

/** Builds the JSON for one record, as {@code list}, {@code show} and {@code export} print it. */
public final class RecordJson {
  /**
   * The names of the fields that {@link #toFullJson} writes, in the order of the CSV columns. Add
   * any new field at the end.
   */
  public static final List<String> FIELDS =
      List.of(
          "id",
          "topic",
          "partition",
          "offset",
          "state",
          "since",
          "due",
          "overtaken",
          "released",
          "pending",
          "attempts",
          "replays",
          "cause",
          "code",
          "stage",
          "error",
          "letter",
          "dialect",
          "keyFormat",
          "key",
          "timestamp",
          "valueFormat",
          "value",
          "headers",
          "parked",
          "maybeDelivered",
          "edited");

  private RecordJson() {}

  public static ObjectNode idFields(RecordAddress id) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("id", id.toString())
        .put("topic", id.topic())
        .put("partition", id.partition())
        .put("offset", id.offset());
  }

  /** Every field except the value, the headers and the timestamp. */
  public static ObjectNode toBriefJson(StoredRecord stored, RecordCodecs codecs) {
    OpenCase open = stored.openCase() == null ? null : stored.openCase().entry();
    OpenCase.Note note = open == null ? null : open.requests().pending();
    Failure failure = stored.failedRecord().failure();
    ObjectNode json =
        idFields(stored.id())
            .put("state", state(stored))
            .put("parked", stored.openCase() != null && stored.openCase().parked())
            .put("since", HumanFormat.isoTime(stored.setAsideAt()))
            .put("due", open == null ? null : HumanFormat.isoTime(open.due()))
            .put("overtaken", open == null ? null : open.overtaken())
            .put("released", open != null && open.released())
            .put("maybeDelivered", stored.failedRecord().maybeDelivered())
            .put("edited", stored.isEdited())
            .put("pending", note == null ? null : note.action().toString())
            .put("attempts", stored.failedRecord().attempts())
            .put("replays", stored.failedRecord().replays())
            .put("cause", stored.fingerprint())
            .put("code", failure == null ? null : failure.code())
            .put("stage", failure == null ? null : failure.stage())
            .put("error", failure == null ? null : errorText(failure))
            .put("letter", stored.location().toString())
            .put("dialect", stored.parsed().headerFormat().toString());
    return addKeyOrValue(json, codecs.keyCodec(), stored);
  }

  public static ObjectNode toFullJson(StoredRecord stored, RecordCodecs codecs) {
    ObjectNode json =
        toBriefJson(stored, codecs)
            .put("timestamp", HumanFormat.isoTime(stored.record().timestamp()));
    return addKeyOrValue(json, codecs.valueCodec(), stored)
        .set("headers", HeadersJson.write(stored.record().bytes().headers()));
  }

  /** The key, the value and the headers, and where they are stored. */
  static ObjectNode toContentJson(StoredRecord stored, RecordCodecs codecs) {
    ObjectNode json =
        JsonNodeFactory.instance.objectNode().put("letter", stored.location().toString());
    addKeyOrValue(json, codecs.keyCodec(), stored);
    return addKeyOrValue(json, codecs.valueCodec(), stored)
        .set("headers", HeadersJson.write(stored.record().bytes().headers()));
  }

  private static ObjectNode addKeyOrValue(
      ObjectNode json, KeyOrValueCodec part, StoredRecord stored) {
    DisplayedPayload shown = part.decodeForDisplay(stored.record());
    return json.put(
            part.name() + "Format",
            stored.copyStatus() == StoredRecord.CopyStatus.GONE ? "gone" : shown.format())
        .set(part.name(), shown.tree());
  }

  static String state(StoredRecord stored) {
    if (stored.openCase() != null) {
      return stored.openCase().state().toString();
    }
    return stored.copyStatus() == StoredRecord.CopyStatus.OUTDATED ? "outdated" : "no-case";
  }

  /**
   * The root cause's message if the record's headers kept it, and otherwise the error's summary.
   */
  public static String errorText(Failure failure) {
    return failure.rootCause().isEmpty() ? failure.summary() : failure.rootCause();
  }
}
