package io.sidetrack.connect.conformance;

import io.sidetrack.connect.cli.output.TextTable;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The results of one sink's checks. */
record SinkReport(String sink, List<Row> rows) {
  enum Result {
    PASS,
    FAIL,
    SKIPPED;

    @Override
    public String toString() {
      return this == FAIL ? name() : name().toLowerCase(Locale.ROOT);
    }
  }

  record Row(String check, Result result, Duration took, String detail) {}

  /** An error as the report shows it. An unknown error may have no code. */
  static String error(@Nullable String code, String summary) {
    return code == null || code.isEmpty() ? summary : code + ": " + summary;
  }

  boolean passed() {
    return rows.stream().noneMatch(row -> row.result == Result.FAIL);
  }

  void print(PrintWriter out) {
    out.printf("%n%s: %s%n", sink, passed() ? Result.PASS : Result.FAIL);
    TextTable table = new TextTable();
    for (Row row : rows) {
      String[] lines = row.detail.split("\\R");
      String took = row.result == Result.SKIPPED ? "" : "%3d s".formatted(row.took.toSeconds());
      table.addRow(row.check, row.result, took, lines[0]);
      List.of(lines).subList(1, lines.length).forEach(line -> table.addRow("", "", "", line));
    }
    table.print(out, "  ");
    out.flush();
  }
}
