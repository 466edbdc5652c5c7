package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Failure;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.PartCodec;
import io.sidetrack.connect.triage.Shown;
import java.util.List;

/** A record as {@code list}, {@code show} and {@code export} give it to scripts. */
final class RecordJson {
  /** The fields of {@link #full}, in the order of the CSV columns. New ones go at the end. */
  static final List<String> FIELDS =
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
          "parked");

  private RecordJson() {}

  static ObjectNode origin(Address id) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("id", id.toString())
        .put("topic", id.topic())
        .put("partition", id.partition())
        .put("offset", id.offset());
  }

  /** All but the value, the headers and the timestamp. */
  static ObjectNode brief(Item item, Codecs codecs) {
    OpenCase open = item.openCase() == null ? null : item.openCase().open();
    OpenCase.Note note = open == null ? null : open.note();
    Failure failure = item.letter().failure();
    ObjectNode json =
        origin(item.id())
            .put("state", state(item))
            .put("parked", item.openCase() != null && item.openCase().parked())
            .put("since", Words.time(item.since()))
            .put("due", open == null ? null : Words.time(open.due()))
            .put("overtaken", open == null ? null : open.overtaken())
            .put("released", open != null && open.released())
            .put("pending", note == null ? null : note.action().toString())
            .put("attempts", item.letter().attempts())
            .put("replays", item.letter().replays())
            .put("cause", item.fingerprint())
            .put("code", failure == null ? null : failure.code())
            .put("stage", failure == null ? null : failure.stage())
            .put("error", failure == null ? null : error(failure))
            .put("letter", item.at().toString())
            .put("dialect", item.found().dialect().toString());
    return withPart(json, codecs.key(), item);
  }

  static ObjectNode full(Item item, Codecs codecs) {
    ObjectNode json = brief(item, codecs).put("timestamp", Words.time(item.record().timestamp()));
    return withPart(json, codecs.value(), item)
        .set("headers", HeadersJson.write(item.record().wire().headers()));
  }

  private static ObjectNode withPart(ObjectNode json, PartCodec part, Item item) {
    Shown shown = part.show(item.record());
    return json.put(part.name() + "Format", item.copy() == Item.Copy.GONE ? "gone" : shown.format())
        .set(part.name(), shown.tree());
  }

  static String state(Item item) {
    if (item.openCase() != null) {
      return item.openCase().state().toString();
    }
    return item.copy() == Item.Copy.OUTDATED ? "outdated" : "no-case";
  }

  /** The most telling text that the letter kept. */
  static String error(Failure failure) {
    return failure.rootCause().isEmpty() ? failure.summary() : failure.rootCause();
  }
}
