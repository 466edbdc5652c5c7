package io.sidetrack.connect.conformance;

import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Sandbox;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What one run of {@code bin/conformance} printed, for the suite's own tests. */
record ConformanceRun(int exit, String out, String err) {
  static ConformanceRun of(
      Sandbox box, List<Path> files, Map<String, String> variables, String... options) {
    List<String> arguments = new ArrayList<>(List.of(options));
    String concurrency = System.getProperty("conformance.concurrency");
    if (concurrency != null) {
      arguments.add("--concurrency=" + concurrency);
    }
    variables.forEach((name, value) -> arguments.add("--set=" + name + "=" + value));
    files.forEach(file -> arguments.add(file.toString()));
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        Conformance.run(
            box, new PrintWriter(out), new PrintWriter(err), arguments.toArray(String[]::new));
    System.out.print(out);
    return new ConformanceRun(exit, out.toString(), err.toString());
  }

  /** The variables by which psql finds a database. */
  static Map<String, String> variablesOf(Database database) {
    return Map.of(
        "PGHOST", Ports.HOST,
        "PGPORT", Integer.toString(database.server().port()),
        "PGDATABASE", database.name(),
        "PGUSER", database.name(),
        "PGPASSWORD", database.password());
  }

  String workerLog() throws IOException {
    return Files.readString(
        Path.of(err.replaceFirst("(?s).*The worker's log is ([^\n]+).*", "$1")));
  }

  /** One sink's table, with single spaces between its cells and without the durations. */
  String table(String sink) {
    int start = out.indexOf("\n" + sink + ": ");
    if (start < 0) {
      throw new AssertionError("There is no table for " + sink + " in:\n" + out + err);
    }
    return out.substring(start + 1)
        .split("\n\n", 2)[0]
        .replaceAll("  +\\d+ s\\b", "")
        .replaceAll(" +", " ");
  }
}
