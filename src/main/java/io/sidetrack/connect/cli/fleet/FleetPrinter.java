package io.sidetrack.connect.cli.fleet;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.sidetrack.connect.cli.io.TerminalEscaper;
import io.sidetrack.connect.cli.output.JsonOutput;
import io.sidetrack.connect.cli.output.TextTable;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Prints the plan and the closing table of {@code wrap} and {@code unwrap}. The last table is the
 * command's result, and goes to standard output. All that comes before it goes to standard error.
 */
public final class FleetPrinter {
  /** A longer detail would wrap on a terminal, so it is printed before the table. */
  private static final int MAX_DETAIL_IN_TABLE = 64;

  private final PrintWriter out;
  private final PrintWriter err;
  private final boolean json;

  /** One connector in the JSON output. */
  private record Row(
      String connector,
      String state,
      String result,
      @Nullable String topicPrefix,
      String detail,
      List<String> notes) {}

  public FleetPrinter(PrintWriter out, PrintWriter err, boolean json) {
    this.out = out;
    this.err = err;
    this.json = json;
  }

  /** Says how one connector's change ended, while the others are still to come. */
  void printProgress(ConnectorResult result, Direction direction) {
    note(
        "%s: %s. %s"
            .formatted(
                result.plan().name(),
                forPeople(result.outcome().label(direction)),
                result.detail()));
  }

  private static String forPeople(String label) {
    return label.replace('-', ' ');
  }

  void note(String text) {
    out.flush();
    err.println(TerminalEscaper.escapeLine(text));
  }

  /** Explains each choice once, under the names of all the connectors that it was made for. */
  void printNotes(List<ConnectorPlan> plans) {
    ListMultimap<String, String> namesByNote = LinkedListMultimap.create();
    for (ConnectorPlan plan : plans) {
      plan.change().notes().forEach(note -> namesByNote.put(note, plan.name()));
    }
    Map<List<String>, List<String>> notesByNames =
        namesByNote.keySet().stream()
            .sorted(Comparator.comparing(note -> -namesByNote.get(note).size()))
            .collect(groupingBy(namesByNote::get, LinkedHashMap::new, toList()));
    notesByNames.forEach((names, notes) -> printSection(err, String.join(", ", names), notes));
  }

  private static void printSection(PrintWriter to, String heading, List<String> lines) {
    to.println(TerminalEscaper.escapeLine(heading) + ':');
    lines.forEach(line -> to.println("  " + TerminalEscaper.escapeLine(line)));
    to.println();
  }

  /** Prints the plan for the user to confirm. */
  void printPreview(List<ConnectorResult> results, Direction direction) {
    printTable(err, rows(results, direction));
  }

  void printResult(List<ConnectorResult> results, Direction direction) {
    List<Row> rows = rows(results, direction);
    if (json) {
      out.println(JsonOutput.toPrettyJson(rows));
    } else {
      printTable(out, rows);
    }
    out.flush();
  }

  private static List<Row> rows(List<ConnectorResult> results, Direction direction) {
    return results.stream()
        .map(
            result ->
                new Row(
                    result.plan().name(),
                    result.plan().connector().state().toString(),
                    result.outcome().label(direction),
                    topicPrefixOf(result.plan()),
                    result.detail(),
                    result.plan().change().notes()))
        .toList();
  }

  private static @Nullable String topicPrefixOf(ConnectorPlan plan) {
    return plan.wrappedConfig()
        .map(config -> config.getOrDefault(ConnectorKeys.TOPIC_PREFIX, plan.name()).strip())
        .orElse(null);
  }

  private static void printTable(PrintWriter to, List<Row> rows) {
    TextTable table = new TextTable().addRow("CONNECTOR", "WAS", "RESULT", "TOPICS", "DETAIL");
    for (Row row : rows) {
      boolean fits = row.detail.length() <= MAX_DETAIL_IN_TABLE;
      if (!fits) {
        printSection(to, row.connector, List.of(row.detail));
      }
      table.addRow(
          row.connector,
          row.state,
          forPeople(row.result),
          row.topicPrefix == null ? "-" : row.topicPrefix + "-*",
          fits ? row.detail : "See above.");
    }
    table.print(to, "");
    Map<String, Long> counts =
        rows.stream().collect(groupingBy(Row::result, TreeMap::new, counting()));
    to.println();
    to.println(
        counts.entrySet().stream()
            .map(count -> forPeople(count.getKey()) + ": " + count.getValue())
            .collect(joining(", ", "In all, ", ".")));
  }
}
