package io.sidetrack.connect.cli.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.Main;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Runs {@code wrap} and {@code unwrap} against a worker, with a state directory of its own. */
public record FleetCli(String url, Path workerConfig, Path stateDir) {
  /** How a command ended. */
  public record Run(int exit, String out, String err) {
    public Run expect(int code) {
      assertThat(exit).as("exit code, after:%n%s%s", err, out).isEqualTo(code);
      return this;
    }

    /** One field of the JSON output, by connector. */
    public Map<String, String> column(String field) {
      Map<String, String> column = new TreeMap<>();
      for (JsonNode row : JsonTrees.read(out)) {
        JsonNode value = row.path(field);
        column.put(
            row.path("connector").asText(), value.isArray() ? value.toString() : value.asText());
      }
      return column;
    }
  }

  public static FleetCli of(Worker worker) {
    return new FleetCli(worker.api().url(), worker.configFile(), Folders.scratch("state"));
  }

  public FleetCli through(String otherUrl) {
    return new FleetCli(otherUrl, workerConfig, stateDir);
  }

  public Run run(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        Main.run(
            new PrintWriter(out), new PrintWriter(err), line(arguments).toArray(String[]::new));
    return new Run(exit, out.toString(), err.toString());
  }

  /** Runs the command with {@code --apply --yes --json}. */
  public Run apply(String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("--apply", "--yes", "--json"));
    return run(all.toArray(String[]::new));
  }

  List<String> line(String... arguments) {
    List<String> line = new ArrayList<>(List.of(arguments));
    line.addAll(
        List.of(
            "--connect-url=" + url, "--worker-config=" + workerConfig, "--state-dir=" + stateDir));
    return line;
  }
}
