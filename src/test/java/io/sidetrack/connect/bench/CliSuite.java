package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.cli.Planted;
import io.sidetrack.connect.rig.Broker;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Jars;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.triage.JsonTrees;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * {@code bin/sidetrack} from start to exit, in a 512 MB heap: status, and a bulk replay. The cases
 * are planted and no connector runs, so a replay is timed until Kafka has its requests.
 */
final class CliSuite implements Suite {
  @Override
  public void run(Lab lab) {
    Table table = new Table("The CLI", "measure", "result", "goal");
    Planted few = plant(lab, 1000);
    table.row("status on 1,000 cases, s", status(lab, few, 1000).format("%.2f"), "under 2");
    int count = lab.size(1_000_000);
    Planted many = plant(lab, count);
    table.row(
        "status on %,d cases, s".formatted(count),
        status(lab, many, count).format("%.1f"),
        "under 15");
    Samples replay = new Samples();
    Samples reference = new Samples();
    String requests = many.name() + "-retry-1";
    for (int round = 1; round <= lab.rounds(1); round++) {
      long start = System.nanoTime();
      JsonNode report = sidetrack(lab, "replay", many.name(), "--all", "--yes", "--wait", "0");
      replay.add(count / secondsSince(start));
      assertThat(report.path("pending").asInt()).isEqualTo(count);
      assertThat(lab.kafka().count(requests)).isEqualTo((long) round * count);
      reference.add(producerPerfTest(lab, count));
    }
    lab.print(
        table
            .row(
                "replay of %,d cases, requests/s".formatted(count),
                replay.format("%,.0f"),
                "at least %,.0f".formatted(Math.min(20_000, reference.median() / 2)))
            .row("kafka-producer-perf-test, records/s", reference.format("%,.0f"), ""));
  }

  private static Planted plant(Lab lab, int cases) {
    Planted sink = new Planted(lab.kafka(), lab.name("cli"));
    sink.badOrders(cases, Instant.now());
    lab.progress("%,d cases planted".formatted(cases));
    return sink;
  }

  private static Samples status(Lab lab, Planted sink, int cases) {
    Samples seconds = new Samples();
    for (int round = 0; round < lab.rounds(3); round++) {
      long start = System.nanoTime();
      JsonNode status = sidetrack(lab, "status", sink.name());
      seconds.add(secondsSince(start));
      assertThat(status.path("dead").asInt()).isEqualTo(cases);
    }
    return seconds;
  }

  private static JsonNode sidetrack(Lab lab, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Folders.PROJECT.resolve("bin/sidetrack").toString());
    command.addAll(List.of(arguments));
    command.addAll(List.of("--json", "--bootstrap-server", lab.broker().bootstrapServers()));
    Programs.Result result = Programs.run(command, Map.of("SIDETRACK_OPTS", "-Xmx512m"));
    assertThat(result.err()).isEmpty();
    return JsonTrees.read(result.out());
  }

  /** Kafka's own tool, with its defaults and records the size of an order. */
  private static double producerPerfTest(Lab lab, int count) {
    String topic = lab.name("reference");
    lab.kafka().createTopic(topic, 1, Map.of());
    String output =
        Programs.run(
                List.of(
                    Programs.JAVA,
                    "-cp",
                    Jars.of("org.apache.kafka:kafka-tools:" + Broker.VERSION) + "/*",
                    "org.apache.kafka.tools.ProducerPerformance",
                    "--bootstrap-server=" + lab.broker().bootstrapServers(),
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
