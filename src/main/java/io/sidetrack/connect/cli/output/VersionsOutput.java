package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.io.PrintWriter;
import java.util.List;

/** Shows each edit of a record beside the record's original, as text or as JSON. */
final class VersionsOutput {
  private VersionsOutput() {}

  static void printEdits(PrintWriter out, RecordVersions versions, RecordCodecs codecs) {
    if (versions.edits().isEmpty()) {
      return;
    }
    out.println();
    out.println("Edits (- the original, + the edit)");
    for (RecordVersions.Edit edit : versions.edits()) {
      printLine(
          out,
          "%s  %s  %s"
              .formatted(
                  HumanFormat.isoTime(edit.time()),
                  edit.outcome() == null ? "pending" : HistoryText.nameOf(edit.outcome()),
                  HistoryText.describeAsker(edit.asker())));
      List<FieldChange> changes = versions.diffAgainstOriginal(edit, codecs);
      if (changes == null) {
        printLine(
            out,
            "  Kafka no longer holds " + (edit.record() == null ? "this edit." : "the original."));
      } else if (changes.isEmpty()) {
        printLine(out, "  It restores the original.");
      } else {
        ChangesOutput.printDiff(out, changes);
      }
    }
  }

  private static void printLine(PrintWriter out, String line) {
    out.println("  " + TerminalEscaper.escapeLine(line));
  }

  /** Adds {@code original}, which is null unless there are edits, and {@code edits}. */
  static ObjectNode addTo(ObjectNode json, RecordVersions versions, RecordCodecs codecs) {
    StoredRecord original = versions.edits().isEmpty() ? null : versions.original();
    json.set("original", original == null ? null : RecordJson.toContentJson(original, codecs));
    ArrayNode edits = json.putArray("edits");
    for (RecordVersions.Edit edit : versions.edits()) {
      ObjectNode each =
          edits
              .addObject()
              .put("time", HumanFormat.isoTime(edit.time()))
              .putPOJO("asker", edit.asker())
              .put("outcome", edit.outcome() == null ? null : HistoryText.nameOf(edit.outcome()));
      each.set(
          "record", edit.record() == null ? null : RecordJson.toContentJson(edit.record(), codecs));
      List<FieldChange> changes = versions.diffAgainstOriginal(edit, codecs);
      if (changes != null) {
        ChangesOutput.addTo(each, changes);
      }
    }
    return json;
  }
}
