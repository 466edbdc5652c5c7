package io.sidetrack.connect.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows the fields that a correction changes, as a diff or as JSON. */
public final class ChangesOutput {
  private ChangesOutput() {}

  public static void printDiff(PrintWriter out, List<FieldChange> changes) {
    for (FieldChange change : changes) {
      printLine(out, "-", change.path(), change.before());
      printLine(out, "+", change.path(), change.after());
    }
  }

  private static void printLine(PrintWriter out, String sign, String path, @Nullable String json) {
    if (json != null) {
      out.println("  " + sign + " " + TerminalEscaper.escapeLine(path + ": " + json));
    }
  }

  /** Adds the array {@code changes} to the object. */
  public static void addTo(ObjectNode json, List<FieldChange> changes) {
    ArrayNode array = json.putArray("changes");
    for (FieldChange change : changes) {
      ObjectNode each = array.addObject().put("path", change.path());
      if (change.before() != null) {
        each.set("before", JsonTrees.read(change.before()));
      }
      if (change.after() != null) {
        each.set("after", JsonTrees.read(change.after()));
      }
    }
  }
}
