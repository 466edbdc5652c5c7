package io.sidetrack.connect.cli.output;

import io.sidetrack.connect.cli.io.TerminalEscaper;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows of text in aligned columns. Every cell is made safe for a terminal. */
public final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();

  public TextTable addRow(Object... cells) {
    rows.add(
        Arrays.stream(cells).map(cell -> TerminalEscaper.escapeLine(cell.toString())).toList());
    return this;
  }

  public void print(PrintWriter out, String indent) {
    int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size() - 1; i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder(indent);
      for (int i = 0; i < row.size(); i++) {
        line.append(row.get(i))
            .append(" ".repeat(Math.max(0, widths[i] - row.get(i).length()) + 2));
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
