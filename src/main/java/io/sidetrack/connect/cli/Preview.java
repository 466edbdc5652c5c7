package io.sidetrack.connect.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.triage.Change;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.JsonTrees;
import io.sidetrack.connect.triage.Outcome;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Shows what a command would do, with a diff for each correction. */
final class Preview {
  private final PrintWriter out;
  private final Codecs codecs;
  private final Request.Action action;
  private long toSend;
  private long leftOut;
  private boolean anyRefused;

  Preview(PrintWriter out, Codecs codecs, Request.Action action) {
    this.out = out;
    this.codecs = codecs;
    this.action = action;
  }

  /** Prints the dry run, and returns its exit code. */
  int print(Plan plan, boolean json) {
    Consumer<Step> counter = this::count;
    if (json) {
      JsonArray array = new JsonArray(out);
      plan.forEach(counter.andThen(step -> step.byRecord().forEach(s -> array.add(toJson(s)))));
      array.end();
    } else {
      plan.forEach(counter.andThen(this::printStep));
      out.println(
          "Would %s %s%s. Nothing was sent."
              .formatted(
                  action,
                  toSend == plan.size() ? plan.subject() : Words.count(toSend, "record"),
                  leftOut == 0 ? "" : ", and leave out " + Words.number(leftOut)));
    }
    return anyRefused ? Exit.ATTENTION : Exit.OK;
  }

  private void count(Step step) {
    if (step instanceof Step.Skip skip) {
      leftOut++;
      anyRefused |= skip.result().kind() == Outcome.Kind.REFUSED;
    } else {
      toSend++;
    }
  }

  void printStep(Step step) {
    step.byRecord().forEach(this::printRecord);
  }

  private void printRecord(Step step) {
    if (step instanceof Step.Skip skip) {
      String subject = step.id() == null ? "" : step.id() + ": left out. ";
      out.println(Printable.escapeLine(subject + skip.result().detail()));
      return;
    }
    List<Change> changes = changes(step);
    boolean unchanged = step instanceof Step.Replay && changes.isEmpty();
    out.println(
        Printable.escapeLine(step.id() + ": " + action + (unchanged ? ", no field changed" : "")));
    for (Change change : changes) {
      printDiffLine("-", change.path(), change.before());
      printDiffLine("+", change.path(), change.after());
    }
  }

  private void printDiffLine(String sign, String path, @Nullable String json) {
    if (json != null) {
      out.println("  " + sign + " " + Printable.escapeLine(path + ": " + json));
    }
  }

  private List<Change> changes(Step step) {
    return step instanceof Step.Replay replay
            && !replay.bytes().equals(replay.item().record().bytes())
        ? codecs.diff(replay.item().record(), replay.bytes())
        : List.of();
  }

  private ObjectNode toJson(Step step) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("id", Objects.toString(step.id(), null))
            .put("action", step instanceof Step.Skip ? "none" : action.toString())
            .put("detail", step instanceof Step.Skip skip ? skip.result().detail() : "");
    ArrayNode changes = json.putArray("changes");
    for (Change change : changes(step)) {
      ObjectNode each = changes.addObject().put("path", change.path());
      if (change.before() != null) {
        each.set("before", JsonTrees.read(change.before()));
      }
      if (change.after() != null) {
        each.set("after", JsonTrees.read(change.after()));
      }
    }
    return json;
  }
}
