package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.StoppedConnectorFixture;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.MavenJars;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.triage.codec.JsonTrees;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Times {@code bin/sidetrack} from start to exit, in a 512 MB heap, for status and for a bulk
 * replay. The cases are written straight into the topics and no connector runs, so a replay is
 * timed until Kafka has its requests.
 */
final class CliSuite implements Suite {
  @Override
  public void run(BenchEnvironment environment) {
    MarkdownTable table = new MarkdownTable("The CLI", "measure", "result", "goal");
    StoppedConnectorFixture few = seedCases(environment, 1000);
    table.row("status on 1,000 cases, s", status(environment, few, 1000).format("%.2f"), "under 2");
    int count = environment.scaledSize(1_000_000);
    StoppedConnectorFixture many = seedCases(environment, count);
    table.row(
        "status on %,d cases, s".formatted(count),
        status(environment, many, count).format("%.1f"),
        "under 15");
    Measurements replay = new Measurements();
    Measurements reference = new Measurements();
    String requests = many.name() + "-retry-1";
    for (int round = 1; round <= environment.rounds(1); round++) {
      long start = System.nanoTime();
      JsonNode report =
          sidetrack(environment, "replay", many.name(), "--all", "--yes", "--wait", "0");
      replay.add(count / secondsSince(start));
      assertThat(report.path("pending").asInt()).isEqualTo(count);
      assertThat(environment.kafka().count(requests)).isEqualTo((long) round * count);
      reference.add(producerPerfTest(environment, count));
    }
    environment.print(
        table
            .row(
                "replay of %,d cases, requests/s".formatted(count),
                replay.format("%,.0f"),
                "at least %,.0f".formatted(Math.min(20_000, reference.median() / 2)))
            .row("kafka-producer-perf-test, records/s", reference.format("%,.0f"), ""));
  }

  private static StoppedConnectorFixture seedCases(BenchEnvironment environment, int cases) {
    StoppedConnectorFixture sink =
        new StoppedConnectorFixture(environment.kafka(), environment.uniqueName("cli"));
    sink.badOrders(cases, Instant.now());
    environment.progress("%,d cases planted".formatted(cases));
    return sink;
  }

  private static Measurements status(
      BenchEnvironment environment, StoppedConnectorFixture sink, int cases) {
    Measurements seconds = new Measurements();
    for (int round = 0; round < environment.rounds(3); round++) {
      long start = System.nanoTime();
      JsonNode status = sidetrack(environment, "status", sink.name());
      seconds.add(secondsSince(start));
      assertThat(status.path("dead").asInt()).isEqualTo(cases);
    }
    return seconds;
  }

  private static JsonNode sidetrack(BenchEnvironment environment, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Folders.PROJECT.resolve("bin/sidetrack").toString());
    command.addAll(List.of(arguments));
    command.addAll(
        List.of("--json", "--bootstrap-server", environment.broker().bootstrapServers()));
    Programs.Result result = Programs.run(command, Map.of("SIDETRACK_OPTS", "-Xmx512m"));
    assertThat(result.err()).isEmpty();
    return JsonTrees.read(result.out());
  }

  /** Kafka's own tool, with its defaults and records the size of an order. */
  private static double producerPerfTest(BenchEnvironment environment, int count) {
    String topic = environment.uniqueName("reference");
    environment.kafka().createTopic(topic, 1, Map.of());
    String output =
        Programs.run(
                List.of(
                    Programs.JAVA,
                    "-cp",
                    MavenJars.of("org.apache.kafka:kafka-tools:" + Broker.VERSION) + "/*",
                    "org.apache.kafka.tools.ProducerPerformance",
                    "--bootstrap-server=" + environment.broker().bootstrapServers(),
                    "--topic=" + topic,
                    "--num-records=" + count,
                    "--record-size=" + Order.BYTES,
                    "--throughput=-1"))
            .orThrow();
    return Pattern.compile("([\\d.]+) records/sec")
        .matcher(output)
        .results()
        .mapToDouble(rate -> Double.parseDouble(rate.group(1)))
        .reduce((earlier, total) -> total)
        .orElseThrow();
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }
}
