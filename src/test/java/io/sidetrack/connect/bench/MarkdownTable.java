package io.sidetrack.connect.bench;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;

/** A Markdown table under a heading. */
final class MarkdownTable {
  private final StringBuilder text = new StringBuilder();

  MarkdownTable(String title, String... columns) {
    text.append("### ").append(title).append("\n\n");
    row((Object[]) columns);
    text.append("|---".repeat(columns.length)).append("|\n");
  }

  MarkdownTable row(Object... cells) {
    text.append(
        Arrays.stream(cells).map(MarkdownTable::cell).collect(joining(" | ", "| ", " |\n")));
    return this;
  }

  private static String cell(Object cell) {
    return (cell instanceof Integer || cell instanceof Long ? "%,d" : "%s").formatted(cell);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
