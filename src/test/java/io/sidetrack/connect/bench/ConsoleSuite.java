package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.console.ConsoleProcess;
import io.sidetrack.connect.rig.DeployedConnector;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** How soon the console answers for each view, with 100,000 dead letters open. */
final class ConsoleSuite implements Suite {
  private static final int CASES = 100_000;
  private static final String HEAP = "-Xmx256m";

  private record Timed(JsonNode answer, double millis, double cpuMillis) {}

  @Override
  public void run(BenchEnvironment environment) {
    int cases = environment.scaledSize(CASES);
    try (SourceBacklog backlog = SourceBacklog.undecodable(environment, 1, cases, cases);
        BenchRun run = BenchRun.wrapped(environment, new CountingTarget(), backlog)) {
      DeployedConnector connector = run.deploy();
      environment.progress("%,d cases opened in %.0f s".formatted(cases, run.time().seconds()));
      connector.awaitNoLag(backlog.topic());
      try (ConsoleProcess console = new ConsoleProcess(environment.broker(), "", HEAP)) {
        String base = "/connectors/" + connector.name();
        String title = "The console with %,d open cases, %s".formatted(cases, HEAP);
        MarkdownTable table =
            new MarkdownTable(title, "request", "first, ms", "later, ms", "later, ms of CPU");
        views(base, backlog.topic() + "-0@" + (cases - 1), cases)
            .forEach((view, path) -> measure(environment, console, table, view, path));

        Map<String, ?> all = Map.of("action", "discard", "filter", Map.of());
        Timed discard =
            time(console, () -> console.carryOut(console.post(base + "/jobs", all).ok(), false));
        assertThat(discard.answer.get("done").asInt()).isEqualTo(cases);
        environment.print(
            table.row("discard all, to the last answer", Math.round(discard.millis), "", ""));
      }
    }
  }

  private static Map<String, String> views(String base, String lastId, int cases) {
    Map<String, String> views = new LinkedHashMap<>();
    views.put("overview", "/connectors");
    views.put("chart", "/failures");
    views.put("causes", base);
    views.put("first page of cases", base + "/cases");
    views.put("last page of cases", base + "/cases?page=" + cases);
    views.put("a record", base + "/cases/" + lastId);
    views.put("audit trail", base + "/events");
    views.put("search for common text", base + "/cases?q=amount");
    views.put("search for text that no record has", base + "/cases?q=nowhere");
    return views;
  }

  private static void measure(
      BenchEnvironment environment,
      ConsoleProcess console,
      MarkdownTable table,
      String view,
      String path) {
    Timed first = time(console, () -> console.get(path).ok());
    Measurements later = new Measurements();
    Measurements cpu = new Measurements();
    for (int round = 0; round < environment.rounds(5); round++) {
      Timed timed = time(console, () -> console.get(path).ok());
      later.add(timed.millis);
      cpu.add(timed.cpuMillis);
    }
    table.row(view, Math.round(first.millis), later.format("%.0f"), Math.round(cpu.median()));
  }

  private static Timed time(ConsoleProcess console, Supplier<JsonNode> request) {
    long cpuBefore = console.process.cpuTime().toNanos();
    long start = System.nanoTime();
    JsonNode answer = request.get();
    double millis = (System.nanoTime() - start) / 1e6;
    return new Timed(answer, millis, (console.process.cpuTime().toNanos() - cpuBefore) / 1e6);
  }
}
